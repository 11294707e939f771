"""Tables as a corpus to train on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora.post import Post
from mmf_hfn.corpora.summary import Summary
from mmf_hfn.corpora.tables.cells import as_text
from mmf_hfn.corpora.tables.holding_out import SPLIT_VERSION, held_out
from mmf_hfn.corpora.tables.labels import MAX_CLASSES, Classes, label_key
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.corpora.tables.learnt_rows import read_learnt_rows, row_digests
from mmf_hfn.corpora.tables.table import FORMATS, Row, Table
from mmf_hfn.errors import UserError
from mmf_hfn.utils.memory import garbage_collector_paused
from mmf_hfn.utils.progress import progress_bar

MAX_TRAINING_ROWS = 5_000_000

LAYOUT = f"""\
dataset_config.posts.table must name a {FORMATS} file, and
dataset_config.posts.text, .label and (optionally) .images its columns."""


class TableCorpus:
    """With no `val` table, a tenth of `table` (at most 5,000 rows) is held out for `val` and again for `test`,
    unless that is given. With a `val` table and no `test`, there is no test split. Without `hold_out`,
    the only splits are the tables that are given. `classes` are the labels, from the lowest to the highest.

    The other settings are described in `configs/datasets/posts.yaml`, and `options` are those of a `Layout`.
    """

    @garbage_collector_paused()
    def __init__(
        self,
        table: str | None,
        text: Any,
        label: Any,
        images: Any = None,
        id: Any = None,
        val: str | None = None,
        test: str | None = None,
        target: Any = None,
        classes: Sequence[Any] | None = None,
        known_classes: Mapping[str, Any] | None = None,
        learnt_rows: str | None = None,
        model_labelled: bool = False,
        hold_out: bool = True,
        split_seed: int = 0,
        split_version: int = SPLIT_VERSION,
        **options: Any,
    ) -> None:
        if not table or label is None:
            raise UserError(f"The table or its label column is not named.\n{LAYOUT}")
        layout = Layout.of({"text": text, "images": images, "target": target, "label": label, "id": id}, **options)
        files = {"train": table, "val": val, "test": test}
        tables = {split: Table(file, layout) for split, file in files.items() if file}
        training = tables["train"]
        if any(training.places["label"][0] in training.places.get(role, ()) for role in ("text", "images", "target")):
            raise UserError(f"The label column '{label}' is also an input, so the model would be shown its answers.")
        rows = {split: _read(source) for split, source in tables.items()}

        if known_classes:
            found = Classes(known_classes["names"])
            self.ordered, self.label_type = known_classes["ordered"], known_classes["label_type"]
        else:
            found = _classes(training, rows["train"])
            found = found.in_order([*map(as_text, classes)]) if classes else found
            self.ordered = len(found.names) > 2 and (bool(classes) or found.are_a_scale())
            self.label_type = training.label_type
        self.classes, self._earlier = found.names, read_learnt_rows(learnt_rows)
        self.layout = replace(training.layout, image_folder=layout.image_folder and str(training.image_folder))
        self.summaries = {split: source.summary() for split, source in tables.items()}
        self._posts = {split: list(tables[split].posts(found, part)) for split, part in rows.items()}
        for split, posts in self._posts.items():
            filled = [post for post in posts if post.text or post.images]
            self.summaries[split].counts["rows with no text and no photo, never scored"] = len(posts) - len(filled)
            self._posts[split] = filled if split != "train" and split_version > 1 else posts
            if len(self._earlier):
                self._posts[split] = self._not_yet_learnt(self._posts[split], self.summaries[split])
        if known_classes and len(present := {post.label for post in self._posts["train"]} - {None}) < 2:
            raise UserError(
                f"The new rows of {training.name} have {len(present)} of the model's classes, which leaves nothing to "
                "tell apart. Add rows of at least two. Rows that the model has already learnt from do not count."
            )
        if hold_out and not val:
            splits = ["val"] if test else ["test", "val"]
            self._posts |= held_out(self._posts["train"], splits, split_seed, split_version)
        self.splits = tuple(self._posts)

    def posts(self, split: str) -> Iterator[Post]:
        return iter(self._posts.get(split, ()))

    def learnt_rows(self) -> NDArray[np.uint64]:
        labelled = (post for post in self.posts("train") if post.label is not None)
        return np.union1d(self._earlier, row_digests(labelled, self.classes))

    def _not_yet_learnt(self, posts: list[Post], summary: Summary) -> list[Post]:
        is_new = ~np.isin(row_digests(posts, self.classes), self._earlier)
        summary.counts["rows that the model has already learnt from, skipped"] = int((~is_new).sum())
        return list(compress(posts, is_new))


def _read(table: Table) -> list[Row]:
    rows = []
    for row in progress_bar(f"Reading {table.name}", None, " rows", iterable=table, leave=False):
        rows.append(row)
        if len(rows) > MAX_TRAINING_ROWS:
            raise table.malformed(row.place, f"training reads at most {MAX_TRAINING_ROWS:,} rows")
    return rows


def _classes(table: Table, rows: list[Row]) -> Classes:
    """A list, a score, a row of totals or a formula that failed must not become a class."""
    classes = Classes.found_in(row.label for row in rows)
    if not any(row.text or row.images for row in rows):
        raise UserError(f"The texts of {table.name} are all empty. Check that --text names the right column.")
    causes = classes.why_not_a_class()
    real = {label_key(label) for label in {row.label for row in rows if row.text or row.images}}
    for name in classes.names:
        if label_key(name) not in real:
            causes[name] = (
                f"it has no text or image, and no post has its label '{name[:40]}'; remove any totals or units"
            )
    if faults := {label_key(name): cause for name, cause in causes.items()}:
        row = next(row for row in rows if label_key(row.label) in faults)
        raise table.malformed(row.place, faults[label_key(row.label)])

    labelled = sum(1 for row in rows if row.label)
    some = ", ".join(name[:20] for name in classes.names[:5]) or "none"
    [column] = table.layout.columns["label"]
    found = f"The column '{column}' of {table.name} has {len(classes.names):,} different labels ({some})"
    if len(classes.names) < 2:
        raise UserError(f"{found}, and there must be 2 to {MAX_CLASSES}.")
    if classes.look_like_scores(labelled):
        raise UserError(
            f"{found} in {labelled:,} rows, and these are not classes. "
            f"Round or group them into a few, at most {MAX_CLASSES}, or name another --label."
        )
    return classes
