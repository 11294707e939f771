"""Tables whose rows are records: JSON, Parquet, and those in memory. Every record is a row, even an empty one."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from mmf_hfn.corpora.reading import lines, malformed, numbered_lines
from mmf_hfn.corpora.tables.cells import name_key
from mmf_hfn.corpora.tables.delimited import Rows
from mmf_hfn.errors import UserError

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
MAX_JSON_ARRAY_CHARACTERS = 2**30
_ROWS_PER_READ, _PHOTO_ROWS_PER_READ = 4096, 64


@dataclass(frozen=True)
class Records:
    """`rows` takes the places in `names` of some columns, and gives each row's number and its cells in them."""

    names: Sequence[Any]
    rows: Callable[[Sequence[int]], Rows]
    unit: str = "row"
    nested: bool = False
    arrow_types: Sequence[Any] | None = None


def of_mappings(numbered: Callable[[], Iterable[tuple[int, Mapping[Any, Any]]]], unit: str = "row") -> Records:
    """A record may leave out a key that is empty, or spell it another way, so the names come from all of them."""
    shapes = {tuple(record): record for _, record in numbered()}
    distinct = any(len(set(map(name_key, keys))) < len(keys) for keys in shapes)
    spellings: dict[Any, list[Any]] = {}
    for key in dict.fromkeys(chain.from_iterable(shapes)):
        spellings.setdefault(key if distinct else name_key(key), []).append(key)
    columns = list(spellings.values())

    def rows(places: Sequence[int]) -> Rows:
        wanted = [columns[place] for place in places]
        keys = {shape: [next((key for key in keys if key in shape), keys[0]) for keys in wanted] for shape in shapes}
        return ((number, [*map(record.get, keys[tuple(record)])]) for number, record in numbered())

    nested = any(isinstance(value, Mapping) for record in shapes.values() for value in _with_first_items(record))
    return Records([keys[0] for keys in columns], rows, unit, nested)


def _with_first_items(record: Mapping[Any, Any]) -> Iterator[Any]:
    return (value[0] if isinstance(value, list) and value else value for value in record.values())


def of_columns(names: Sequence[Any], column: Callable[[int], Iterable[Any]]) -> Records:
    return Records(names, lambda places: enumerate(zip(*map(column, places), strict=True), 1))


def of_arrow(table: Any) -> Records:
    return Records(table.schema.names, lambda places: _of_batches(table.to_batches(_ROWS_PER_READ), places))


def _of_batches(batches: Iterable[Any], places: Sequence[int]) -> Rows:
    rows = (zip(*(batch.column(place).to_pylist() for place in places), strict=True) for batch in batches)
    return enumerate(chain.from_iterable(rows), 1)


def of_parquet(file: Path) -> Records:
    from pyarrow import ArrowException, parquet

    def damaged(error: Exception) -> UserError:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return UserError(f"{file} is not a readable Parquet file: {cause}. Copy or export it again.")

    def rows(places: Sequence[int]) -> Rows:
        photos = any("binary" in f"{schema.field(place).type}" for place in places)
        wanted = list(dict.fromkeys(schema.names[place] for place in places))
        if len(set(schema.names)) == len(schema.names):  # only then can columns be chosen by name
            places, columns = [wanted.index(schema.names[place]) for place in places], wanted
        else:
            columns = None
        try:
            size = _PHOTO_ROWS_PER_READ if photos else _ROWS_PER_READ
            yield from _of_batches(source.iter_batches(size, columns=columns), places)
        except (ArrowException, OSError, UnicodeError) as error:
            raise damaged(error) from None

    try:
        source = parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**20, page_checksum_verification=True)
        schema = source.schema_arrow
    except (ArrowException, OSError, UnicodeError) as error:
        raise damaged(error) from None
    return Records(schema.names, rows, arrow_types=schema.types)


def of_json(file: Path, encoding: str) -> Records:
    """One object a line, or one array of objects."""
    opening = next(filter(None, map(str.strip, lines(file, encoding, MAX_JSON_ARRAY_CHARACTERS))), "")[:1]
    if not opening:
        raise UserError(f"{file} is empty.")
    if opening != "[":
        return of_mappings(lambda: _json_lines(file, encoding), "line")
    items = _json_array(file, encoding)
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise malformed(file, number, 'expected an object such as {"text": "..."}; export one for each row', "row")
    return of_mappings(lambda: enumerate(items, 1))


def _json_lines(file: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    expected = "expected one JSON object a line, or one array of objects"
    for number, line in numbered_lines(file, encoding):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise malformed(file, number, f"{expected} ({error})") from None
        if not isinstance(record, dict):
            raise malformed(file, number, expected)
        yield number, record


def _json_array(file: Path, encoding: str) -> list[Any]:
    parts, size = [], 0
    for line in lines(file, encoding, MAX_JSON_ARRAY_CHARACTERS):
        parts.append(line)
        if (size := size + len(line)) > MAX_JSON_ARRAY_CHARACTERS:
            raise UserError(f"{file} is a JSON array of more than 1 GiB. Save it as JSON Lines or Parquet.")
    try:
        return json.loads("".join(parts))
    except (ValueError, RecursionError) as error:
        cause = f"this is not a JSON array of objects ({getattr(error, 'msg', error)})"
        raise malformed(file, getattr(error, "lineno", 1), cause) from None
