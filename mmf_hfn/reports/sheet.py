"""A user's own table, given back with the predictions beside its columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora.tables.cells import name_key
from mmf_hfn.corpora.tables.table import Table
from mmf_hfn.errors import UserError
from mmf_hfn.reports.predictions import Predicted, PredictionColumns
from mmf_hfn.reports.table_files import write_table


def write_with_input(table: Table, batches: Predicted, columns: PredictionColumns, file: Path) -> None:
    names, places = _distinct(table.column_names), range(len(table.column_names))
    types: Sequence[Any] = [object] * len(names)
    if file.suffix.lower() == ".parquet":
        types = table.arrow_types or _types_of(table.cells(places), len(names))
    columns, cells = _apart_from(names, columns), table.cells(places)
    rows = ([[*next(cells), *row] for row in columns.rows(probabilities)] for _, probabilities in batches)
    write_table(file, dict(zip(names, types, strict=True)) | columns.types, rows)


def check_is_frame(source: Any) -> None:
    if not any(hasattr(source, method) for method in ("assign", "with_columns", "append_column")):
        raise UserError("with_input gives back a pandas or Polars DataFrame, or an Arrow table. Pass one of those.")


def beside_frame(frame: Any, columns: PredictionColumns, probabilities: NDArray[np.float32]) -> Any:
    """A copy of `frame` with the `columns`."""
    import pyarrow

    columns = _apart_from(frame.schema.names if hasattr(frame, "append_column") else frame.columns, columns)
    rows = columns.rows(probabilities)
    added = {name: [row[place] for row in rows] for place, name in enumerate(columns.types)}
    if hasattr(frame, "assign"):
        return frame.assign(**added)
    if hasattr(frame, "with_columns"):
        return frame.hstack(type(frame)(added))
    for name, values in added.items():
        frame = frame.append_column(name, pyarrow.array(values))
    return frame


def _apart_from(names: Iterable[Any], columns: PredictionColumns) -> PredictionColumns:
    """If any name is taken, all of the model's gain a prefix, so that they still read as a set."""
    taken = set(map(name_key, names))
    options = (
        replace(columns, prefix=f"model{number}_" if number > 1 else "model_" if number else columns.prefix)
        for number in count()
    )
    return next(option for option in options if taken.isdisjoint(map(name_key, option.types)))


def _distinct(names: Sequence[str]) -> list[str]:
    """A column with no name, or with that of an earlier one, is named by its position."""
    return [
        name if name and name not in names[:place] else f"{name or 'column'} ({place + 1})"
        for place, name in enumerate(names)
    ]


def _types_of(rows: Iterator[Sequence[Any]], width: int) -> list[Any]:
    """A Parquet column has one type. One whose cells have several, or are nested, becomes text."""
    found: list[set[type]] = [set() for _ in range(width)]
    for row in rows:
        for kinds, cell in zip(found, row, strict=True):
            kinds.add(str if type(cell) is int and abs(cell) >= 2**63 else type(cell))
    found = [kinds - {type(None)} for kinds in found]
    return [float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else str for kinds in found]
