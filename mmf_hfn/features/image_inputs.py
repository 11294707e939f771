"""A post's images as features, with the missing and broken ones masked and reported."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.corpora.post import MAX_IMAGE_BYTES, Embedded, Features, Image
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.image_column import ImageColumn
from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.image_regions import MAX_SIDE, Grid
from mmf_hfn.features.inputs import Batch, Input, Workspace
from mmf_hfn.features.photos import CENTRE, VIEWS, UnusableImage, photos_left_out, read_ready_made
from mmf_hfn.features.pixels import Pixels
from mmf_hfn.features.ragged import Ragged
from mmf_hfn.features.store import KEY, Encoded, FeatureStore, Keys
from mmf_hfn.nn.packing import ARITHMETIC_VERSION
from mmf_hfn.nn.precision import compute_dtype, output_dtype
from mmf_hfn.utils.files import content_key
from mmf_hfn.utils.progress import log, progress_bar

_VIEWS_PER_BATCH, _VIEWS_PER_GPU_BATCH = 16, 256
_READY_MADE_PER_BATCH = 512
_EXAMPLES_SHOWN = 3


@dataclass
class ImageFeatures(Input):
    """Gives `image_features` (B, N, G) and `image_mask` (B, N), for each post's first `max_images`.

    Each of a photo's `views` fills a slot or, with a `grid` above 1, a slot for each of its grid² regions.
    With no encoder, images are `.npy` files of ready-made features, `width` wide.
    """

    encoder: ImageEncoder | Pixels | None
    max_images: int
    dtype: torch.dtype
    workspace: Workspace
    width: int | None = None
    views: Sequence[str] = CENTRE
    grid: int = 1

    def __post_init__(self) -> None:
        if self.max_images < 1:
            raise UserError(f"max_images must be 1 or more, not {self.max_images}.")
        if not self.views:
            raise UserError(f"image_views must name one or more of {', '.join(VIEWS)}.")
        views = tuple(one_of("image view", view, VIEWS) for view in self.views)
        self.views = views if self.encoder else CENTRE
        if not 1 <= self.grid <= MAX_SIDE:
            raise UserError(f"image_grid must be from 1 to {MAX_SIDE}, not {self.grid}.")
        self.grid = self.grid if isinstance(self.encoder, ImageEncoder) else 1
        self._source: Any = Grid(cast(ImageEncoder, self.encoder), self.grid) if self.grid > 1 else self.encoder
        if self._source:
            self.width = self._source.width
        if self.dtype == torch.int8 and not getattr(self._source, "has_int8", False):
            self.dtype = compute_dtype("auto", self.workspace.device)
        self._loaded: dict[torch.device, Any] = {}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], dtype: torch.dtype, workspace: Workspace) -> Self:
        """From `image_encoder`, `max_images`, any `image_views`, `image_grid` and `image_width`."""
        source = settings["image_encoder"]
        encoder = ImageEncoder.obtain(source, workspace.cache) if source else None
        slots = settings.get("image_views", CENTRE), settings.get("image_grid", 1)
        return cls(encoder, settings["max_images"], dtype, workspace, settings.get("image_width"), *slots)

    @property
    def slots_per_photo(self) -> int:
        return len(self.views) * self.grid**2

    def identity(self) -> dict[str, Any]:
        return self._slots() | {"image_encoder": self.encoder.digest if self.encoder else None, "image_grid": self.grid}

    def save_parts(self, folder: Path) -> dict[str, Any]:
        source: Path | str | None = "pixels" if self.encoder else None
        if isinstance(self.encoder, ImageEncoder):
            self.encoder.copy_to(source := folder / "image_encoder")
        grid = {"image_grid": self.grid} if self.grid > 1 else {}  # some models have no such setting
        return self._slots() | grid | {"image_encoder": source, "image_width": self.width}

    def _slots(self) -> dict[str, Any]:
        return {"max_images": self.max_images, "image_views": list(self.views)}

    def usable(self, posts: Sequence[Post], batch: Batch) -> list[list[Image]]:
        """The images that fill each post's slots in `batch`, which `encode` gave."""
        verdicts = iter(batch["usable_images"].tolist())
        return [[file for file in self._files([post]) if next(verdicts)] for post in posts]

    def store(self, split: Split) -> None:
        self._fetch(split, quiet=True)

    def _fetch(self, split: Split, quiet: bool) -> tuple[Keys, Ragged]:
        total = int(self._counts(split).sum())
        with progress_bar(
            f"Reading {split.name} images", total, "", iterable=self._files(split), disable=quiet
        ) as files:
            keys = np.fromiter(map(file_key, files), KEY)
        self.width = self.width or self.ready_made_width(split)
        unusual = ["int8", ARITHMETIC_VERSION] * (self.dtype == torch.int8) + [self.grid] * (self.grid > 1)
        recipe = (self.encoder.digest, self.views, *unusual) if self.encoder else "ready-made"
        store = FeatureStore(self.workspace, "images", recipe, self.width, self._no_rows().dtype)
        task = "" if quiet else f"Encoding {split.name} images"
        return keys, store.fetch(keys, lambda: zip(keys, self._files(split), strict=True), self._encode_unchanged, task)

    def column(self, split: Split) -> ImageColumn:
        counts, (keys, images) = self._counts(split), self._fetch(split, quiet=False)
        column = ImageColumn(images, counts)
        column.fingerprint = hashlib.sha256(keys.tobytes() + counts.numpy().tobytes()).hexdigest()
        usable = (images.lengths > 0).numpy()
        if not usable.all():
            column.problems = self._problems(compress(self._files(split), ~usable))
            total = len(column.problems) + len(np.unique(keys[usable]))
            if len(column.problems) > total / 2:
                total = len(set(self._files(split)))  # equal photos under several names count apart
            _report(column.problems, total, split.name)
        return column

    def encode(self, posts: Sequence[Post]) -> Batch:
        files = list(self._files(posts))
        rows = [item for _, batch in self._encode(files) for item in batch]
        usable = torch.tensor([len(item) > 0 for item in rows], dtype=torch.bool)
        masked = self._problems(compress(files, ~usable.numpy()))
        for file, cause in masked.items():
            log.warning("%s is masked: %s.", file, cause)
        counts = torch.cat([self._counts(posts), torch.ones(1, dtype=torch.long)])  # a spare item: never none
        batch = ImageColumn(Ragged.of([*rows, self._no_rows()]), counts).gather(torch.arange(len(posts)))
        return batch | {"usable_images": usable, "masked_images": masked}

    def adopt(self, batch: Batch) -> Batch:
        """Also from MMF's `image`, as pixels that are already normalized, or from its `image_feature_0`."""
        if "image_features" in batch:
            return {}
        if isinstance(pixels := batch.get("image"), Tensor):
            if not isinstance(self.encoder, ImageEncoder):
                raise UserError("The dataset gives pixels. Name an image_encoder, or use the image_processor as_it_is.")
            pixels = pixels if pixels.dim() == 5 else pixels.unsqueeze(1)
            features = self._network.of_normalized(pixels.flatten(0, 1)).unflatten(0, (len(pixels), -1))
        elif (features := batch.get("image_feature_0")) is not None:
            features = features if features.dim() == 3 else features.unsqueeze(1)
            if self.encoder or features.size(2) != self.width:
                raise UserError(f"For these image features, set image_encoder=null and image_width={features.size(2)}.")
        else:
            texts = [""] * len(batch["text"] if "text" in batch else batch["input_ids"])
            return super().adopt({**batch, "text": texts})
        slots = torch.arange(features.size(1), device=features.device).expand(len(features), -1)
        counts = getattr(batch.get("image_info_0"), "max_features", None)
        return {"image_features": features, "image_mask": slots >= 0 if counts is None else slots < counts.view(-1, 1)}

    def release(self) -> None:
        self._loaded.clear()

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        return photos_left_out(posts, self.max_images, int((~batch["usable_images"]).sum()))

    def _files(self, posts: Iterable[Post]) -> Iterator[Image]:
        return (file for post in posts for file in post.images[: self.max_images])

    def _counts(self, posts: Iterable[Post]) -> Tensor:
        return torch.from_numpy(np.fromiter((min(len(post.images), self.max_images) for post in posts), np.int64))

    def ready_made_width(self, split: Split) -> int:
        if next(self._files(split), None) is None:
            return 1  # a corpus of text alone
        widths: list[int] = []
        for file in self._files(split):
            with suppress(UnusableImage):
                widths.append(len(read_ready_made(file)))
            if len(widths) > 20:  # a vote, so that one odd file cannot mask all the others
                break
        if not widths:
            raise UserError(f"The {split.name} split has no .npy features. To read photos, set an image_encoder.")
        return max(widths, key=widths.count)

    def _read(self, file: Image) -> Tensor | UnusableImage:
        try:
            if self.encoder is None:
                return torch.from_numpy(read_ready_made(file, self.width))[None]
            if isinstance(file, Features):
                raise UserError("This corpus brings features, not photos. Set image_encoder=null.")
            return self.encoder.read(file, self.views)
        except UnusableImage as problem:
            return problem

    def _encode(self, files: Sequence[Image]) -> Encoded:
        views = _VIEWS_PER_GPU_BATCH if self.workspace.device.type == "cuda" else _VIEWS_PER_BATCH
        size = max(1, views // len(self.views)) if self.encoder else _READY_MADE_PER_BATCH
        with ThreadPoolExecutor(torch.get_num_threads()) as decoders:
            for start in range(0, len(files), size):
                read = list((decoders.map if self.encoder else map)(self._read, files[start : start + size]))
                usable = [item for item in read if isinstance(item, Tensor)]
                features = iter(
                    self._network(usable).split(self.slots_per_photo) if self.encoder and usable else usable
                )
                rows = [next(features) if isinstance(item, Tensor) else self._no_rows() for item in read]
                yield range(start, start + len(rows)), rows

    def _encode_unchanged(self, keyed_files: list[tuple[bytes, Image]]) -> Encoded:
        for positions, rows in self._encode([file for _, file in keyed_files]):
            for key, file in (keyed_files[position] for position in positions):
                if np.array(file_key(file), KEY) != key:
                    raise UserError(f"{file} changed while it was being encoded. Run the command again.")
            yield positions, rows

    def _problems(self, files: Iterable[Image]) -> dict[str, str]:
        return {name: str(self._read(file)) for name, file in {str(file): file for file in files}.items()}

    def _no_rows(self) -> Tensor:
        return torch.empty(0, self.width or 1, dtype=output_dtype(self.dtype) if self.encoder else torch.float32)

    @property
    def _network(self) -> Any:
        if (device := self.workspace.device) not in self._loaded:
            self._loaded = {device: self._source.load(self.dtype, device)}
        return self._loaded[device]


def file_key(file: Image) -> bytes:
    """All the files that cannot be read share the key of an empty one."""
    if isinstance(file, Features):
        return content_key(file.values.astype(np.float32).tobytes())
    if isinstance(file, Embedded):
        return content_key(file.content)
    with suppress(OSError, ValueError):
        if isinstance(file, Path) and file.is_file() and file.stat().st_size <= MAX_IMAGE_BYTES:
            return content_key(file.read_bytes())
    return content_key(b"")


def _report(problems: Mapping[str, str], total: int, split: str) -> None:
    examples = "".join(f"\n  {file}: {cause}" for file, cause in list(problems.items())[:_EXAMPLES_SHOWN])
    summary = f"{len(problems):,} of the {split} split's {total:,} images are missing or broken"
    if len(problems) > total / 2:
        raise UserError(f"{summary}, which is most of them. For example:{examples}\nFor a table, see --image-folder.")
    log.warning("%s. They are masked and their posts are kept. For example:%s", summary, examples)
