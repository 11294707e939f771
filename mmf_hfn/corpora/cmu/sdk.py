"""The `.csd` files of the CMU Multimodal SDK, which are HDF5, and its standard folds."""

import ast
import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from mmf_hfn.corpora.cmu.segment import Segment
from mmf_hfn.corpora.reading import lines, missing
from mmf_hfn.errors import UserError
from mmf_hfn.utils.progress import log, progress_bar

_FOLDS = {"train": "train", "val": "valid", "test": "test"}
_PAUSE = "sp"


class _Sequence:
    """Each video's timed rows."""

    def __init__(self, file: Path, stack: ExitStack) -> None:
        import h5py

        self.file = file
        try:
            self.videos = next(iter(stack.enter_context(h5py.File(file, "r")).values()))["data"]
        except (OSError, KeyError, ValueError, StopIteration) as error:
            raise UserError(f"{file} is not a .csd file, which is HDF5 with /<name>/data: {error}") from None

    def rows(self, video: str) -> tuple[Any, Any]:
        """The features (T, D) and their intervals (T, 2), as stored. A video that is absent has none."""
        if video not in self.videos:
            return np.empty((0, 1)), np.empty((0, 2))
        try:
            features, intervals = self.videos[video]["features"][()], self.videos[video]["intervals"][()]
            return features.reshape(len(intervals), -1 if len(intervals) else 1), intervals.reshape(-1, 2)
        except (OSError, KeyError, ValueError) as error:
            raise UserError(f"{self.file}, video {video}: expected features and their intervals ({error}).") from None


def read_segments(root: Path, name: str, frames: int, layout: str) -> dict[str, list[Segment]]:
    def one(pattern: str) -> Path:
        # The shortest name prefers the plain words to the "Modified" ones.
        if not (found := sorted(root.glob(f"[!.]{pattern}"), key=lambda file: (len(file.name), file.name))):
            raise missing(root / pattern, layout)
        return found[0]

    patterns = ["*Labels.csd", "*TimestampedWords.csd", *(["*Facet*.csd"] if frames else [])]
    files, folds = [*map(one, patterns)], _read_folds(root, name, layout)
    with ExitStack() as stack:
        labels, words, *faces = (_Sequence(file, stack) for file in files)
        if absent := sum(video not in labels.videos for videos in folds.values() for video in videos):
            log.warning("%d videos of the folds have no labels in %s, and are left out.", absent, labels.file)
        segments = {
            split: [
                segment
                for video in progress_bar(f"Reading {split} videos", len(videos), "", iterable=videos)
                for segment in _segments(video, labels, words, faces[0] if faces else None, frames)
            ]
            for split, videos in folds.items()
        }
    every = [segment for part in segments.values() for segment in part]
    for source, part in zip([words, *faces], ("text", "frames"), strict=False):
        if (lacking := sum(not len(getattr(segment, part)) for segment in every)) > len(every) / 2:
            raise UserError(f"{source.file} has nothing for {lacking:,} of the {len(every):,} labelled segments.")
        if lacking:
            log.warning("%s has nothing for %d segments. They are kept.", source.file, lacking)
    return segments


def _segments(video: str, labels: _Sequence, words: _Sequence, faces: _Sequence | None, most: int) -> Iterator[Segment]:
    spoken, seen = words.rows(video), faces.rows(video) if faces else (np.empty((0, 1)), np.empty((0, 2)))
    for place, (scores, interval) in enumerate(zip(*labels.rows(video), strict=True)):
        said = (bytes(word).decode(errors="replace") for word in _within(spoken, interval)[:, 0])
        text = " ".join(word for word in said if word != _PAUSE)
        yield Segment(f"{video}[{place}]", text, _within(seen, interval)[:most].copy(), float(scores[0]))


def _within(rows: tuple[Any, Any], interval: Any) -> Any:
    """The rows whose middles lie in `interval`, in order of time."""
    features, middles = rows[0], rows[1].mean(axis=1)
    inside = np.flatnonzero((interval[0] <= middles) & (middles < interval[1]))
    return features[inside[np.argsort(middles[inside], kind="stable")]]


def _read_folds(root: Path, name: str, layout: str) -> dict[str, list[str]]:
    """The SDK keeps them in a Python file, which is parsed and never run."""
    python, as_json = root / f"cmu_{name}_std_folds.py", root / f"{name}_folds.json"
    if not (python.is_file() or as_json.is_file()):
        raise missing(python, layout)
    file = python if python.is_file() else as_json
    try:
        if file is as_json:
            lists = json.loads("".join(lines(file)))
            lists = {"valid" if fold in ("val", "dev") else fold: videos for fold, videos in lists.items()}
        else:
            assignments = (node for node in ast.parse("".join(lines(file))).body if isinstance(node, ast.Assign))
            named = {ast.unparse(node.targets[0]): node.value for node in assignments}
            lists = {fold: ast.literal_eval(named[f"standard_{fold}_fold"]) for fold in _FOLDS.values()}
        return {split: [*dict.fromkeys(map(str, lists[fold]))] for split, fold in _FOLDS.items()}
    except (SyntaxError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{file} must list the video ids of train, valid and test: {error}") from None
