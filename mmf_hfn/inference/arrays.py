"""An exported graph's inputs, made from posts' texts as `model.json` describes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.features.tokens import Framing, PlainTokenizer, tokenize, tokens_left_out

Arrays = dict[str, NDArray[Any]]


def padded(items: Sequence[Any], dtype: type = np.int64) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Items of different lengths -> (B, longest, ...), and its mask."""
    lengths = np.array([*map(len, items)])
    mask, rows = np.arange(max(1, lengths.max())) < lengths[:, None], np.concatenate(items)
    values = np.zeros((*mask.shape, *rows.shape[1:]), dtype)
    values[mask] = rows
    return values, mask


class TextInput:
    def arrays(self, posts: Sequence[Post]) -> Arrays:
        raise NotImplementedError

    def left_out(self, posts: Sequence[Post], arrays: Arrays) -> dict[str, int]:
        return {}


class Framed(TextInput):
    def __init__(self, folder: Path, name: str, **framing: Any) -> None:
        self._name, self.framing = name, Framing(PlainTokenizer(folder / Path(name).name), **framing)

    def arrays(self, posts: Sequence[Post]) -> Arrays:
        return dict(zip((f"{self._name}_ids", f"{self._name}_mask"), padded(self.framing.ids(posts)), strict=True))


class _Tokens(TextInput):
    def __init__(self, folder: Path, name: str, max_length: int, ids_of_no_word: list[int]) -> None:
        self._tokenizer, self._max_length, self._no_word = (
            PlainTokenizer(folder / Path(name).name),
            max_length,
            ids_of_no_word,
        )

    def arrays(self, posts: Sequence[Post]) -> Arrays:
        pairs, mask = padded(tokenize(self._tokenizer, posts, self._max_length))
        return {"input_ids": pairs[..., 0].copy(), "input_mask": mask, "segment_ids": pairs[..., 1].copy()}

    def left_out(self, posts: Sequence[Post], arrays: Arrays) -> dict[str, int]:
        return tokens_left_out(
            self._tokenizer, self._max_length, self._no_word, posts, arrays["input_ids"], arrays["input_mask"]
        )


@dataclass
class _NGrams(TextInput):
    folder: Path
    buckets: int
    characters: bool

    def arrays(self, posts: Sequence[Post]) -> Arrays:
        from mmf_hfn.features.words.hashing import hashed_ngrams

        ids, offsets, _ = hashed_ngrams([post.text for post in posts], self.buckets, self.characters)
        return {"ngram_ids": ids, "ngram_offsets": offsets}


class _Words(TextInput):
    def __init__(self, folder: Path) -> None:
        from mmf_hfn.features.words.vocabulary import Vocabulary

        self._vocabulary = Vocabulary.load(folder / "vocabulary.json")

    def arrays(self, posts: Sequence[Post]) -> Arrays:
        return dict(
            zip(("word_ids", "word_offsets"), self._vocabulary.encode([post.text for post in posts]), strict=True)
        )

    def left_out(self, posts: Sequence[Post], arrays: Arrays) -> dict[str, int]:
        return self._vocabulary.left_out(posts, arrays["word_ids"], arrays["word_offsets"])


_KINDS: dict[str, Any] = {"framed": Framed, "tokens": _Tokens, "ngrams": _NGrams, "words": _Words}


def text_input(folder: Path, described: Mapping[str, Any]) -> TextInput:
    return _KINDS[described["kind"]](folder, **{name: value for name, value in described.items() if name != "kind"})
