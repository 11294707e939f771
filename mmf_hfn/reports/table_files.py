"""Writing a table, a batch of rows at a time, so that a user's text stays text."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from mmf_hfn.errors import UserError, one_of
from mmf_hfn.utils.files import atomic
from mmf_hfn.utils.progress import log

Batches = Iterable[Sequence[Sequence[Any]]]
_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_576, 32_767
_ROWS_PER_GROUP = 65_536
# A spreadsheet with another list separator starts a new cell after these too.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def write_table(file: Path, types: Mapping[str, type], batches: Batches) -> None:
    """`types` has each column's name and type. None is an empty cell."""
    writer = _WRITERS[one_of("format for a table,", file.suffix.lower(), _WRITERS)]
    with atomic(file) as draft:
        writer(draft, types, batches)


def as_plain_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from reading the cell as a formula."""
    return cell if cell.isalnum() or _NUMBER.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)


def _delimited(file: Path, types: Mapping[str, type], batches: Batches) -> None:
    texts = [place for place, kind in enumerate(types.values()) if kind is str]
    changed, example = 0, None
    with file.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        table = csv.writer(stream, delimiter="\t" if file.suffix.lower() == ".tsv" else ",", lineterminator="\n")
        table.writerow(map(as_plain_text, types))
        for rows in batches:
            copies = [*map(list, rows)]
            for row in copies:
                for place in texts:
                    if row[place] and (plain := as_plain_text(row[place])) != row[place]:
                        changed, example, row[place] = changed + 1, example or row[place], plain
            table.writerows(copies)
    if changed:
        log.warning(
            "%s cells, such as %r, gained an apostrophe, so that a spreadsheet does not run them. "
            "That breaks a join on them: xlsx, Parquet and JSON Lines keep them exact.",
            f"{changed:,}",
            f"{example}"[:40],
        )


def _json_lines(file: Path, types: Mapping[str, type], batches: Batches) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(json.dumps(dict(zip(types, row, strict=True))) + "\n" for row in chain.from_iterable(batches))


def _parquet(file: Path, types: Mapping[str, type], batches: Batches) -> None:
    import pyarrow
    from pyarrow import parquet

    kinds = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema([(name, kinds[kind]) for name, kind in types.items()])
    with parquet.ParquetWriter(file, schema) as writer:
        waiting: list[Sequence[Any]] = []
        for rows in chain(batches, [None]):
            waiting += rows or ()
            if waiting and (rows is None or len(waiting) >= _ROWS_PER_GROUP):
                writer.write_table(pyarrow.table([*map(list, zip(*waiting, strict=True))], schema=schema))
                waiting = []


def _xlsx(file: Path, types: Mapping[str, type], batches: Batches) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True, "tmpdir": file.parent}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([list(types)], chain.from_iterable(batches))):
            for column, cell in enumerate(row):
                # `write` would take a text for a formula or a link. Both give a negative status past a limit.
                if cell is not None and (sheet.write_string if isinstance(cell, str) else sheet.write)(
                    number, column, cell
                ):
                    limits = f"{_XLSX_ROWS:,} rows, and {_XLSX_CHARACTERS:,} characters a cell"
                    raise UserError(f"Row {number:,} does not fit: xlsx holds {limits}. Write .parquet or .csv.")


_WRITERS = {".csv": _delimited, ".tsv": _delimited, ".jsonl": _json_lines, ".parquet": _parquet, ".xlsx": _xlsx}
SUFFIXES = tuple(_WRITERS)
