"""Each format, as numbered rows of cells or as numbered records. No value is guessed at or converted."""

import csv
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmf_hfn.corpora.reading import MAX_LINE_CHARACTERS, lines, malformed, numbered_lines
from mmf_hfn.errors import UserError

MAX_UNPACKED_XLSX_BYTES = 4 * 2**30
Rows = Iterator[tuple[int, list[Any]]]
Records = Iterator[tuple[int, dict[str, Any]]]


def delimited_rows(file: Path, separator: str, encoding: str, quoted: bool = True) -> Rows:
    """Each row is numbered by the line that it starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines(file, encoding), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadQuoting(*malformed(file, line, f"a quote mark is not closed or not doubled ({error})").args) from None


class BadQuoting(UserError):
    pass


def sheets(file: Path) -> Iterator[Rows]:
    """The rows of each visible sheet. Formulas give the values that the spreadsheet saved."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_XLSX_BYTES:
                raise UserError(f"{file} unpacks to more than 4 GiB. Save it as CSV or Parquet.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            workbook = load_workbook(file, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise UserError(f"{file} is not a readable .xlsx workbook: {error}") from None
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some writers record too few rows, and the rest would be lost
            yield ((number, [_shown(cell) for cell in row]) for number, row in enumerate(sheet.iter_rows(), 1))


def _shown(cell: Any) -> Any:
    if isinstance(cell.value, str):
        return cell.value.replace("_x000D_", "\r")  # Excel's escape of a carriage return
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))  # an id whose zeros are in its format
    return cell.value


def json_records(file: Path, encoding: str) -> Records:
    for number, line in numbered_lines(file, encoding):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise malformed(file, number, f"expected one JSON object a line ({error})") from None
        if not isinstance(record, dict):
            raise malformed(file, number, "expected one JSON object a line")
        yield number, record


def parquet_columns(file: Path) -> list[str]:
    return _parquet(file).schema_arrow.names


def parquet_records(file: Path, columns: list[str]) -> Records:
    batches = _parquet(file).iter_batches(batch_size=4096, columns=columns)
    return enumerate((record for batch in batches for record in batch.to_pylist()), 1)


def _parquet(file: Path) -> Any:
    from pyarrow import ArrowException, parquet

    try:
        return parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
    except (ArrowException, OSError) as error:
        raise UserError(f"{file} is not a readable Parquet file: {error}") from None
