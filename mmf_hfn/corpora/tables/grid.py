"""A text file or a sheet, in which the header and the rows have to be found."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mmf_hfn.corpora.reading import malformed, undecodable
from mmf_hfn.corpora.tables.cells import as_name, is_filled, name_key
from mmf_hfn.corpora.tables.delimited import NO_SEPARATOR, SEPARATORS, Rows, delimited_rows, hides_rows, looks_like
from mmf_hfn.corpora.tables.header import Header, Reading, first_header, header_naming, reading_by_shape
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.corpora.tables.workbook import SUFFIXES as WORKBOOK_SUFFIXES
from mmf_hfn.corpora.tables.workbook import Workbook
from mmf_hfn.errors import UserError


class Grid:
    """Gives `names` and `rows` as `Records` does, and counts in `counts` what the latest pass left out."""

    nested = False

    def __init__(self, file: Path, layout: Layout) -> None:
        self._file, self._layout = file, layout
        self._wanted = [name for names in layout.columns.values() for name in names]
        self._names = [] if layout.no_header else [name for name in self._wanted if not name.isdecimal()]
        self._unread_sheets: list[str] = []
        self._header = self._in_workbook() if file.suffix.lower() in WORKBOOK_SUFFIXES else self._in_text()
        reading = self._header.reading
        self.unit = "line" if reading.sheet is None else "row"
        self.counts: Counter[str] = Counter()
        if layout.no_header:
            self.names: Sequence[Any] = [""] * reading.widths.most_common(1)[0][0]
        else:
            self.names = self._header.cells
            if not self._names and self._header.repeats_below():
                cause = "this looks like a row, not a header; pass --no-header, or give the columns by name"
                raise malformed(file, self._header.place, cause, self.unit)

    @property
    def how(self) -> str:
        reading = self._header.reading
        if reading.sheet is not None:
            others = (
                f", and not {', '.join(map(repr, self._unread_sheets))} (see --sheet)" if self._unread_sheets else ""
            )
            return f"sheet {reading.sheet!r}{others}"
        return "one column" if reading.separator == NO_SEPARATOR else f"separator {reading.separator!r}"

    def _in_workbook(self) -> Header:
        book = Workbook(self._file, self._layout.sheet)
        readings = [Reading(partial(book.rows, name), sheet=name) for name in book.sheets]
        if not (readings := [reading for reading in readings if reading.top]):
            raise UserError(f"{self._file} is empty.")
        found = [
            header_naming(self._file, [r], self._names) if self._names else (first_header(r), True) for r in readings
        ]
        headers = [header for header, has_all in found if has_all]
        headers.sort(key=lambda header: not header.below)  # a cover sheet may name a column
        self._unread_sheets = [f"{header.reading.sheet}" for header in headers[1:]]
        return headers[0] if headers else header_naming(self._file, readings, self._names)[0]

    def _in_text(self) -> Header:
        layout = self._layout
        usual = layout.trained_on.separator if layout.trained_on else None
        separators = layout.separator or dict.fromkeys(NO_SEPARATOR + SEPARATORS + (usual or ""))
        readings = [Reading(partial(delimited_rows, self._file, mark, layout.encoding), mark) for mark in separators]
        if not readings[0].top:
            raise readings[0].fault or UserError(f"{self._file} is empty.")
        line, (first, *_) = readings[0].top[0]
        if "\0" in first:
            raise undecodable(self._file, line, layout.encoding)
        if first.startswith("__label__"):
            raise malformed(self._file, line, "this is fastText's format; export a CSV with a text and a label column")
        if self._names:
            return header_naming(self._file, readings, self._names)[0]
        needed = max((int(name) for name in self._wanted if name.isdecimal()), default=1)
        return first_header(readings[0] if layout.separator else reading_by_shape(self._file, readings, usual, needed))

    def rows(self, places: Sequence[int], as_saved: bool = False) -> Rows:
        """Empty rows and repeated headers are skipped. In a lone column, an empty row among others is an empty post.

        `as_saved` keeps leading spaces, and gives a sheet's whole numbers as integers and its blanks as None.
        """
        header, has_header = self._header, not self._layout.no_header
        self.counts = counts = Counter({"other sheets with these columns, not read": len(self._unread_sheets)})
        width, first, start = len(self.names), places[0], header.place if has_header else 0
        named = [place for place, name in enumerate(self.names) if not has_header or is_filled(name)]
        lone, end, keys = len(named) == 1, named[-1] + 1, [*map(name_key, self.names)]
        repeat = as_name(self.names[first]).casefold() if has_header and not lone else ""
        is_text, most = self.unit == "line", self._most_cells()
        blanks: list[int] = []
        before: tuple[int, Sequence[Any]] = (0, ())
        spaced = partial(
            delimited_rows, self._file, header.reading.separator or "", self._layout.encoding, keep_spaces=True
        )
        for place, cells in spaced() if as_saved and is_text else header.reading.rows():
            if place <= start:
                counts["rows above the header, skipped"] += place < start and any(map(is_filled, cells))
                continue
            lead = cells[first] if first < len(cells) else ""
            if not is_filled(lead) and not any(map(is_filled, cells)) and not (lone and is_text and cells == [""]):
                blanks.append(place)
                continue
            if repeat and type(lead) is str and len(lead) <= len(repeat) + 3 and [*map(name_key, cells)] == keys:
                counts["repeats of the header, skipped"] += 1
                continue
            if blanks and lone:
                yield from ((blank, [""] * len(places)) for blank in blanks)
            elif blanks:
                counts["empty rows, skipped"] += len(blanks)
            blanks = []
            if is_text:
                if len(cells) != width and not as_saved:
                    self._check_width(place, cells, most, first, before)
                if "\n" in "".join(cells) and not as_saved:
                    self._check_lines(place, cells)
                before = place, cells
            if len(cells) > end and any(map(is_filled, cells[end:])):
                counts["rows with cells under no column's name, which are not read"] += 1
            if len(cells) < width:
                cells = [*cells, *[""] * width]
            wanted = [cells[column] for column in places]
            yield place, [*map(_typed, wanted)] if as_saved and not is_text else wanted
        counts["empty rows, skipped"] += len(blanks)

    def _most_cells(self) -> int:
        """Some programs end every row but the header with a separator."""
        widths = {len(cells) for cells in self._header.below if list(cells) != list(self.names)}
        padded = len(widths) == 1 and len(self._header.below) > 1 and not self._layout.no_header
        return max(len(self.names), *widths) if padded else len(self.names)

    def _check_width(
        self, place: int, cells: Sequence[str], most: int, text: int, before: tuple[int, Sequence[str]]
    ) -> None:
        width = len(self.names)
        shape = f"it has {len(cells)} cell{'s' * (len(cells) != 1)} under {width} column{'s' * (width != 1)}"
        if len(cells) > most or any(map(is_filled, cells[width:])):
            raise malformed(self._file, place, f"{shape}; quote a text that holds the separator")
        if len(cells) > width:
            return
        line, earlier = before
        if line + 1 == place and len(earlier) + len(cells) - 1 == width and not looks_like(cells[0], earlier[:1]):
            raise malformed(self._file, place, f"{shape}, as if line {line} went on; quote a text with a line break")
        if len(cells) <= text:
            raise malformed(self._file, place, f"{shape}, and no text; quote a text with a line break, or remove it")
        self.counts["rows with fewer cells than columns"] += 1

    def _check_lines(self, place: int, cells: Sequence[str]) -> None:
        if hides_rows(cells, self._header.reading.separator or "", self._header.below):
            cause = "a quote mark opens a cell that ends lines later, and those lines look like rows of their own"
            advice = 'write a quote mark in a text as "" within quotes, or save the table as xlsx or JSON Lines'
            raise malformed(self._file, place, f"{cause}; {advice}")
        self.counts["rows of several lines"] += 1


def _typed(cell: Any) -> Any:
    return (
        None if cell == "" else int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell
    )
