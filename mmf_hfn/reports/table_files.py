"""Writing a table, a batch of rows at a time, so that a user's text stays text."""

import base64
import csv
import datetime
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from mmf_hfn.errors import UserError, one_of
from mmf_hfn.utils.files import atomic
from mmf_hfn.utils.progress import log

Batches = Iterable[Sequence[Sequence[Any]]]
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_576, 32_767
_XLSX_INTEGERS = 10**15  # a longer one, such as a tweet's id, would lose its last digits
_BYTES_PER_GROUP = 2**24
_TIMES = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
# A spreadsheet with another list separator starts a new cell after these too.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def write_table(file: Path, types: Mapping[str, Any], batches: Batches, warn: bool = True) -> None:
    """`types` has each column's name and type. None is an empty cell.

    A column of the type `object` holds any values. For Parquet, a type can be Arrow's.
    """
    writer = _WRITERS[one_of("format for a table,", file.suffix.lower(), _WRITERS)]
    with atomic(file) as draft:
        changed = writer(draft, types, batches)
    if changed and warn:
        log.warning(
            "%s cells, such as %r, gained an apostrophe, so that a spreadsheet does not run them. "
            "That breaks a join on them: xlsx, Parquet and JSON Lines keep them exact.",
            f"{changed[0]:,}",
            f"{changed[1]}"[:40],
        )


def as_plain_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from reading the cell as a formula."""
    return cell if cell.isalnum() or _NUMBER.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)


def _as_text(value: Any) -> str:
    """For a format that lacks the value's type."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return json.dumps(value, ensure_ascii=False, default=_as_text) if isinstance(value, list | dict) else f"{value}"


def _as_cell(value: Any) -> Any:
    return value if value is None or isinstance(value, int | float) else _as_text(value)


def _delimited(file: Path, types: Mapping[str, Any], batches: Batches) -> tuple[int, Any] | None:
    """Returns how many cells had to be changed, and one of them."""
    texts = [place for place, kind in enumerate(types.values()) if kind in (str, object)]
    changed, example = 0, None
    with file.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        table = csv.writer(stream, delimiter="\t" if file.suffix.lower() == ".tsv" else ",", lineterminator="\n")
        table.writerow(map(as_plain_text, types))
        for rows in batches:
            copies = [*map(list, rows)]
            for row in copies:
                for place in texts:
                    if type(row[place]) is not str:
                        row[place] = _as_cell(row[place])
                    if type(row[place]) is str and (plain := as_plain_text(row[place])) != row[place]:
                        changed, example, row[place] = changed + 1, example or row[place], plain
            table.writerows(copies)
    return (changed, example) if changed else None


def _json_lines(file: Path, types: Mapping[str, Any], batches: Batches) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(
            json.dumps(dict(zip(types, row, strict=True)), default=_as_text) + "\n"
            for row in chain.from_iterable(batches)
        )


def _parquet(file: Path, types: Mapping[str, Any], batches: Batches) -> None:
    import pyarrow
    from pyarrow import parquet

    kinds = {int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_(), datetime.date: pyarrow.date32()}
    kinds |= {
        datetime.datetime: pyarrow.timestamp("us"),
        datetime.time: pyarrow.time64("us"),
        datetime.timedelta: pyarrow.duration("us"),
    }
    schema = pyarrow.schema(
        [(n, kinds.get(kind, pyarrow.string()) if isinstance(kind, type) else kind) for n, kind in types.items()]
    )
    texts = [isinstance(kind, type) and kind not in kinds for kind in types.values()]
    with parquet.ParquetWriter(file, schema) as writer:
        waiting, size = [], 0
        for rows in chain(batches, [None]):
            if rows:
                columns = [
                    [None if cell is None else _as_text(cell).encode(errors="replace") for cell in column]
                    if is_text
                    else list(column)
                    for column, is_text in zip(zip(*rows, strict=True), texts, strict=True)
                ]
                waiting.append(pyarrow.table(columns, schema=schema))
                size += waiting[-1].nbytes
            if waiting and (rows is None or size >= _BYTES_PER_GROUP):
                writer.write_table(pyarrow.concat_tables(waiting))
                waiting, size = [], 0


def _xlsx(file: Path, types: Mapping[str, Any], batches: Batches) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True, "tmpdir": file.parent, "remove_timezone": True}) as book:
        sheet, formats = (
            book.add_worksheet(),
            {kind: book.add_format({"num_format": shown}) for kind, shown in _TIMES.items()},
        )
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(types) - 1, 18)  # a narrower one shows a date as ####
        for number, row in enumerate(chain([list(types)], chain.from_iterable(batches))):
            for column, cell in enumerate(row):
                if cell is None or cell == "" or cell != cell:
                    continue
                # `write` would take a text for a formula or a link. Each gives a negative status past a limit.
                if isinstance(cell, tuple(_TIMES)):
                    status = sheet.write_datetime(
                        number, column, cell, next(formats[kind] for kind in formats if isinstance(cell, kind))
                    )
                elif (
                    isinstance(cell, float | Decimal)
                    and math.isfinite(cell)
                    or (isinstance(cell, int) and abs(cell) < _XLSX_INTEGERS)
                ):
                    status = sheet.write(number, column, cell)
                else:
                    status = sheet.write_string(number, column, _as_text(cell))
                if status:
                    limits = f"{_XLSX_ROWS:,} rows, and {_XLSX_CHARACTERS:,} characters a cell"
                    raise UserError(f"Row {number:,} does not fit: xlsx holds {limits}. Write .parquet or .csv.")


_WRITERS: dict[str, Callable[..., Any]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
    ".xlsx": _xlsx,
}
SUFFIXES = tuple(_WRITERS)
