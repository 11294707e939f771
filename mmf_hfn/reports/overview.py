"""What a whole table's predictions come to: each class's share, by group too, and the score."""

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.tables.cells import as_name
from mmf_hfn.corpora.tables.labels import label_key
from mmf_hfn.errors import UserError
from mmf_hfn.reports.evaluation import Tally
from mmf_hfn.utils.scores import wilson_interval

_MOST_GROUPS, _MOST_MONTHS = 24, 48
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)(?:[-/.]\d\d?(?:[ T].*)?|月.*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?:[ T,].*)?")
_BLANK = "(empty)"
Counts = NDArray[np.int64]


class Overview:
    def __init__(self, classes: Sequence[Any], by: str | int | None) -> None:
        self._classes, self._by, self.rows = classes, by, 0
        self._tally = Tally([*map(str, classes)])
        self._groups: dict[Any, Counts] = defaultdict(lambda: np.zeros(len(classes), np.int64))

    def add(self, posts: Sequence[Post], probabilities: NDArray[np.float32], cells: Sequence[Any]) -> None:
        """`cells` are the posts' in the column to group by."""
        self.rows += len(posts)
        self._tally.add(posts, probabilities)
        answered = ~np.isnan(probabilities[:, 0])
        for cell, label, has_label in zip(cells, probabilities.argmax(axis=1).tolist(), answered.tolist(), strict=True):
            self._groups[_key(cell)][label] += has_label

    def summary(self) -> dict[str, Any]:
        groups, unit = self._grouped() if self._by is not None else ({}, None)
        return {
            "rows": self.rows,
            "shares": self._shares(sum(self._groups.values(), np.zeros(len(self._classes), np.int64))),
            "by": unit,
            "groups": {name: self._shares(counts) for name, counts in groups.items() if counts.any()},
            "scores": self._tally.scores() if self._tally.counts.any() else None,
        }

    def _shares(self, counts: Counts) -> dict[Any, dict[str, Any]]:
        total = max(1, int(counts.sum()))
        return {
            label: {"count": count, "share": count / total, "interval": wilson_interval(count / total, total)}
            for label, count in zip(self._classes, counts.tolist(), strict=True)
        }

    def _grouped(self) -> tuple[dict[str, Counts], str]:
        dates = [key for key in self._groups if isinstance(key, tuple)]
        if 2 * len(dates) > len(self._groups.keys() - {_BLANK}):
            months = dict(zip(dates, _months(dates, f"{self._by}"), strict=True))
            unit, length = ("month", 7) if len(set(months.values())) <= _MOST_MONTHS else ("year", 4)
            return dict(sorted(self._merged({key: months[key][:length] for key in dates}, "no date").items())), unit
        sizes = {key: int(counts.sum()) for key, counts in self._groups.items() if isinstance(key, str)}
        spellings: dict[Any, str] = {}
        names = {
            key: spellings.setdefault(label_key(key), key) for key in sorted(sizes, key=sizes.__getitem__, reverse=True)
        }
        merged = self._merged(names, "all others")
        largest = sorted(spellings.values(), key=lambda name: -merged[name].sum())[:_MOST_GROUPS]
        return self._merged(
            {key: name for name in largest for key in names if names[key] == name}, "all others"
        ), f"{self._by}"

    def _merged(self, names: dict[Any, str], rest: str) -> dict[str, Counts]:
        merged = {name: np.zeros(len(self._classes), np.int64) for name in [*names.values(), rest]}
        for key, counts in self._groups.items():
            merged[names.get(key, rest)] += counts
        return merged


def _key(cell: Any) -> str | tuple[int, int, int | None]:
    """A date is its year and its month. One that may start with its day has both its other numbers."""
    if isinstance(cell, datetime.date) and cell == cell:
        return cell.year, cell.month, None
    text = as_name(cell)
    if (found := _YEAR_FIRST.fullmatch(text)) and 1 <= int(found[2]) <= 12:
        return int(found[1]), int(found[2]), None
    if (found := _YEAR_LAST.fullmatch(text)) and 1 <= min(int(found[1]), int(found[3])) <= 12:
        year = int(found[4]) + 2000 * (len(found[4]) == 2)
        return (year, int(found[3]), None) if found[2] == "." else (year, int(found[1]), int(found[3]))
    return text[:80] or _BLANK


def _months(dates: list[tuple[int, int, int | None]], column: str) -> list[str]:
    pairs = [(first, second) for _, first, second in dates if second is not None and second != first]
    day_first, month_first = (any(pair[place] > 12 for pair in pairs) for place in (0, 1))
    if pairs and day_first == month_first:
        raise UserError(
            f"The dates in '{column}' could start with the day or with the month. Write them as 2026-12-31."
        )
    return [f"{year:04}-{second if second and day_first else first:02}" for year, first, second in dates]
