"""A text's words, pairs of words and runs of characters, hashed into buckets."""

from collections.abc import Sequence

import numpy as np

from mmf_hfn.features.words.scanner import Array, scan
from mmf_hfn.utils.compiling import compiled

_SHORTEST_RUN, _LONGEST_RUN = 3, 5
_PRIME, _EDGE = np.uint64(0x100000001B3), np.uint64(32)


def hashed_ngrams(texts: Sequence[str], buckets: int, characters: bool) -> tuple[Array, Array, Array]:
    """Each text's buckets, each once; the offset at which each text's start; and that at which each token's end.

    `buckets` is a power of two. A pair belongs to its second token.
    """
    found = scan(texts)
    return _buckets(found.hashes, found.offsets, found.letters, found.bounds, buckets, characters)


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
) -> tuple[Array, Array, Array]:
    ids = np.empty(2 * len(hashes) + 3 * len(letters) * characters + 1, np.int32)
    token_ends = np.empty(len(hashes), np.int64)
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
            token_ends[token] = count
        ends[text + 1] = count
    return ids[:count].copy(), ends, token_ends
