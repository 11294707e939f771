"""The classes that a column's labels make, and the labels that make none."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from mmf_hfn.corpora.tables.cells import NOT_AVAILABLE, NUMBER, SPREADSHEET_ERRORS
from mmf_hfn.errors import UserError

MAX_CLASSES = 100
_MAX_FRACTIONAL_CLASSES = 21  # 0 to 10 in halves
_NOT_A_NUMBER = NOT_AVAILABLE | {"none", "-", "?"}  # among words, these can be classes
_LIST = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)", re.DOTALL)
_BACK_TO = {"text": lambda name: name, "int": int, "float": float, "bool": lambda name: name == "True"}


@lru_cache(maxsize=4096)
def label_key(label: str) -> Decimal | str:
    """Labels are the same whatever their case, spacing or final full stop, and numbers however they are written."""
    label = " ".join(unicodedata.normalize("NFKC", label).replace("−", "-").casefold().split())
    label = re.sub(r"(?<=\w)\.$", "", label)
    return Decimal(label.replace(",", ".")) if NUMBER.fullmatch(label) else label


class Classes:
    """The classes in order, each under its name."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self._numbers = {label_key(name): number for number, name in enumerate(self.names)}
        self._absent = _NOT_A_NUMBER if all(isinstance(key, Decimal) for key in self._numbers) else NOT_AVAILABLE

    @classmethod
    def found_in(cls, labels: Iterable[str]) -> "Classes":
        """Each is named by its commonest spelling. `NA` and its like are no label."""
        spellings: dict[Decimal | str, Counter[str]] = defaultdict(Counter)
        for label, count in Counter(labels).items():
            numeric = isinstance(label_key(label), Decimal)
            spellings[label_key(label)][re.sub(r"[.,]0*$", "", label) if numeric else label] += count
        numeric = all(isinstance(key, Decimal) or key in _NOT_A_NUMBER for key in spellings)
        keys = spellings.keys() - (_NOT_A_NUMBER if numeric else NOT_AVAILABLE)
        order = sorted(keys, key=lambda key: (isinstance(key, str), key))
        return cls(spellings[key].most_common(1)[0][0] for key in order)

    def number(self, label: str) -> int | None:
        key = label_key(label)
        if key in self._numbers:
            return self._numbers[key]
        if key in self._absent:
            return None
        raise ValueError(f"the label '{label[:40]}' is not one of the classes: {', '.join(self.names)}")

    def in_order(self, labels: Sequence[str]) -> "Classes":
        if len(labels) != len(self.names) or set(map(label_key, labels)) != set(self._numbers):
            raise UserError(f"--classes must name each of the table's labels once: {', '.join(self.names)}.")
        return Classes(self.names[self._numbers[label_key(label)]] for label in labels)

    def are_a_scale(self) -> bool:
        """Stars and scores are. Numbers that count from 0 are more often the codes of classes with no order."""
        return all(isinstance(key, Decimal) for key in self._numbers) and label_key(self.names[0]) != 0

    def why_not_a_class(self) -> dict[str, str]:
        """The names that are a failed formula, or several labels at once, each with the cause."""
        causes = {}
        for name in self.names:
            parts = [label_key(part) for part in re.split(r"[;,|]", name)]
            joined = len(parts) > 1 and isinstance(label_key(name), str) and all(p in self._numbers for p in parts)
            if name in SPREADSHEET_ERRORS:
                causes[name] = f"its label is the spreadsheet error {name}"
            elif joined or _LIST.fullmatch(name):
                causes[name] = f"its label, {name[:40]}, is a list, and these are not classes; give each row one label"
        return causes

    def look_like_scores(self, labelled_rows: int) -> bool:
        """A measurement, or an id, has about as many values as rows."""
        count = len(self.names)
        fractional = any(isinstance(key, Decimal) and key != key.to_integral() for key in self._numbers)
        if fractional:
            return count > min(_MAX_FRACTIONAL_CLASSES, max(3, labelled_rows / 2))
        return count > min(MAX_CLASSES, max(10, labelled_rows / 2))


def scale_values(names: Sequence[str]) -> list[float]:
    """Where ordered classes lie: at their numbers, or else at 1, 2, 3 and so on."""
    keys = [*map(label_key, names)]
    return [*map(float, keys if all(isinstance(key, Decimal) for key in keys) else range(1, len(keys) + 1))]


def label_type(types: Iterable[type]) -> str:
    """What the labels come back as, from the types of a column's filled cells."""
    kinds = {np.dtype(kind).kind for kind in types}
    if kinds == {"b"}:
        return "bool"
    return "text" if not kinds or kinds - set("iuf") else "float" if "f" in kinds else "int"


def typed_labels(names: Sequence[str], kind: str) -> list[Any]:
    return [_BACK_TO[kind](name) for name in names]
