"""Tables as a corpus to train on."""

from collections.abc import Iterable, Iterator
from typing import Any

from mmf_hfn.corpora.post import SPLITS, Post
from mmf_hfn.corpora.splitting import stratified_split
from mmf_hfn.corpora.tables.cells import MAX_CLASSES, Classes, label_key
from mmf_hfn.corpora.tables.table import Columns, Row, Table
from mmf_hfn.errors import UserError
from mmf_hfn.files import content_key
from mmf_hfn.progress import progress_bar

MAX_TRAINING_ROWS = 5_000_000
HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 5_000
_SPREADSHEET_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}

LAYOUT = """\
dataset_config.posts.table must name a CSV, TSV, JSON Lines, Parquet or xlsx file, and
dataset_config.posts.text, .label and (optionally) .images its columns."""


def posts_of(table: Table, rows: Iterable[Row], classes: Classes) -> Iterator[Post]:
    for row in rows:
        try:
            yield Post(row.id, row.text, row.images, classes.number(row.label))
        except ValueError as error:
            raise table.malformed(row.place, str(error)) from None


class TableCorpus:
    """With no `val` table, a tenth of `table` (at most 5,000 texts) is held out for `val` and again
    for `test`, unless that is given. With a `val` table and no `test`, `val` serves as both."""

    def __init__(
        self,
        table: str | None,
        text: Any,
        label: Any,
        images: Any = None,
        id: Any = None,
        val: str | None = None,
        test: str | None = None,
        encoding: str = "utf-8",
        split_seed: int = 0,
    ) -> None:
        if not table:
            raise UserError(f"The table is missing.\n{LAYOUT}")
        optional = (None if name is None else str(name) for name in (images, label, id))  # YAML reads 2024 as a number
        columns = Columns(str(text), *optional)
        self.table_columns = columns.named()
        files = {"train": table, "val": val, "test": test}
        tables = {split: Table(file, columns, encoding) for split, file in files.items() if file}
        rows = {split: _read(source, str(files[split])) for split, source in tables.items()}

        classes = Classes.found_in(row.label for row in rows["train"])
        if not 2 <= len(classes.names) <= MAX_CLASSES:
            some = ", ".join(name[:20] for name in classes.names[:5]) or "none"
            raise UserError(
                f"The column '{label}' of {table} has {len(classes.names):,} different labels ({some}), "
                f"and there must be 2 to {MAX_CLASSES}."
            )
        _refuse_stray_labels(tables["train"], rows["train"])
        self.classes = classes.names
        self._posts = {split: list(posts_of(tables[split], part, classes)) for split, part in rows.items()}
        if not val:
            self._posts |= _held_out(self._posts["train"], ["val"] if test else ["test", "val"], split_seed)
        self._posts.setdefault("test", self._posts["val"])

    def posts(self, split: str) -> Iterator[Post]:
        return iter(self._posts[split])


def _read(table: Table, name: str) -> list[Row]:
    rows = []
    for row in progress_bar(f"Reading {name}", None, " rows", iterable=table, leave=False):
        rows.append(row)
        if len(rows) > MAX_TRAINING_ROWS:
            raise table.malformed(row.place, f"training reads at most {MAX_TRAINING_ROWS:,} rows")
    return rows


def _refuse_stray_labels(table: Table, rows: list[Row]) -> None:
    """A row of totals or units, or a formula that failed, must not become a class."""
    real = {label_key(label) for label in {row.label for row in rows if row.text or row.images}}
    for row in rows:
        if row.label in _SPREADSHEET_ERRORS:
            raise table.malformed(row.place, f"its label is the spreadsheet error {row.label}")
        if row.label and not (row.text or row.images) and label_key(row.label) not in real:
            cause = f"it has no text or image, and no post has its label '{row.label[:40]}'; remove any totals or units"
            raise table.malformed(row.place, cause)


def _held_out(posts: list[Post], splits: list[str], seed: int) -> dict[str, list[Post]]:
    """Posts with the same text stay together, or the model would be scored on what it was shown."""
    numbers: dict[object, int] = {}
    groups = [numbers.setdefault(_what_makes_a_duplicate(post), len(numbers)) for post in posts]
    labels = {group: post.label for group, post in zip(groups, posts, strict=True) if post.label is not None}
    if len(labels) <= len(splits):
        raise UserError(f"There are only {len(labels)} different labelled posts, too few to hold any out.")
    share = min(HELD_OUT_SHARE, MAX_HELD_OUT / len(labels))
    masks = stratified_split(list(labels.values()), dict.fromkeys(splits, share), seed)
    split_of = {group: split for split in SPLITS for group, chosen in zip(labels, masks[split], strict=True) if chosen}
    return {
        split: [post for post, group in zip(posts, groups, strict=True) if split_of.get(group, "train") == split]
        for split in ("train", *splits)
    }


def _what_makes_a_duplicate(post: Post) -> object:
    return content_key(" ".join(post.text.casefold().split()).encode(errors="ignore")) if post.text else post.images
