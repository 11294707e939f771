"""A table of any format, read a row at a time through its wanted columns."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mmf_hfn.corpora.post import Post
from mmf_hfn.corpora.reading import malformed
from mmf_hfn.corpora.summary import Summary
from mmf_hfn.corpora.tables import delimited, records, workbook
from mmf_hfn.corpora.tables.cells import SPREADSHEET_ERRORS, Unreadable, as_name, as_text, name_key
from mmf_hfn.corpora.tables.grid import Grid
from mmf_hfn.corpora.tables.image_cells import as_images
from mmf_hfn.corpora.tables.labels import Classes, label_type
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.corpora.tables.records import Records
from mmf_hfn.errors import UserError

_TEXT_SUFFIXES = (*delimited.SUFFIXES, *records.JSON_SUFFIXES)
SUFFIXES = (*_TEXT_SUFFIXES, *(f"{suffix}.gz" for suffix in _TEXT_SUFFIXES), ".parquet", ".pq", *workbook.SUFFIXES)
FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet, xlsx, xls or ods"
_NOT_A_TEXT = SPREADSHEET_ERRORS | {"#N/A"}


class Row(NamedTuple):
    place: int
    id: str
    text: str
    images: tuple[Any, ...]
    label: str
    target: str


class Table:
    """A file, or records in memory, whose image paths then start from the working folder.

    `places` has each role's columns, from 0, and `layout` has them by name where they have one of their own.
    """

    def __init__(self, source: str | os.PathLike[str] | Records, layout: Layout, name: str = "the table") -> None:
        file = None if isinstance(source, Records) else Path(source).expanduser()
        self.file, self.name = file, f"{file or name}"
        self._source = source if isinstance(source, Records) else _opened(Path(self.name), layout)
        self.column_names = [*map(as_name, self._source.names)]
        self.places = {role: [self._place(role, n, layout) for n in names] for role, names in layout.columns.items()}
        columns = {
            role: tuple(map(self._remembered, names, self.places[role])) for role, names in layout.columns.items()
        }
        self.layout = layout if layout.no_header else replace(layout, columns=columns)
        if "id" not in self.places and not layout.no_header and "id" in (keys := [*map(name_key, self.column_names)]):
            self.places["id"] = [keys.index("id")]
        home = file.absolute().parent if file else Path.cwd()
        self.image_folder = layout.photos_from(home) if "images" in self.places else home
        self.label_type = "text"
        """Known after a whole pass."""
        self._rows, self._counts = 0, Counter[str]()

    def __iter__(self) -> Iterator[Row]:
        roles = [role for role, places in self.places.items() for _ in places]
        texts, images = roles.count("text"), roles.count("images")
        target, label, id_ = (roles.index(role) if role in roles else 0 for role in ("target", "label", "id"))
        self._counts, types, count = Counter(), set(), 0
        rows = self._source.rows([place for places in self.places.values() for place in places])
        for count, (place, cells) in enumerate(rows, 1):
            try:
                text = self._text(cells[0]) if texts == 1 else "\n".join(filter(None, map(self._text, cells[:texts])))
                photos: tuple[Any, ...] = ()
                for cell in cells[texts : texts + images]:
                    if cell is not None and (type(cell) is not str or cell):
                        photos += as_images(cell, self.image_folder, f"the photo in row {place} of {self.name}")
                if given := label and as_text(cells[label]):
                    types.add(type(cells[label]))
                own_id = as_text(cells[id_]) if id_ else f"{count}"
                yield Row(place, own_id, text, photos, given or "", self._text(cells[target]) if target else "")
            except ValueError as error:
                raise self.malformed(place, str(error)) from None
        self._rows = count
        self.label_type = label_type(types) if isinstance(self._source, Records) else "text"

    def posts(self, classes: Classes, rows: list[Row] | None = None) -> Iterator[Post]:
        for row in self if rows is None else rows:
            try:
                yield Post(row.id, row.text, row.images, classes.number(row.label), None, row.target)
            except ValueError as error:
                raise self.malformed(row.place, str(error)) from None

    def column(self, place: int) -> list[Any]:
        return [cell for _, (cell,) in self._source.rows([place])]

    def cells(self, places: Sequence[int]) -> Iterator[list[Any]]:
        """Each row's cells in these columns, as they were saved."""
        wanted, source = [self.places["text"][0], *places], self._source  # the text decides which rows are skipped
        for place, (_, *cells) in (
            source.rows(wanted, as_saved=True) if isinstance(source, Grid) else source.rows(wanted)
        ):
            if unreadable := next((cell for cell in cells if isinstance(cell, Unreadable)), None):
                raise self.malformed(place, unreadable.cause)
            yield cells

    @property
    def arrow_types(self) -> Sequence[Any] | None:
        return self._source.arrow_types if isinstance(self._source, Records) else None

    def place_of(self, role: str, name: str) -> int:
        return self._place(role, name, self.layout)

    def summary(self) -> Summary:
        """Of the latest whole pass."""
        names = self.column_names
        columns = {r: [names[p][:40] or f"column {p + 1}" for p in places] for r, places in self.places.items()}
        how = ["no header"] * self.layout.no_header + [f"photos in {self.image_folder}"] * ("images" in columns)
        counts = self._counts.copy()
        if isinstance(self._source, Grid):
            how, counts = [self._source.how, *how], self._source.counts + counts
        return Summary(self.name, self._rows, columns, how, counts)

    def malformed(self, place: int, cause: str) -> UserError:
        return malformed(self.name, place, cause, self._source.unit)

    def _text(self, cell: Any) -> str:
        text = as_text(cell)
        if text[:1] == "#" and text in _NOT_A_TEXT:
            self._counts["spreadsheet errors, read as empty"] += 1
            return ""
        return text

    def _place(self, role: str, name: str, layout: Layout) -> int:
        names = self.column_names
        matches = [] if layout.no_header else [p for p, other in enumerate(names) if name_key(other) == name_key(name)]
        matches = [place for place in matches if names[place] == name] or matches
        if len(matches) > 1:
            positions = " or ".join(f"{place + 1}" for place in matches)
            raise UserError(
                f"{self.name} has {len(matches)} columns called '{name}'. Choose one by its position, {positions}."
            )
        if matches or (name.isdecimal() and 1 <= int(name) <= len(names)):
            return matches[0] if matches else int(name) - 1
        if layout.no_header:
            raise UserError(
                f"{self.name} has no {role} column '{name}'. With no header, its columns are 1 to {len(names)}. "
                "If there are more, name the --separator."
            )
        real = ", ".join(other[:40] for other in names[:50] if other)
        raise UserError(f"{self.name} has no {role} column '{name}'. Its columns are: {real}. {self._advice(role)}")

    def _advice(self, role: str) -> str:
        if self._source.nested:
            return "Its records are nested: export a flat table instead, such as a CSV or Label Studio's JSON-MIN."
        advice = f"Name one with --{role}" + ", or pass --no-images" * (role == "images")
        is_text = isinstance(self._source, Grid) and self._source.unit == "line"
        return f"{advice}." + " If those are not its columns, see --separator and --no-header." * is_text

    def _remembered(self, given: str, place: int) -> str:
        name = self.column_names[place]
        return name if given.isdecimal() and name and self.column_names.count(name) == 1 else given


def _opened(file: Path, layout: Layout) -> Records | Grid:
    name = file.name.lower()
    if not file.is_file():
        raise UserError(f"{file} is a folder, not a table." if file.is_dir() else f"The table {file} is missing.")
    if name.endswith((".parquet", ".pq")):
        return records.of_parquet(file)
    if name.removesuffix(".gz").endswith(records.JSON_SUFFIXES):
        return records.of_json(file, layout.encoding)
    if not (name.endswith(SUFFIXES) or layout.separator):
        raise UserError(f"{file} is not a {FORMATS} file. Save it as one of those, or name its --separator.")
    return Grid(file, layout)
