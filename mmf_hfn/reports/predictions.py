"""The file of predictions."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.reports.table_files import write_table

Predicted = Iterable[tuple[Sequence[Post], NDArray[np.float32]]]
"""Batches of posts with their probabilities, which are NaN for an empty post."""


def likeliest(probabilities: NDArray[np.float32], classes: Sequence[Any]) -> list[Any]:
    """Each row's label, or None for an empty post."""
    places = np.where(np.isnan(probabilities[:, 0]), len(classes), probabilities.argmax(axis=1))
    return [*map([*classes, None].__getitem__, places.tolist())]


def write_predictions(batches: Predicted, names: Sequence[str], classes: Sequence[Any], file: Path) -> None:
    """A row for each post: `id`, `label`, and `p_<name>` for each class. `classes` are the labels, with their type."""

    def rows() -> Iterator[list[list[Any]]]:
        blank = [None] * len(classes)
        for posts, probabilities in batches:
            columns = (posts, likeliest(probabilities, classes), probabilities.astype(float).round(6).tolist())
            yield [[post.id, label, *(blank if label is None else p)] for post, label, p in zip(*columns, strict=True)]

    types = {"id": str, "label": type(classes[0]), **{f"p_{name}": float for name in names}}
    write_table(file, types, rows())
