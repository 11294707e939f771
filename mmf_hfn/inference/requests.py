"""What a caller hands to a model, as posts."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmf_hfn.blueprints import Blueprint
from mmf_hfn.corpora import Post
from mmf_hfn.corpora.tables.cells import Classes, as_images, as_text
from mmf_hfn.corpora.tables.corpus import posts_of
from mmf_hfn.corpora.tables.table import SUFFIXES, Columns, Table
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.progress import progress_bar

_ENOUGH_TO_JUDGE = 20


@dataclass(frozen=True)
class Request:
    posts: Iterable[Post]
    count: int | None
    single: bool = False


def read_request(
    blueprint: Blueprint,
    source: Any,
    images: Any,
    text: str | None = None,
    columns: Mapping[str, str | None] | None = None,
    encoding: str = "utf-8",
    labelled: bool = False,
) -> Request:
    if source is not None and text is not None:
        raise UserError("Give a table or a text, not both. A table's columns are named with columns={'text': ...}.")
    is_file = isinstance(source, os.PathLike) or (isinstance(source, str) and source.lower().endswith(SUFFIXES))
    if source is None or (isinstance(source, str) and not is_file):
        try:
            post = Post("1", as_text(text if source is None else source), as_images(images, Path()))
        except ValueError as error:
            raise UserError(f"{error}.") from None
        return Request([post], 1, single=True)
    if images is not None:
        raise UserError("images= goes with one text. For a table, use columns={'images': ...}.")
    if is_file or hasattr(source, "itertuples"):
        return _of_table(blueprint, Table(source, _columns(blueprint, columns or {}, labelled), encoding))
    posts = (item if isinstance(item, Post) else Post(str(n), as_text(item)) for n, item in enumerate(source, 1))
    return Request(posts, len(source) if hasattr(source, "__len__") else None)


def _columns(blueprint: Blueprint, given: Mapping[str, str | None], labelled: bool) -> Columns:
    reads_images = "images" in blueprint.inputs
    names: dict[str, Any] = dict(blueprint.table_columns or {"text": "text", "images": "images", "label": "label"})
    if given.get("images") and not (reads_images and "images" in names):
        raise UserError("This model was trained without images, so it cannot use them.")
    names |= {one_of("column role", role, ("text", "images", "label", "id")): name for role, name in given.items()}
    unused = {"images": not reads_images, "label": not labelled}
    return Columns(**{role: name for role, name in names.items() if not unused.get(role)})


def _of_table(blueprint: Blueprint, table: Table) -> Request:
    """A first pass finds a bad row, or a wrong folder of images, before any long work."""
    classes = Classes(blueprint.classes)
    count = images = absent = 0
    example = None
    for post in progress_bar("Checking", None, " rows", iterable=posts_of(table, table, classes), leave=False):
        count += 1
        for image in post.images:
            images += 1
            if isinstance(image, Path) and not os.path.isfile(image):
                absent, example = absent + 1, example or image
    if images >= _ENOUGH_TO_JUDGE and absent > images / 2:
        raise UserError(f"{absent:,} of the table's {images:,} images are missing, such as {example}.")
    return Request(posts_of(table, table, classes), count)
