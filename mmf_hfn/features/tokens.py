"""Texts as token ids. Nothing here imports torch or transformers, so an exported model uses it too."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.summary import NO_KNOWN_WORD
from mmf_hfn.features.word_spans import Span, mention

UNREADABLE_SHARE = 0.2
"""A text with more unknown tokens than this is in a script that the encoder cannot read."""
FILES = ("tokenizer.json", "tokenizer_config.json")
_CHARACTERS_PER_TOKEN = 8  # English has about 4.5

Item = TypeVar("Item")


@lru_cache(maxsize=4)
def _parsed(content: bytes) -> Tokenizer:
    """A multilingual vocabulary takes half a second, and a run opens its encoders several times."""
    tokenizer = Tokenizer.from_buffer(content)
    tokenizer.no_padding()
    return tokenizer


class PlainTokenizer:
    """The little that is used here of a transformers tokenizer, whose import takes seconds."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = _parsed((folder / FILES[0]).read_bytes())
        config = json.loads((folder / FILES[1]).read_text("utf-8"))
        self.truncation_side = config.get("truncation_side", "right")
        self.unk_token_id, self.eos_token_id = (
            self._tokenizer.token_to_id(config.get(name) or "") for name in ("unk_token", "eos_token")
        )
        self.decode = self._tokenizer.decode

    def __call__(
        self, texts: Sequence[Any], max_length: int = 0, add_special_tokens: bool = True, **wanted: bool
    ) -> dict[str, Any]:
        if max_length:
            self._tokenizer.enable_truncation(max_length, direction=self.truncation_side)
        elif self._tokenizer.truncation:  # another thread may be using it, and then it cannot be changed
            self._tokenizer.no_truncation()
        fields = {"input_ids": "ids"}
        fields |= {"token_type_ids": "type_ids"} if wanted.get("return_token_type_ids") else {}
        fields |= {"offset_mapping": "offsets"} if wanted.get("return_offsets_mapping") else {}
        encode = self._tokenizer.encode_batch if "offset_mapping" in fields else self._tokenizer.encode_batch_fast
        encoded = encode(list(texts), add_special_tokens=add_special_tokens)
        return {name: [getattr(text, attribute) for text in encoded] for name, attribute in fields.items()}


def tokenize(tokenizer: Any, posts: Sequence[Post], max_length: int) -> list[NDArray[np.int32]]:
    """Each post's (token id, segment id) pairs: (length, 2), with at least one token."""
    reach = _CHARACTERS_PER_TOKEN * max_length if tokenizer.truncation_side == "right" else 0
    texts = [post.text if post.target else _opening(post.text, reach) for post in posts]
    tokens = _tokenize(tokenizer, texts, posts, max_length)
    for place, post in enumerate(posts):
        if len(tokens[place]) < max_length and len(texts[place]) < len(post.text):  # its opening was too short
            [tokens[place]] = _tokenize(tokenizer, [post.text], [post], max_length)
    return tokens


def _tokenize(tokenizer: Any, texts: Sequence[str], posts: Sequence[Post], max_length: int) -> list[NDArray[np.int32]]:
    pieces = zip(map(whole_characters, texts), posts, strict=True)
    whole = [(text, whole_characters(post.target)) if post.target else text for text, post in pieces]
    encoded = tokenizer(
        whole, truncation=True, max_length=max_length, return_token_type_ids=True, return_attention_mask=False
    )
    pairs = zip(encoded["input_ids"], encoded["token_type_ids"], strict=True)
    blank = tokenizer.eos_token_id or 0
    return [np.array([ids or [blank], segments or [0]], np.int32).T for ids, segments in pairs]


def count_cut(tokenizer: Any, max_length: int, posts: Iterable[Post], lengths: NDArray[Any]) -> int:
    """How many of the posts, which `tokenize` gave these `lengths`, are longer than `max_length`."""
    full, cut = compress(posts, lengths == max_length), 0
    while part := list(islice(full, 1024)):
        cut += sum(len(tokens) > max_length for tokens in tokenize(tokenizer, part, max_length + 1))
    return cut


def tokens_left_out(
    tokenizer: Any,
    max_length: int,
    no_word: Sequence[int],
    posts: Sequence[Post],
    ids: NDArray[Any],
    mask: NDArray[Any],
) -> dict[str, int]:
    known = (mask & ~np.isin(ids, no_word)).any(axis=1).tolist()
    return {
        f"texts cut to {max_length} tokens": count_cut(tokenizer, max_length, posts, mask.sum(axis=1)),
        NO_KNOWN_WORD: sum(bool(post.text) and not has for post, has in zip(posts, known, strict=True)),
    }


