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


def write_predictions(
    batches: Predicted, names: Sequence[str], classes: Sequence[Any], file: Path, scale: Sequence[float] | None = None
) -> None:
    """A row for each post: `id`, `label`, and `p_<name>` for each class. `classes` are the labels, with their type.

    Classes that lie on a `scale` also get their mean under the probabilities, `expected`.
    """

    def rows() -> Iterator[list[list[Any]]]:
        blank = [None] * (len(types) - 2)
        for posts, probabilities in batches:
            values = np.column_stack([probabilities, probabilities @ scale]) if scale else probabilities
            columns = (posts, likeliest(probabilities, classes), values.astype(float).round(6).tolist())
            yield [[post.id, label, *(blank if label is None else p)] for post, label, p in zip(*columns, strict=True)]

    types = {"id": str, "label": type(classes[0]), **{f"p_{name}": float for name in names}}
    types |= {"expected": float} if scale else {}
    write_table(file, types, rows())


def write_labels(batches: Predicted, classes: Sequence[Any], file: Path) -> None:
    """A table to correct and then train on, whose columns say that the labels are a model's."""

    def rows() -> Iterator[list[list[Any]]]:
        for posts, probabilities in batches:
            columns = (
                posts,
                likeliest(probabilities, classes),
                probabilities.max(axis=1).astype(float).round(4).tolist(),
            )
            yield [
                [post.id, post.text, label, None if label is None else p]
                for post, label, p in zip(*columns, strict=True)
            ]

    write_table(file, {"id": str, "text": str, "model_label": type(classes[0]), "model_confidence": float}, rows())
