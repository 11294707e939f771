"""One fold of a cross-validation over all of a corpus's labelled posts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mmf_hfn.corpora.post import SPLITS, Corpus, Post
from mmf_hfn.corpora.tables.holding_out import duplicate_groups
from mmf_hfn.errors import UserError

MAX_FOLDS = 100
_VALIDATION_PARTS = 10


class Fold:
    """The corpus's own splits are pooled. Fold `fold`, from 1, is the test split, and a tenth of the rest validates.

    Folds are stratified by label, and posts that share a text or a photo stay together.
    """

    splits = SPLITS

    def __init__(self, corpus: Corpus, folds: int, fold: int, seed: int) -> None:
        if type(folds) is not int or not (2 <= folds <= MAX_FOLDS and 1 <= fold <= folds):
            raise UserError(f"cross_validation needs 2 to {MAX_FOLDS} folds, and a fold from 1 to that number.")
        self._corpus, self.classes, posts = corpus, corpus.classes, _pooled(corpus)
        groups = duplicate_groups([replace(post, text=post.full_text) for post in posts]).tolist()
        labels = {group: post.label for group, post in zip(groups, posts, strict=True) if post.label is not None}
        if len(labels) < 2 * folds:
            raise UserError(f"{len(labels)} labelled posts share no text and no photo, too few for {folds} folds.")
        dealt = sorted(np.random.default_rng(seed).permutation(list(labels)).tolist(), key=labels.__getitem__)
        split_of = dict.fromkeys(dealt[fold - 1 :: folds], "test")
        split_of |= dict.fromkeys([group for group in dealt if group not in split_of][::_VALIDATION_PARTS], "val")
        self._posts: dict[str, list[Post]] = {split: [] for split in SPLITS}
        for group, post in zip(groups, posts, strict=True):
            self._posts[split_of.get(group, "train")].append(post)

    def __getattr__(self, name: str) -> Any:
        """What a table says of itself, such as its layout."""
        return getattr(vars(self).get("_corpus"), name)

    def posts(self, split: str) -> Iterator[Post]:
        return iter(self._posts[split])


def _pooled(corpus: Corpus) -> list[Post]:
    """Where the splits number their posts apart, each id gains its split's name."""
    named = [(split, post) for split in getattr(corpus, "splits", SPLITS) for post in corpus.posts(split)]
    is_unique = len({post.id for _, post in named}) == len(named)
    return [post if is_unique else replace(post, id=f"{split}-{post.id}") for split, post in named]