@dataclass(frozen=True)
class Framing:
    """How a frozen encoder reads a post: its text and any target, and then any `question`.

    A long text keeps its opening and its ending, where a review gives its verdict. With `brackets_target`, the
    target stands in brackets in the text, and the question is about it.
    """

    tokenizer: Any
    max_length: int
    question: str
    starts_with_cls: bool
    brackets_target: bool = False

    def ids(self, posts: Sequence[Post]) -> list[list[int]]:
        pairs = zip(posts, self._pieces(posts)["input_ids"], strict=True)
        return [self._framed(ids, self._frame(post)) or [0] for post, ids in pairs]

    def spans(self, posts: Sequence[Post]) -> list[list[Span]]:
        """Where each of `ids` lies in its post's text. The frame's are empty, and a target's lie past the end."""
        spans = []
        for post, found in zip(posts, self._pieces(posts, return_offsets_mapping=True)["offset_mapping"], strict=True):
            if self._brackets(post):
                start, end = mention(self._ends(post), post.target)
                after = start + len(_bracketed(post))
                found = [
                    (a, b) if b <= start else (start, end) if a < after else (a - after + end, b - after + end)
                    for a, b in found
                ]
            skipped = max(0, len(post.text) - 2 * self._reach - 1)
            moved = [(a + skipped * (a >= self._reach), b + skipped * (a >= self._reach)) for a, b in found]
            spans.append(self._framed(moved, [(0, 0)] * len(self._frame(post))))
        return spans

    def measure(self, posts: Sequence[Post]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each text's number of tokens before it is cut, and the share of them that the encoder does not know."""
        pieces = self._pieces(posts)["input_ids"]
        lengths = np.array([*map(len, pieces)])
        return lengths, np.array([ids.count(self.tokenizer.unk_token_id) for ids in pieces]) / np.maximum(1, lengths)

    @property
    def _reach(self) -> int:
        """Of a very long text, only so many characters of each end are tokenized."""
        return _CHARACTERS_PER_TOKEN * self.max_length

    @cached_property
    def _frames(self) -> list[list[int]]:
        """With the whole question, and with only its options."""
        return self.tokenizer([self.question, "".join(self.question.partition("OPTIONS")[1:])])["input_ids"]

    def _frame(self, post: Post) -> list[int]:
        return self._frames[self._brackets(post)]

    def _brackets(self, post: Post) -> bool:
        return self.brackets_target and bool(post.target)

    def _ends(self, post: Post) -> str:
        text, reach = post.text, self._reach
        return f"{text[:reach]} {text[-reach:]}" if len(text) > 2 * reach else text

    def _text(self, post: Post) -> str:
        text = self._ends(post)
        if not self._brackets(post):
            return f"{text}\nAbout: {post.target}" if post.target else text
        start, end = mention(text, post.target)
        asked = f"How does the author feel about{_bracketed(post)}?" if self.question else f"About: {post.target}"
        return f"{text[:start]}{_bracketed(post)}{text[end:]}\n{asked}"

    def _pieces(self, posts: Sequence[Post], **options: bool) -> Any:
        unused = {"add_special_tokens": False, "return_attention_mask": False, "return_token_type_ids": False}
        return self.tokenizer(
            [whole_characters(self._text(post)) for post in posts], verbose=False, **unused, **options
        )

    def _framed(self, items: list[Item], frame: list[Item]) -> list[Item]:
        before, half = int(self.starts_with_cls), self.max_length // 2
        kept = items if len(items) <= self.max_length else items[:half] + items[half - self.max_length :]
        return frame[:before] + kept + frame[before:]


def _bracketed(post: Post) -> str:
    return f" [ {post.target} ]"


def texts_left_out(framings: Sequence[Framing], posts: Sequence[Post], any_will_do: bool = False) -> dict[str, int]:
    """The texts that every encoder cuts, and those that cannot be read.

    An encoder with a question has the most say in a trained model, so unless `any_will_do`, it must read the text.
    """
    if not framings:
        return {}
    measured, most = [framing.measure(posts) for framing in framings], framings[0].max_length
    lengths, unknown = np.min(measured, axis=0)
    if framings[0].question and not any_will_do:
        unknown = measured[0][1]
    return {
        f"texts cut to {most} tokens, from their opening and ending": int((lengths > most).sum()),
        "rows in a script that the model's encoders cannot read": int((unknown > UNREADABLE_SHARE).sum()),
    }


def _opening(text: str, reach: int) -> str:
    """The whole words within `reach` characters. A tokenizer reads all that it is given before it truncates."""
    return (text[:reach].rpartition(" ")[0] or text) if len(text) > reach else text


def whole_characters(text: str) -> str:
    """Tokenizers reject the halves of emoji that are left where a text was cut."""
    return text.encode(errors="ignore").decode()
