"""A run's predictions for the rows that it did not learn from, and those of them whose labels look wrong."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from scipy.special import softmax

from mmf_hfn.corpora import Split
from mmf_hfn.reports.table_files import write_table

_LONGEST_TEXT = 32_000  # a spreadsheet's cell holds little more


@dataclass(frozen=True)
class HeldOut:
    """`scores` (N, C) and `truth` (N,), in the order of the split's posts."""

    split: Split
    scores: NDArray[Any]
    truth: NDArray[Any]

    @property
    def probabilities(self) -> list[list[float]]:
        return softmax(self.scores.astype(float), axis=1).round(6).tolist()


def write_held_out(splits: Mapping[str, HeldOut], file: Path) -> None:
    classes = next(iter(splits.values())).split.corpus.classes
    rows = (
        [
            [name, post.id, classes[truth], *row]
            for post, truth, row in zip(part.split, part.truth, part.probabilities, strict=True)
        ]
        for name, part in splits.items()
    )
    write_table(
        file, {"split": str, "id": str, "label": str} | {f"p_{name}": float for name in classes}, rows, warn=False
    )


def write_rows_to_check(splits: Iterable[HeldOut], file: Path) -> None:
    """The rows that the model disagrees with. First come those where its label leads theirs by most."""
    doubted = []
    for part in splits:
        classes = part.split.corpus.classes
        for post, truth, row in zip(part.split, part.truth, part.probabilities, strict=True):
            if max(row) > row[truth]:
                cells = [post.id, post.text[:_LONGEST_TEXT], classes[truth], classes[row.index(max(row))], max(row)]
                doubted.append((row[truth] - max(row), cells))
    doubted.sort(key=lambda pair: pair[0])
    types = dict.fromkeys(("id", "text", "label", "model_label"), str) | {"confidence": float}
    write_table(file, types, [[cells for _, cells in doubted]], warn=False)
