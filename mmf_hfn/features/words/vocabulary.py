"""The words that a model knows."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.summary import NO_KNOWN_WORD
from mmf_hfn.errors import UserError
from mmf_hfn.features.words.scanner import VERSION, Array, hashes_of, scan
from mmf_hfn.utils.compiling import compiled
from mmf_hfn.utils.files import atomic, digest

_SLOTS = 2**16


class Vocabulary:
    """Words and their counts, the most frequent first. A word's id is its place."""

    def __init__(
        self, words: Sequence[str], counts: Sequence[int], version: int = VERSION, is_hashed: bool = False
    ) -> None:
        self.version, self.is_hashed = version, is_hashed
        self.words = list(words)
        self.counts = list(counts)

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def hashed(cls) -> Self:
        """For a model with no corpus to count: each word takes the slot that its hash falls in."""
        return cls([f"<slot {slot}>" for slot in range(_SLOTS)], [1] * _SLOTS, is_hashed=True)

    def knows(self, word: str) -> bool:
        return self.is_hashed or word in self.ids

    @classmethod
    def count(cls, blocks: Iterable[Sequence[str]], min_count: int, max_words: int) -> Self:
        """Rare words are only ever held as hashes, which keeps a large corpus small in memory."""
        hashes, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
        spellings: dict[int, str] = {}
        for texts in blocks:
            scanned = scan(texts)
            found, first, more = np.unique(scanned.hashes, return_index=True, return_counts=True)
            places = np.searchsorted(hashes, found)
            new = np.append(hashes, np.uint64(0))[places] != found
            hashes, counts = np.insert(hashes, places[new], found[new]), np.insert(counts, places[new], 0)
            places += np.cumsum(new) - new
            crossing = (counts[places] < min_count) & (counts[places] + more >= min_count)
            spellings.update(zip(found[crossing].tolist(), map(scanned.spelling, first[crossing]), strict=True))
            counts[places] += more
        if not len(hashes):
            raise UserError("The training texts are empty, and the CBOW models need words. For photos alone, use hfn.")
        kept = np.argsort(-counts, kind="stable")[: min(max_words, len(spellings))]
        return cls([spellings[key] for key in hashes[kept].tolist()], counts[kept].tolist())

    def encode(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """The ids of the known words, text after text, and the offset at which each text starts."""
        scanned = scan(texts, self.version)
        if self.is_hashed:
            return (scanned.hashes % np.uint64(len(self))).astype(np.int32), scanned.offsets
        return _look_up(scanned.hashes, scanned.offsets, *self._table)

    def left_out(self, posts: Sequence[Post], ids: Array, offsets: Array) -> dict[str, int]:
        known = np.diff(np.append(0, self.is_word[ids].cumsum())[offsets])
        return {NO_KNOWN_WORD: sum(bool(posts[place].text) for place in np.flatnonzero(known == 0).tolist())}

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    @cached_property
    def is_word(self) -> Array:
        """False for the ids of bare punctuation, which every language shares."""
        return np.array([len(set(word)) > 1 or unicodedata.category(word[0])[0] != "P" for word in self.words])

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        return _hash_table(hashes_of(self.words), 1 << (2 * len(self)).bit_length())

    @cached_property
    def digest(self) -> str:
        return digest(self.version, self.words)

    def save(self, file: Path) -> None:
        with atomic(file) as draft:
            content = {
                "tokenizer_version": self.version,
                "words": self.words,
                "counts": self.counts,
                "hashed": self.is_hashed,
            }
            draft.write_text(json.dumps(content, ensure_ascii=False), "utf-8")

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            content = json.loads(file.read_text("utf-8"))
        except ValueError:
            raise UserError(f"{file} is damaged: it is cut short or altered. Copy it again.") from None
        return cls(content["words"], content["counts"], content["tokenizer_version"], content.get("hashed", False))


@compiled(inline="always")
def _slot(key: np.uint64, keys: Array, ids: Array) -> np.int64:
    """Where `key` is, or the empty slot where it would be."""
    slot = np.int64(key >> np.uint64(20)) & (len(keys) - 1)
    while ids[slot] >= 0 and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@compiled()
def _hash_table(hashes: Array, slots: int) -> tuple[Array, Array]:
    keys, ids = np.zeros(slots, np.uint64), np.full(slots, -1, np.int32)
    for word, key in enumerate(hashes):
        slot = _slot(key, keys, ids)
        keys[slot], ids[slot] = key, word
    return keys, ids


@compiled()
def _look_up(hashes: Array, offsets: Array, keys: Array, ids: Array) -> tuple[Array, Array]:
    found, found_offsets, count = np.empty(len(hashes), np.int32), np.zeros_like(offsets), 0
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            found[count] = ids[_slot(hashes[token], keys, ids)]
            count += found[count] >= 0
        found_offsets[text + 1] = count
    return found[:count], found_offsets
