"""Anything that a caller can pass, as a table or as posts. Its type decides, and an unknown type is refused."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mmf_hfn.corpora.post import IMAGE_SUFFIXES, Post
from mmf_hfn.corpora.tables import records
from mmf_hfn.corpora.tables.cells import as_text, is_missing, name_key
from mmf_hfn.corpora.tables.image_cells import as_images
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.corpora.tables.table import SUFFIXES, Table
from mmf_hfn.errors import UserError

_OTHER_TABLES = (
    ".gz",
    ".bz2",
    ".xz",
    ".zst",
    ".zip",
    ".feather",
    ".arrow",
    ".orc",
    ".pkl",
    ".h5",
    ".sqlite",
    ".numbers",
)
_KINDS = "a text, a list of texts, records or Posts, a dict of columns, a DataFrame, or a table's Path"
_AS_RECORDS = 'To give each text its photos, pass records such as [{"text": ..., "images": ...}], or Posts.'

Source = Table | Post | Iterable[Post]


def read_source(source: Any, layout: Layout) -> tuple[Source, bool]:
    """The table or the posts, and whether the caller gave one post rather than a collection."""
    if (isinstance(source, str) and not _names_a_table(source)) or is_missing(source):
        return single_post(source), True
    if isinstance(source, Post):
        return _checked(source), True
    if (record := _as_record(source, layout)) is not None:
        return Table(records.of_mappings(lambda: [(1, record)]), _optional_photos(layout, [record]), "the record"), True
    if (table := _as_table(source, layout)) is not None:
        return table, False
    items, first = _peeked(source)
    if _is_record(first):
        return _of_records(items, layout), False
    if (
        isinstance(source, tuple)
        and isinstance(source[-1:] and source[-1], str)
        and source[-1].lower().endswith(IMAGE_SUFFIXES)
    ):
        raise UserError("This looks like a text and its photo. Pass them as two arguments: text, images=[...].")
    posts = (_as_post(item, number) for number, item in enumerate(items, 1))
    return list(posts) if isinstance(source, Sized) else posts, False


def read_table(source: Any, layout: Layout) -> Table:
    """For training, where a string can only be a file's name."""
    table = _as_table(source, layout)
    if table is None:
        items, first = _peeked(source)
        if not _is_record(first):
            raise UserError("Training needs a table: a file, a DataFrame, a dict of columns or a list of records.")
        return _of_records(items, layout)
    return table


def _names_a_table(text: str) -> bool:
    """A string that could be a file or a post is read as a table only if it is one. Else it is refused, not guessed."""
    name = text.strip().lower()
    exists = len(text) < 4096 and os.path.isfile(os.path.expanduser(text))
    if exists and name.endswith(SUFFIXES):
        return True
    if exists or name.endswith((*SUFFIXES, *_OTHER_TABLES)):
        fault = "is a file, but not a table that can be read" if exists else "ends like a table's name, and is no file"
        raise UserError(f"{text[-120:]!r} {fault}. If it is a post, pass it as text=...")
    return False


def single_post(text: Any, images: Any = None, target: Any = None, folder: Path = Path()) -> Post:
    for name, value in (("text", text), ("target", target)):
        if not (isinstance(value, str) or is_missing(value)):
            raise UserError(f"{name}= takes one string, not a {type(value).__name__}.")
    return _checked(Post("1", as_text(text), images, target=as_text(target)), folder)


def _checked(post: Post, folder: Path = Path()) -> Post:
    if not (isinstance(post.text, str) and isinstance(post.target, str)):
        raise UserError(f"The text and the target of post {post.id} must be strings.")
    try:
        return replace(post, images=as_images(post.images, folder, f"the photo of post {post.id}"))
    except ValueError as error:
        raise UserError(f"Post {post.id}: {error}.") from None


def _as_post(item: Any, number: int) -> Post:
    if isinstance(item, str) or is_missing(item):
        return Post(f"{number}", as_text(item))
    if isinstance(item, Post):
        return _checked(item)
    advice = f" {_AS_RECORDS}" if isinstance(item, Sequence | np.ndarray) and not isinstance(item, bytes) else ""
    raise UserError(f"Item {number} of the list is a {type(item).__name__}, not a text.{advice}")


def _as_table(source: Any, layout: Layout) -> Table | None:
    if isinstance(source, str | os.PathLike):
        return Table(source, layout)
    if hasattr(source, "itertuples"):
        columns = records.of_columns(list(source.columns), lambda place: source.iloc[:, place].tolist())
        return Table(columns, layout, "the DataFrame")
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):  # pyarrow, Polars and their kin
        import pyarrow

        return Table(records.of_arrow(pyarrow.table(source)), layout, "the DataFrame")
    if isinstance(source, Mapping):
        values = list(source.values())
        if not all(map(_is_column, values)) or len(set(map(len, values))) > 1:
            raise UserError("A dict of columns must hold lists of one length. For texts by id, pass list(d.values()).")
        return Table(records.of_columns(list(source), values.__getitem__), layout, "the dict")
    return None


def _is_column(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _is_record(item: Any) -> bool:
    return isinstance(item, Mapping) or hasattr(item, "_asdict")


def _as_record(source: Any, layout: Layout) -> Mapping[Any, Any] | None:
    """A mapping, a named tuple or a row of a DataFrame, if its texts are single values."""
    texts = set(map(name_key, layout.columns["text"]))
    if hasattr(source, "iloc") and source.ndim == 1:
        if not len(source) or name_key(source.name) in texts or not all(isinstance(key, str) for key in source.index):
            return None  # a column of texts
        if texts.isdisjoint(map(name_key, source.index)):
            raise UserError(
                f"This Series could be a row with no '{layout.columns['text'][0]}', or a column of texts. "
                "For a row, name its text with columns={'text': ...}. For texts, pass series.tolist()."
            )
        return source.to_dict()
    if not _is_record(source):
        return None
    record = source if isinstance(source, Mapping) else source._asdict()
    cells = [value for name, value in record.items() if name_key(name) in texts] or record.values()
    return None if any(map(_is_column, cells)) else record


def _peeked(source: Any) -> tuple[Iterable[Any], Any]:
    """The items of an ordered collection, and the first of them."""
    refused = bytes | bytearray | memoryview | Set | io.IOBase
    if isinstance(source, refused) or not isinstance(source, Iterable) or getattr(source, "ndim", 1) != 1:
        raise UserError(f"Expected {_KINDS}, not a {type(source).__name__}. A photo goes in images=[...].")
    items: Iterator[Any] = iter(source)
    for first in items:
        return chain([first], items), first
    return (), None


def _of_records(items: Iterable[Any], layout: Layout) -> Table:
    mappings = []
    for number, item in enumerate(items, 1):
        if not _is_record(item):
            raise UserError(f"Item {number} of the list is a {type(item).__name__}, where the first is a record.")
        mappings.append(item if isinstance(item, Mapping) else item._asdict())
    return Table(records.of_mappings(lambda: enumerate(mappings, 1)), _optional_photos(layout, mappings), "the records")


def _optional_photos(layout: Layout, mappings: Sequence[Mapping[Any, Any]]) -> Layout:
    """Records that hold nothing but texts have no photos and no id, which cannot be a misspelling."""
    texts = set(map(name_key, (*layout.columns["text"], *layout.columns.get("target", ()))))
    only_texts = layout.trained_on and all(name_key(key) in texts for record in mappings for key in record)
    return layout.without("images", "id") if only_texts else layout
