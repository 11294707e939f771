"""A post's hashed n-grams, as a model's input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.inputs import Batch, Column, Input
from mmf_hfn.features.word_spans import Effects
from mmf_hfn.features.words.hashing import hashed_ngrams
from mmf_hfn.features.words.scanner import token_spans
from mmf_hfn.nn.cbow.windows import Words


@dataclass
class NGrams(Input):
    """Gives `ngrams`, a `Words` that holds each of a post's buckets once. `buckets` is a power of two."""

    buckets: int
    characters: bool

    def column(self, split: Split) -> Column:
        return _NGramColumn(self, [Post("", post.text) for post in split])

    def encode(self, posts: Sequence[Post]) -> Batch:
        ids, offsets, _ = hashed_ngrams([post.text for post in posts], self.buckets, self.characters)
        return {"ngrams": Words(torch.from_numpy(ids), torch.from_numpy(offsets))}

    def effects(self, post: Post, of_buckets: Callable[[Tensor], Tensor]) -> Effects:
        """What each token's n-grams add, given what each of the post's buckets does."""
        ids, _, ends = hashed_ngrams([post.text], self.buckets, self.characters)
        totals = np.append(0, of_buckets(torch.from_numpy(ids).long()).double().cpu().numpy().cumsum())
        return [*zip(token_spans(post.text), np.diff(totals[np.append(0, ends)]).tolist(), strict=True)]

    def adopt(self, batch: Batch) -> Batch:
        return {} if "ngrams" in batch else super().adopt(batch)


class _NGramColumn(Column):
    def __init__(self, source: NGrams, posts: list[Post]) -> None:
        self._source, self._posts = source, posts

    def gather(self, posts: Tensor) -> Batch:
        return self._source.encode([self._posts[place] for place in posts.tolist()])
