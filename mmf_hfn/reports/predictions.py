"""The columns that a model adds to a table, and the files of predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class PredictionColumns:
    """`label`, `confidence`, `p_<name>` for each class, and for classes on a `scale` their mean, `expected`.

    `classes` are the labels with their type. A model with no training has only the first two, with a `prefix`.
    """

    names: Sequence[str]
    classes: Sequence[Any]
    scale: Sequence[float] | None = None
    has_confidence: bool = True
    has_probabilities: bool = True
    prefix: str = ""

    @property
    def types(self) -> dict[str, type]:
        numbers = ["confidence"] * self.has_confidence
        numbers += [*(f"p_{name}" for name in self.names), *["expected"] * bool(self.scale)] * self.has_probabilities
        return {f"{self.prefix}label": type(self.classes[0])} | {self.prefix + name: float for name in numbers}

    def rows(self, probabilities: NDArray[np.float32]) -> list[list[Any]]:
        numbers = [probabilities.max(axis=1)] * self.has_confidence
        if self.has_probabilities:
            numbers += [probabilities, probabilities @ self.scale] if self.scale else [probabilities]
        values = np.column_stack(numbers).astype(float).round(6).tolist()
        pairs = zip(likeliest(probabilities, self.classes), values, strict=True)
        return [[label, *([None] * len(row) if label is None else row)] for label, row in pairs]


def write_predictions(
    batches: Predicted, columns: PredictionColumns, file: Path, fields: Sequence[str] = ("id",)
) -> None:
    """A row for each post: those `fields` of it, and then the `columns`."""
    rows = (
        [
            [*(getattr(post, name) for name in fields), *row]
            for post, row in zip(posts, columns.rows(probabilities), strict=True)
        ]
        for posts, probabilities in batches
    )
    write_table(file, dict.fromkeys(fields, str) | columns.types, rows)
