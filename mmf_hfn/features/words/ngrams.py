"""A post's words, pairs of words and runs of characters, hashed into buckets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.inputs import Batch, Column, Input
from mmf_hfn.features.words.scanner import Array, scan
from mmf_hfn.nn.cbow.windows import Words
from mmf_hfn.utils.compiling import compiled

_SHORTEST_RUN, _LONGEST_RUN = 3, 5
_PRIME, _EDGE = np.uint64(0x100000001B3), np.uint64(32)


@dataclass
class NGrams(Input):
    """Gives `ngrams`, a `Words` that holds each of a post's buckets once. `buckets` is a power of two."""

    buckets: int
    characters: bool

    def column(self, split: Split) -> Column:
        return _NGramColumn(self, [Post("", post.text) for post in split])

    def encode(self, posts: Sequence[Post]) -> Batch:
        found = scan([post.text for post in posts])
        arrays = _buckets(found.hashes, found.offsets, found.letters, found.bounds, self.buckets, self.characters)
        return {"ngrams": Words(*map(torch.from_numpy, arrays))}

    def adopt(self, batch: Batch) -> Batch:
        return {} if "ngrams" in batch else super().adopt(batch)


class _NGramColumn(Column):
    def __init__(self, source: NGrams, posts: list[Post]) -> None:
        self._source, self._posts = source, posts

    def gather(self, posts: Tensor) -> Batch:
        return self._source.encode([self._posts[place] for place in posts.tolist()])


@compiled(inline="always")
def _add(key: np.uint64, ids: Array, count: int, last_seen: Array, text: int) -> int:
    bucket = np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(36)) & (len(last_seen) - 1)
    ids[count] = bucket
    is_new = last_seen[bucket] != text
    last_seen[bucket] = text
    return count + is_new


@compiled()
def _buckets(
    hashes: Array, offsets: Array, letters: Array, bounds: Array, size: int, characters: bool
) -> tuple[Array, Array]:
    ids = np.empty(2 * len(hashes) + 3 * len(letters) * characters + 1, np.int32)
    ends, last_seen, count = np.zeros_like(offsets), np.full(size, -1, np.int32), 0
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            count = _add(hashes[token], ids, count, last_seen, text)
            if token > offsets[text]:
                count = _add(hashes[token - 1] * _PRIME + hashes[token], ids, count, last_seen, text)
            first, end = bounds[token], bounds[token + 1]
            for start in range(first - 1, end - 1 if characters else -1):  # a word has an edge on each side
                key = np.uint64(0)
                for place in range(start, min(start + _LONGEST_RUN, end + 1)):
                    key = (key + (np.uint64(letters[place]) if first <= place < end else _EDGE)) * _PRIME
                    if place - start + 1 >= _SHORTEST_RUN:
                        count = _add(key, ids, count, last_seen, text)
        ends[text + 1] = count
    return ids[:count].copy(), ends
