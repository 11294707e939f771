"""What a caller hands to a model, as the posts that this model can read."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.post import Link
from mmf_hfn.corpora.sources import Source, read_source, single_post
from mmf_hfn.corpora.summary import Summary
from mmf_hfn.corpora.tables.labels import Classes
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.corpora.tables.table import Table
from mmf_hfn.errors import UserError
from mmf_hfn.features.photos import MASKED
from mmf_hfn.inference.runtime import Runtime, Scored
from mmf_hfn.utils.progress import progress_bar

_ENOUGH_FOR_MOST, _ENOUGH_FOR_ALL = 20, 3
_CHARACTERS_PER_BATCH = 2_000_000


@dataclass
class Request:
    """`summary` grows as the posts are predicted. `table` is what they came from, if it was one."""

    runtime: Runtime
    posts: Iterable[Post]
    count: int | None
    summary: Summary
    single: bool = False
    table: Table | None = None
    _photos: int = 0
    _masked_example: str | None = None

    def batches(self) -> Iterator[list[Post]]:
        """Each one's result must be passed to `record`."""
        rows = 0
        for posts in _chunks(self.posts, self.runtime.posts_per_batch):
            if not self.runtime.reads_images and (unread := sum(len(post.images) for post in posts)):
                self.summary.counts["photos not read, as the model was trained on none"] += unread
                posts = [replace(post, images=()) for post in posts]
            rows += len(posts)
            yield posts
        self.summary.rows = self.count or rows

    def record(self, posts: Sequence[Post], scored: Scored) -> None:
        self.summary.counts.update(scored.counts)
        if self.runtime.data.reads_target:
            self.summary.counts["rows with no target"] += sum(not post.target for post in posts)
        self._photos += scored.photos
        self._masked_example = self._masked_example or next(map(": ".join, scored.masked.items()), None)

    def check_photos(self) -> None:
        """After the last batch."""
        check_photos(self.summary.counts[MASKED], self._photos, "missing or broken", self._masked_example)


def _chunks(posts: Iterable[Post], most: int) -> Iterator[list[Post]]:
    chunk: list[Post] = []
    characters = 0
    for post in posts:
        chunk.append(post)
        characters += len(post.text)
        if len(chunk) == most or characters >= _CHARACTERS_PER_BATCH:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def read_request(
    runtime: Runtime,
    source: Any,
    images: Any,
    *,
    text: str | None = None,
    target: str | None = None,
    columns: Mapping[str, Any] | None = None,
    no_header: bool | None = None,
    separator: str | None = None,
    image_folder: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    labelled: bool = False,
) -> Request:
    if source is not None and text is not None:
        raise UserError("Give a table or a text, not both. A table's columns are named with columns={'text': ...}.")
    options = {"separator": separator, "image_folder": image_folder, "sheet": sheet, "encoding": encoding}
    layout = _layout(runtime, columns or {}, labelled, no_header=no_header, **options)
    found: Source
    if images is not None or target is not None or text is not None:
        if not isinstance(source, str | None):
            raise UserError("images= and target= go with one text. For a table, use columns={'images': ...}.")
        folder = Path(image_folder or "").expanduser()
        found, single = single_post(text if source is None else source, images, target, folder), True
    else:
        found, single = read_source(source, layout)

    if isinstance(found, Table):
        _check_targets(runtime, "target" in found.places)
        return _of_table(runtime, found, single)
    posts = [found] if isinstance(found, Post) else list(found) if runtime.data.reads_target else found
    if isinstance(posts, list) and posts:
        _check_targets(runtime, any(post.target for post in posts))
    return Request(runtime, posts, len(posts) if isinstance(posts, Sized) else None, Summary("the posts"), single)


def check_photos(unusable: int, total: int, fault: str, example: object) -> None:
    """A few bad photos are masked. Most being bad means a wrong folder or format, and answers from the texts alone."""
    if (total >= _ENOUGH_FOR_MOST and unusable > total / 2) or unusable == total >= _ENOUGH_FOR_ALL:
        raise UserError(
            f"{unusable:,} of the table's {total:,} images are {fault}, such as {example}. "
            "Put them right, name their --image-folder, or pass --no-images."
        )


def _layout(runtime: Runtime, given: Mapping[str, Any], labelled: bool, **options: Any) -> Layout:
    usual = {
        "text": "text",
        "images": "images",
        "label": "label",
        "target": "target" if runtime.data.reads_target else None,
    }
    trained_on = runtime.data.layout or Layout.of(usual)
    reads_images = runtime.reads_images
    if given.get("images") and not reads_images:
        raise UserError("This model was trained without images, so it cannot use them.")
    unused = {"images": not reads_images, "label": not labelled}
    return trained_on.for_prediction(given, **options).without(*(role for role in unused if unused[role]))


def _check_targets(runtime: Runtime, given: bool) -> None:
    if runtime.data.reads_target and not given:
        raise UserError("This model reads a text with its target. Name the column with --target, or pass target=...")
    if runtime.data.reads_target is False and given:
        raise UserError("This model was trained without targets, so it cannot use them.")


def _of_table(runtime: Runtime, table: Table, single: bool) -> Request:
    """A first pass finds a bad row, or a wrong folder of images, before any long work."""
    images = absent = 0
    classes = Classes(runtime.data.classes)
    example = None
    for post in progress_bar("Checking", None, " rows", iterable=table.posts(classes), leave=False):
        for image in post.images:
            images += 1
            if isinstance(image, Link) or (isinstance(image, Path) and not os.path.isfile(image)):
                absent, example = absent + 1, example or image
    check_photos(
        absent, images, "missing, or URLs, which are never fetched" if isinstance(example, Link) else "missing", example
    )
    summary = table.summary()
    return Request(runtime, table.posts(classes), summary.rows, summary, single, table)
