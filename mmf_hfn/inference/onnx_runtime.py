"""An exported folder, run by ONNX Runtime. Neither torch nor transformers is imported."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.post import Image
from mmf_hfn.errors import UserError, needing_extra
from mmf_hfn.features.photos import Crop, UnusableImage, photos_left_out, read_ready_made, read_views
from mmf_hfn.features.tokens import texts_left_out
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.inference.arrays import Arrays, Framed, padded, text_input
from mmf_hfn.inference.runtime import Runtime, Scored
from mmf_hfn.utils.progress import log

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reads this as it is imported
with needing_extra("onnx"):
    import onnxruntime

GRAPH, PHOTO_GRAPH = "model.onnx", "image_encoder.onnx"
_CHARACTERS_PER_BATCH, _FRAME_CHARACTERS, _PHOTOS_PER_BATCH = 2500, 60, 8


class OnnxRuntime(Runtime):
    def __init__(self, folder: Path, manifest: Mapping[str, Any], device: str | None, precision: str | None) -> None:
        if device not in (None, "cpu") or precision not in (None, "auto", manifest["precision"]):
            raise UserError(f"{folder} was exported in {manifest['precision']}, and runs on the CPU.")
        self.name, self.identity, self.posts_per_batch = (
            manifest["model"],
            manifest["digest"],
            manifest["posts_per_batch"],
        )
        self.data, self._folder = TrainingData.from_json(dict(manifest)), folder
        self._photos = next((described for described in manifest["inputs"] if described["kind"] == "photos"), None)
        self.has_image_input, self._photo_graph = self._photos is not None, None
        self._pads = any(described["kind"] in ("framed", "tokens") for described in manifest["inputs"])
        self._texts = [
            text_input(folder, described) for described in manifest["inputs"] if described is not self._photos
        ]
        self._graph = _session(folder / GRAPH)

    def score(self, posts: Sequence[Post]) -> Scored:
        features, masked = self._features(posts) if self._photos else ([], [])
        scores, counts = np.empty((len(posts), len(self.data.classes)), np.float32), Counter[str]()
        for places in self._batches(posts):
            part, arrays = [posts[place] for place in places], Arrays()
            for text in self._texts:
                arrays |= text.arrays(part)
                counts.update(text.left_out(part, arrays))
            if self._photos:
                arrays["image_features"], arrays["image_mask"] = padded(
                    [features[place] for place in places], np.float32
                )
            scores[places] = self._graph.run(
                None, {given.name: arrays[given.name] for given in self._graph.get_inputs()}
            )[0]
        counts.update(texts_left_out([text.framing for text in self._texts if isinstance(text, Framed)], posts))
        most = self._photos["max_images"] if self._photos else 0
        counts.update(photos_left_out(posts, most, len(masked)) if most else {})
        scored = Scored(
            self._probabilities(scores), counts, dict(masked), sum(len(post.images[:most]) for post in posts)
        )
        return scored.without_empty(posts, [len(own) > 0 for own in features] or False)

    def _batches(self, posts: Sequence[Post]) -> Iterator[list[int]]:
        """Where texts are padded, those of like length go together."""
        if not self._pads:
            yield list(range(len(posts)))
            return
        lengths = [min(len(post.text), _CHARACTERS_PER_BATCH // 4) + _FRAME_CHARACTERS for post in posts]
        order = sorted(range(len(posts)), key=lengths.__getitem__, reverse=True)
        while order:
            size = _CHARACTERS_PER_BATCH // lengths[order[0]]
            yield order[:size]
            order = order[size:]

    def _features(self, posts: Sequence[Post]) -> tuple[list[NDArray[Any]], list[tuple[str, str]]]:
        """Each post's rows (slots, G), and each photo that is masked, with the cause."""
        assert self._photos
        files = [
            (place, file) for place, post in enumerate(posts) for file in post.images[: self._photos["max_images"]]
        ]
        rows, masked = [[np.empty((0, self._photos["width"]), np.float32)] for _ in posts], []
        with ThreadPoolExecutor(os.cpu_count()) as decoders:
            for start in range(0, len(files), _PHOTOS_PER_BATCH):
                places, part = zip(*files[start : start + _PHOTOS_PER_BATCH], strict=True)
                read = list(decoders.map(self._read, part))
                masked += [(f"{file}", item) for file, item in zip(part, read, strict=True) if isinstance(item, str)]
                usable = [(place, item) for place, item in zip(places, read, strict=True) if not isinstance(item, str)]
                for (place, _), features in zip(usable, self._encoded([item for _, item in usable]), strict=True):
                    rows[place].append(features)
        for file, cause in dict(masked).items():
            log.warning("%s is masked: %s.", file, cause)
        return [*map(np.concatenate, rows)], masked

    def _read(self, file: Image) -> Any:
        assert self._photos
        try:
            if not self._photos["crop"]:
                return read_ready_made(file, self._photos["width"])[None]
            return read_views(file, self._photos["views"], Crop(**self._photos["crop"]))  # type: ignore[arg-type]
        except UnusableImage as problem:
            return f"{problem}"

    def _encoded(self, photos: list[NDArray[Any]]) -> list[NDArray[Any]]:
        if not (photos and self._photos and self._photos["crop"]):
            return photos
        self._photo_graph = self._photo_graph or _session(self._folder / PHOTO_GRAPH)
        return np.split(self._photo_graph.run(None, {"pixels": np.concatenate(photos)})[0], len(photos))


def _session(file: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it keeps a plan for each shape of input
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the other graph needs the cores
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
