"""CSV and its kin, as numbered rows of cells."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmf_hfn.corpora.reading import MAX_LINE_CHARACTERS, lines, malformed
from mmf_hfn.errors import UserError

SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
"""Reads each line as one cell."""
Rows = Iterator[tuple[int, Sequence[Any]]]
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class BadQuoting(UserError):
    pass


def delimited_rows(
    file: Path, separator: str, encoding: str, keep_spaces: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row is numbered by the line that it starts on.

    Between tabs, and in a lone column, many programs quote nothing. There a quote mark that opens no cell is text.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    source, again, taken, number = lines(file, encoding), deque[str](), list[str](), 1

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(source, "")):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=separator != " ", strict=True):
                yield number, _with_spaces(cells, taken, separator) if keep_spaces else cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if separator not in ("\t", NO_SEPARATOR):
                cause = f"a quote mark is not closed or not doubled ({error})"
                raise BadQuoting(*malformed(file, number, cause).args) from None
        yield number, [_unquoted(cell) for cell in taken[0].rstrip("\r\n").split(separator)]
        number += 1
        again.extendleft(reversed(taken[1:]))
        taken.clear()


def _with_spaces(cells: list[str], lines: list[str], separator: str) -> list[str]:
    """Spaces are skipped so that `a, "b"` is read as two cells. Here they come back, where they hid no quote mark."""
    exact = next(csv.reader(lines, delimiter=separator), [])
    if len(exact) != len(cells) or not any(cell.strip() for cell in cells):
        return cells
    return [spaced if spaced.lstrip(" ") == cell else cell for spaced, cell in zip(exact, cells, strict=True)]


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED.fullmatch(cell)) else cell


def hides_rows(cells: Sequence[str], separator: str, samples: Sequence[Sequence[str]]) -> bool:
    """Whether a cell of several lines may be whole rows, between one stray quote mark and another.

    It may if each line has a row's cells and, unless tabs part them, those look like their columns' in `samples`.
    """
    for column, cell in enumerate(cells):
        if "\n" not in cell or separator not in cell or '"' in cell:
            continue
        found = [line.split(separator) for line in cell.splitlines() if line]
        found[0], found[-1] = [*cells[:column], *found[0]], [*found[-1], *cells[column + 1 :]]
        if len(found) > 1 and all(len(row) == len(cells) for row in found):
            others = [place for place in range(len(cells)) if place != column]
            known = {place: [row[place] for row in (cells, *samples) if place < len(row)] for place in others}
            if separator == "\t" or any(all(looks_like(row[p], known[p]) for row in found) for p in others):
                return True
    return False


def looks_like(cell: str, others: Sequence[str]) -> bool:
    """Whether a label, a number, an id or a file's name has a twin among `others`, but for its digits."""
    return bool(cell) and re.sub(r"\d+", "0", cell) in {re.sub(r"\d+", "0", other) for other in others}
