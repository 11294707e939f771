"""What a cell means as text, or as a column's name."""

import datetime
import re
import sys
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

NUMBER = re.compile(r"[+-]?(\d{1,20}(\.\d{1,20}|,\d\d?)?|\.\d{1,20})(e[+-]\d\d)?")
NOT_AVAILABLE = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
"""Ways to write that a label or a photo is absent. As a text, each is what it says."""
SPREADSHEET_ERRORS = frozenset({"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"})
_FLOATS = (float, np.floating)
_PLAIN = (int, np.integer, np.bool_, Decimal, UUID, datetime.date, datetime.time, datetime.timedelta)


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a cell that cannot be read, which matters only if its column is used."""

    cause: str


def is_missing(cell: Any) -> bool:
    if cell is None or isinstance(cell, _FLOATS):
        return cell is None or cell != cell
    pandas = sys.modules.get("pandas")
    return pandas is not None and (cell is pandas.NA or cell is pandas.NaT)


def is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else not is_missing(cell)


def as_text(cell: Any) -> str:
    """Spreadsheets and data frames turn `4` into 4.0, and `3/4` into a date. Any other type is refused."""
    if isinstance(cell, str):
        return (cell.replace("\r\n", "\n") if "\r" in cell else cell).strip()
    if isinstance(cell, _FLOATS):
        return f"{int(cell)}" if cell.is_integer() else f"{cell!s}" if cell == cell else ""
    if is_missing(cell):
        return ""
    if isinstance(cell, _PLAIN):
        return f"{cell}"
    if isinstance(cell, bytes):  # some programs write Parquet's text columns as bytes
        try:
            return as_text(cell.decode())
        except UnicodeError:
            raise ValueError("expected text, not bytes that are not UTF-8") from None
    if isinstance(cell, Unreadable):
        raise ValueError(cell.cause)
    raise ValueError(f"expected one value, not a {type(cell).__name__}; export a flat table, with one value a cell")


def as_name(cell: Any) -> str:
    """A header cell as text. One that holds no plain value has no name."""
    try:
        return as_text(cell).lstrip("\ufeff")  # files that were joined keep their byte-order marks
    except ValueError:
        return ""


def name_key(cell: Any) -> str:
    """Column names are the same whatever their case, and with spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", as_name(cell))).strip().casefold()
