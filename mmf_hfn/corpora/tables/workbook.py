"""A workbook's sheets, as numbered rows of cells."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmf_hfn.corpora.tables import sheet_xml
from mmf_hfn.corpora.tables.delimited import Rows
from mmf_hfn.errors import UserError, one_of

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_UNPACKED_BYTES = 4 * 2**30


class Workbook:
    """`sheets` are the visible ones, or the one that was asked for."""

    def __init__(self, file: Path, sheet: str | None) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self._file = file
        self._loaded: dict[str, tuple[Any, sheet_xml.Changes, list[sheet_xml.Span]]] = {}
        with self._reading():
            self._is_zip = zipfile.is_zipfile(file) and file.suffix.lower() != ".xls"
            if self._is_zip:
                with zipfile.ZipFile(file) as archive:
                    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                        raise UserError(f"{file} unpacks to more than 4 GiB. Save it as CSV or Parquet.")
            self._book = CalamineWorkbook.from_path(file)
        tables = [about for about in self._book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [about.name for about in tables if about.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            self.sheets = [one_of(f"sheet of {file},", sheet, [about.name for about in tables])]

    def rows(self, name: str) -> Rows:
        """A formula gives the value that was saved, and a merged cell reaches each of its rows."""
        from python_calamine import CellError

        sheet, changes, spans = self._loaded.get(name) or self._loaded.setdefault(name, self._load(name))
        margin = [""] * (sheet.start[1] if sheet.start else 0)
        last_rows = {first: last[0] for first, last in spans if last[0] > first[0]}
        starting: dict[int, list[int]] = {}
        for row, column in last_rows:
            starting.setdefault(row, []).append(column)
        merged: dict[int, tuple[int, Any]] = {}
        stored = sheet.iter_rows(preserve_errors=True)
        for row in range(max(sheet.end[0] if sheet.end else -1, max(changes, default=-1)) + 1):
            cells = margin + next(stored, [])
            if CellError in map(type, cells):
                cells = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
            for column, change in changes.get(row, ()):
                cells += [""] * (column + 1 - len(cells))
                cells[column] = change(cells[column])
            if merged or row in starting:
                merged = {column: span for column, span in merged.items() if row <= span[0]}
                merged |= {c: (last_rows[row, c], cells[c]) for c in starting.get(row, ()) if c < len(cells)}
                cells = [merged[column][1] if column in merged else cell for column, cell in enumerate(cells)]
            yield row + 1, cells

    def _load(self, name: str) -> tuple[Any, sheet_xml.Changes, list[sheet_xml.Span]]:
        kind = self._file.suffix.lower()
        with self._reading():
            changes = sheet_xml.xlsx_changes(self._file, name) if self._is_zip and kind in (".xlsx", ".xlsm") else {}
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=kind != ".ods")
            return sheet, changes, sheet_xml.ods_spans(self._file, name) if kind == ".ods" else sheet.merged_cell_ranges

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (UserError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in calamine's Rust is no `Exception`
            kind = self._file.suffix.lower()
            cause = f"{self._file} is not a readable {kind} workbook: {error}"
            raise UserError(f"{cause}. Open it in a spreadsheet and save it again, with no password.") from None
