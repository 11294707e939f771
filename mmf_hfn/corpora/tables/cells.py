"""What a cell means as text, as a label, or as a list of images."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

MAX_CLASSES = 100
_NUMBER = re.compile(r"[+-]?\d{1,20}(\.\d{1,20}|,\d\d?)?(e[+-]\d\d)?")
_URL = re.compile(r"[a-z][a-z0-9+.-]+://|data:|www\.|//", re.IGNORECASE)
_NOTHING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


def as_text(cell: Any) -> str:
    """Spreadsheets and data frames hold 4 as 4.0, and an empty cell as NaN."""
    if isinstance(cell, str):
        return (cell.replace("\r\n", "\n") if "\r" in cell else cell).strip()
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, list | dict):
        raise ValueError(f"expected one value, not {str(cell)[:40]}")
    if isinstance(cell, bytes):
        return cell.decode().strip()
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def name_key(name: Any) -> str:
    """Column names are the same whatever their case, and with spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()


@lru_cache(maxsize=4096)
def label_key(label: str) -> Decimal | str:
    """Labels are the same whatever their case, spacing or final full stop, and numbers however they are written."""
    label = " ".join(unicodedata.normalize("NFKC", label).replace("−", "-").casefold().split())
    label = re.sub(r"(?<=\w)\.$", "", label)
    return Decimal(label.replace(",", ".")) if _NUMBER.fullmatch(label) else label


class Classes:
    """The classes in order, each under its name."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self._numbers = {label_key(name): number for number, name in enumerate(self.names)}
        self._numeric = all(isinstance(key, Decimal) for key in self._numbers)

    @classmethod
    def found_in(cls, labels: Iterable[str]) -> "Classes":
        """Each is named by its commonest spelling. Among numbers, `NA` and its like are no label."""
        spellings: dict[Decimal | str, Counter[str]] = defaultdict(Counter)
        for label, count in Counter(filter(None, labels)).items():
            numeric = isinstance(label_key(label), Decimal)
            spellings[label_key(label)][re.sub(r"[.,]0*$", "", label) if numeric else label] += count
        if all(isinstance(key, Decimal) or key in _NOTHING for key in spellings):
            spellings = {key: counts for key, counts in spellings.items() if key not in _NOTHING}
        order = sorted(spellings, key=lambda key: (isinstance(key, str), key))
        return cls(spellings[key].most_common(1)[0][0] for key in order)

    def number(self, label: str) -> int | None:
        key = label_key(label)
        if key in self._numbers:
            return self._numbers[key]
        if not label or (self._numeric and key in _NOTHING):
            return None
        raise ValueError(f"the label '{label[:40]}' is not one of the classes: {', '.join(self.names)}")


def as_images(cell: Any, folder: Path) -> tuple[Any, ...]:
    """A list, a list written out as text, or names between semicolons. Paths start from `folder`."""
    if isinstance(cell, str) and cell.lstrip().startswith("[") and cell.rstrip().endswith("]"):
        cell = _written_list(cell.strip())
    elif isinstance(cell, str):
        cell = re.split(r"[;\n]", cell)
    elif hasattr(cell, "tolist"):
        cell = cell.tolist()
    images = (_image(item, folder) for item in (cell if isinstance(cell, list | tuple) else [cell]))
    return tuple(image for image in images if image is not None)


def _written_list(text: str) -> Any:
    try:
        # NumPy prints a list with no commas, which Python would read as one long name.
        return ast.literal_eval(re.sub(r"'\s+'", "', '", text).replace("\\/", "/").replace("\\", "/"))
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        raise ValueError('expected images as ["a.jpg", "b.jpg"] or as a.jpg;b.jpg') from None


def _image(item: Any, folder: Path) -> Any:
    if hasattr(item, "getbands"):  # a PIL image
        return item
    name = as_text(item)
    if _URL.match(name):
        raise ValueError(f"{name[:80]} is a URL, and nothing is fetched; download the images and give their paths")
    return None if name.casefold() in _NOTHING else folder / name.replace("\\", "/")
