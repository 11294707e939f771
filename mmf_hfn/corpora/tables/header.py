"""Finding the header among the ways to read a file: each separator of a text file, or each sheet of a workbook."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from mmf_hfn.corpora.reading import malformed
from mmf_hfn.corpora.tables.cells import NUMBER, as_name, is_filled, name_key
from mmf_hfn.corpora.tables.delimited import NO_SEPARATOR, BadQuoting, Rows
from mmf_hfn.errors import UserError

_TOP_ROWS = 50
_ROWS_OF_A_TABLE = 3  # fewer, above a header, may be a title


class Reading:
    """One way to read a file, with the first rows that are not empty."""

    def __init__(self, rows: Callable[[], Rows], separator: str | None = None, sheet: str | None = None) -> None:
        self.rows, self.separator, self.sheet = rows, separator, sheet
        self.top: list[tuple[int, Sequence[Any]]] = []
        self.fault: UserError | None = None
        try:
            self.top.extend(islice((row for row in rows() if any(map(is_filled, row[1]))), _TOP_ROWS))
        except BadQuoting as fault:  # a wrong separator makes good quoting look bad
            self.fault = fault
        self.filled = [sum(map(is_filled, cells)) for _, cells in self.top]
        self.widths = Counter(len(cells) for _, cells in self.top)


@dataclass(frozen=True)
class Header:
    """The row `index` of a reading's top."""

    reading: Reading
    index: int

    @property
    def place(self) -> int:
        return self.reading.top[self.index][0]

    @property
    def cells(self) -> Sequence[Any]:
        return self.reading.top[self.index][1]

    @property
    def below(self) -> list[Sequence[Any]]:
        return [cells for _, cells in self.reading.top[self.index + 1 :]]

    @property
    def is_lone(self) -> bool:
        return self.reading.filled[self.index] == 1 and (self.reading.sheet is not None or len(self.cells) == 1)

    def is_inside_a_table(self) -> bool:
        """A row of data that happens to hold a column's name has rows like it right above."""
        top, filled = self.reading.top, self.reading.filled
        above = range(self.index - 1, -1, -1)
        alike = takewhile(lambda i: filled[i] == filled[self.index] and top[i][0] + 1 == top[i + 1][0], above)
        has_a_number = any(NUMBER.fullmatch(as_name(cell)) for cell in self.cells)
        return len(list(alike)) >= (1 if has_a_number else _ROWS_OF_A_TABLE)

    def repeats_below(self) -> bool:
        """A header's names are not among its columns' values."""
        rows = (row for row in self.below if list(row) != list(self.cells))
        return any(
            is_filled(name) and name == cell for row in rows for name, cell in zip(self.cells, row, strict=False)
        )


def header_naming(file: Path, readings: Iterable[Reading], names: Iterable[str]) -> tuple[Header, bool]:
    """The first row that has all of `names`, and True; or else the likeliest header, and False."""
    wanted = set(map(name_key, names))
    headers = [Header(reading, index) for reading in readings for index in range(len(reading.top))]
    found = {h: 0 if h.is_inside_a_table() else len(wanted.intersection(map(name_key, h.cells))) for h in headers}
    matches = sorted((h for h in headers if found[h] == len(wanted)), key=lambda h: (h.place, h.is_lone))
    if not matches:
        return max(headers, key=lambda h: (found[h], _has_columns(h))), False
    first, wide = matches[0], next((h for h in matches if _has_columns(h)), None)
    if not first.is_lone or wide is None:
        return first, True
    # A lone cell may be a title that happens to be a column's name, or the header of texts that hold a separator.
    is_a_title = wide.place > first.place + 1 and wide.index == first.index + 1
    if is_a_title or wide.reading is first.reading or wide.place == first.place:
        return wide, True
    cause = f"this could be the header, and so could line {first.place}; remove any title, or name the --separator"
    raise malformed(file, wide.place, cause)


def _has_columns(header: Header) -> bool:
    reading = header.reading
    counts = (reading.filled if reading.sheet is not None else [len(cells) for _, cells in reading.top])[header.index :]
    return not header.is_lone and 2 * sum(count > 1 for count in counts[1:]) >= len(counts[1:])


def first_header(reading: Reading) -> Header:
    """The first row that is not a title."""
    headers = [Header(reading, index) for index in range(len(reading.top))]
    in_columns = 2 * sum(count > 1 for count in reading.filled) > len(headers)
    return next(header for header in headers if not in_columns or reading.filled[header.index] > 1)


def reading_by_shape(file: Path, readings: Sequence[Reading], usual: str | None, columns_needed: int) -> Reading:
    """With no name to look for, the separator is the one that parts the rows alike."""
    parting = [r for r in readings if r.top and not r.fault and r.widths[1] <= len(r.top) / 4]
    if sure := [reading for reading in parting if reading.separator in (usual, "\t")]:
        return sure[-1]
    even = [reading for reading in parting if len(reading.widths) == 1] or parting
    if not even:
        fault = next((r.fault for r in readings if r.fault and r.separator == "," and not r.widths[1]), None)
        if fault and columns_needed > 1:
            raise fault
        return next(reading for reading in readings if reading.separator == NO_SEPARATOR)
    if len(even) > 1 or (columns_needed == 1 and ".csv" not in map(str.lower, file.suffixes)):
        options = " or ".join(f"--separator '{reading.separator}'" for reading in even)
        raise UserError(f"{file} can be read in several ways. Pass {options}, or --separator tab for one text a line.")
    return even[0]
