"""Finding the wanted columns in a table, and reading its rows one at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from mmf_hfn.corpora.reading import malformed
from mmf_hfn.corpora.tables import formats
from mmf_hfn.corpora.tables.cells import as_images, as_text, name_key
from mmf_hfn.errors import UserError
from mmf_hfn.progress import log

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".xlsm")
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_ROWS_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Columns:
    """Which column holds what. With no `id`, a column called id is used, or else the row's number."""

    text: str
    images: str | None = None
    label: str | None = None
    id: str | None = None

    def named(self) -> dict[str, str]:
        return {role: name for role, name in asdict(self).items() if name}


class Row(NamedTuple):
    place: int
    id: str
    text: str
    images: tuple[Any, ...]
    label: str


class Table:
    """A file, or a pandas DataFrame, whose image paths then start from the working folder."""

    def __init__(self, source: Any, columns: Columns, encoding: str = "utf-8") -> None:
        self._columns, self._encoding = columns, encoding
        self._frame = source if hasattr(source, "itertuples") else None
        self._file = Path("the DataFrame") if self._frame is not None else Path(source).expanduser()
        self._suffix = self._file.suffix.lower()
        if self._frame is None and not self._file.is_file():
            raise UserError(f"The table {self._file} is missing.")
        if self._frame is None and self._suffix not in SUFFIXES:
            raise UserError(
                f"{self._file} is not a CSV, TSV, JSON Lines, Parquet or xlsx file. Save it as one of those."
            )

    def __iter__(self) -> Iterator[Row]:
        """Every row that is not wholly empty."""
        folder = self._file.absolute().parent
        for count, (place, cells) in enumerate(self._cells(), 1):
            try:
                id_ = as_text(cells["id"]) if "id" in cells else str(count)
                images = as_images(cells["images"], folder) if "images" in cells else ()
                yield Row(place, id_, as_text(cells["text"]), images, as_text(cells.get("label")))
            except ValueError as error:
                raise self.malformed(place, str(error)) from None

    def malformed(self, place: int, cause: str) -> UserError:
        in_rows = self._frame is not None or self._suffix in (".parquet", ".xlsx", ".xlsm")
        return malformed(self._file, place, cause, "row" if in_rows else "line")

    def _cells(self) -> Iterator[tuple[int, dict[str, Any]]]:
        if self._frame is not None:
            rows = self._frame.astype(object).where(self._frame.notna(), None).itertuples(index=False, name=None)
            return self._below(list(self._frame.columns), enumerate(rows, 1))
        if self._suffix == ".parquet":
            names = formats.parquet_columns(self._file)
            return self._of_records(names, formats.parquet_records(self._file, names))
        if self._suffix in (".jsonl", ".ndjson", ".json"):
            return self._json_cells()
        return self._below(*self._find_header(self._readings()))

    def _json_cells(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """A record may leave out a key that is empty, so the names come from all of them."""
        keys = dict.fromkeys(key for _, record in formats.json_records(self._file, self._encoding) for key in record)
        names = list({name_key(key): key for key in keys}.values())
        spelling = {key: name for key in keys for name in names if name_key(key) == name_key(name)}
        records = formats.json_records(self._file, self._encoding)
        return self._of_records(names, ((n, {spelling[k]: v for k, v in record.items()}) for n, record in records))

    def _of_records(self, names: list[str], records: formats.Records) -> Iterator[tuple[int, dict[str, Any]]]:
        return self._below(names, ((place, [record.get(name) for name in names]) for place, record in records))

    def _readings(self) -> Iterator[formats.Rows]:
        """The ways to read the file: each sheet of a workbook, or each separator."""
        if self._suffix in (".xlsx", ".xlsm"):
            yield from formats.sheets(self._file)
            return
        quoted_tabs = self._suffix == ".csv" or self._is_well_quoted()
        for separator in (_NO_SEPARATOR, *_SEPARATORS):
            yield formats.delimited_rows(self._file, separator, self._encoding, separator != "\t" or quoted_tabs)

    def _is_well_quoted(self) -> bool:
        """Many programs write tab-separated files with no quoting, where a quote mark is only text."""
        with suppress(formats.BadQuoting):
            deque(formats.delimited_rows(self._file, "\t", self._encoding), maxlen=0)
            return True
        return False

    def _find_header(self, readings: Iterable[formats.Rows]) -> tuple[list[Any], Iterator[tuple[int, list[Any]]]]:
        """The first row that names every wanted column, in the reading that gives it the most cells."""
        wanted = {name_key(name) for name in self._columns.named().values()}
        candidates: list[tuple[tuple[bool, int, int], list[Any], Iterator[tuple[int, list[Any]]]]] = []
        fault = None
        for rows in readings:
            top, fault = _first_rows(rows)
            for index, (_, cells) in enumerate(top):
                names = [name_key(cell) for cell in cells if as_text(cell)]
                found = len(wanted.intersection(names))
                # A lone cell may be a title that happens to be a column's name.
                rank = (found == len(wanted), found, min(len(names), 2))
                candidates.append((rank, cells, chain(top[index + 1 :], _raising(fault), rows)))
        if not any(rank[2] for rank, _, _ in candidates):
            raise fault or UserError(f"{self._file} is empty.")
        matches = [candidate for candidate in candidates if candidate[0][0]]
        if len(matches) > 1 and self._suffix in (".xlsx", ".xlsm"):
            log.warning("%s has these columns more than once: reading the first sheet that does.", self._file)
        _, header, below = max(candidates, key=lambda candidate: candidate[0])
        return header, below

    def _below(
        self, header: Sequence[Any], rows: Iterable[tuple[int, Sequence[Any]]]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        places = self._places(header)
        delimited = self._suffix in (".csv", ".tsv", ".tab", ".txt")
        for place, cells in rows:
            if not any(_filled(cell) for cell in cells):
                continue
            if delimited and len(cells) > len(header) and any(map(_filled, cells[len(header) :])):
                cause = f"it has {len(cells)} cells under {len(header)} columns; quote a text that holds the separator"
                raise self.malformed(place, cause)
            if delimited and len(cells) <= places["text"]:
                raise self.malformed(place, f"it has {len(cells)} cells under {len(header)} columns, and no text")
            yield place, {role: cells[column] if column < len(cells) else None for role, column in places.items()}

    def _places(self, header: Sequence[Any]) -> dict[str, int]:
        keys = [name_key(as_text(cell)) for cell in header]
        places = {"id": keys.index("id")} if "id" in keys else {}
        for role, name in self._columns.named().items():
            matches = [place for place, key in enumerate(keys) if key == name_key(name)]
            exact = [place for place in matches if header[place] == name]
            if not matches:
                real = ", ".join(as_text(cell)[:40] for cell in header[:50] if as_text(cell))
                raise UserError(f"{self._file} has no {role} column '{name}'. Its columns are: {real}.")
            if len(exact or matches) > 1:
                raise UserError(f"{self._file} has {len(matches)} columns called '{name}'. Rename all but one.")
            places[role] = (exact or matches)[0]
        return places


def _filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _first_rows(rows: formats.Rows) -> tuple[list[tuple[int, list[Any]]], UserError | None]:
    """A wrong separator makes good quoting look bad, so such a fault waits until its reading is chosen."""
    top: list[tuple[int, list[Any]]] = []
    try:
        top.extend(islice(rows, _ROWS_ABOVE_HEADER))
    except formats.BadQuoting as fault:
        return top, fault
    return top, None


def _raising(fault: UserError | None) -> formats.Rows:
    if fault:
        raise fault
    yield from ()
