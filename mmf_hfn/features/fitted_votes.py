"""A closed-form fit on disk: its voters' weights, and each fitted row's votes when it was held out."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from mmf_hfn.corpora import SPLITS, Corpus, Post, Split
from mmf_hfn.features.inputs import Batch, Column, Input
from mmf_hfn.utils.files import atomic

FORMAT_VERSION = 1
_OF_ROWS = ("rows", "held_out_votes", "has_images")


def training_posts(corpus: Corpus) -> list[Post]:
    return [post for post in corpus.posts("train") if post.label is not None and (post.text or post.images)]


class FittedVotes(Input):
    """Gives `held_out_votes` (B, V, C) and `has_images` (B,) for the `splits` that are its own rows.

    `rows` are places among `training_posts`. With no validation split of its own, a corpus is scored on them too.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        with safe_open(file, "pt") as stored:
            self.about = json.loads(stored.metadata()["about"])
            self._of_rows = {name: stored.get_tensor(name) for name in _OF_ROWS}
        self.rows = self._of_rows.pop("rows").tolist()
        self.splits, self.class_shares = self.about["splits"], self.about["class_shares"]

    @staticmethod
    def save(file: Path, tensors: Mapping[str, Tensor], about: Mapping[str, Any]) -> None:
        with atomic(file) as draft:
            described = {"about": json.dumps({"format_version": FORMAT_VERSION, **about})}
            save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, draft, described)

    def weights(self) -> dict[str, Tensor]:
        with safe_open(self._file, "pt") as stored:
            return {name: stored.get_tensor(name) for name in stored.keys() if name not in _OF_ROWS}  # noqa: SIM118

    def rows_of(self, corpus: Corpus) -> Corpus:
        return _FittedRows(corpus, self.rows, self.splits)

    def column(self, split: Split) -> Column:
        column = _VotesColumn(self._of_rows)
        column.problems = self.about["masked_images"]
        return column

    def encode(self, posts: Sequence[Post]) -> Batch:
        raise NotImplementedError("Only the rows that were fitted have held-out votes.")


@dataclass
class _VotesColumn(Column):
    fields: dict[str, Tensor]

    def gather(self, posts: Tensor) -> Batch:
        return {name: values[posts] for name, values in self.fields.items()}


class _FittedRows:
    def __init__(self, corpus: Corpus, rows: list[int], own_splits: list[str]) -> None:
        self._corpus, self._rows, self._own_splits = corpus, rows, own_splits
        self.classes = corpus.classes
        self.splits = {*getattr(corpus, "splits", SPLITS), *own_splits}

    def posts(self, split: str) -> Iterator[Post]:
        if split not in self._own_splits:
            return self._corpus.posts(split)
        return map(training_posts(self._corpus).__getitem__, self._rows)
