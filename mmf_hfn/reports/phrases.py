"""The phrases that most often pull towards each class."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mmf_hfn.features.word_spans import UNSPACED

_PER_POST, _PER_CLASS, _LONGEST, _CONTEXT = 3, 8, 3, 6
_STRONG = 0.4  # of a post's strongest word
_BETWEEN_UNSPACED = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
Words = Sequence[tuple[str, float | None]]


class Phrases:
    def __init__(self) -> None:
        self._rows = 0
        self._found: dict[tuple[Any, str], list[tuple[float, tuple[str, str, str]]]] = defaultdict(list)

    def add(self, explained: Iterable[dict[str, Any]]) -> None:
        for post in explained:
            self._rows += 1
            words, seen = post.get("words", ()), set()
            for start, end in _strongest(words):
                parts = (words[max(0, start - _CONTEXT) : start], words[start:end], words[end : end + _CONTEXT])
                before, phrase, after = (_BETWEEN_UNSPACED.sub("", " ".join(w[:40] for w, _ in part)) for part in parts)
                if (key := _bare(phrase)) and key not in seen:
                    seen.add(key)
                    strength = sum(value or 0 for _, value in words[start:end])
                    self._found[post["label"], key].append((strength, (before, phrase, after)))

    def summary(self, classes: Sequence[Any]) -> dict[str, Any]:
        """Each class's phrases, with how many rows they pulled, and the words around them where they pulled most."""
        phrases: dict[Any, list[dict[str, Any]]] = {label: [] for label in classes}
        ranked = sorted(self._found.items(), key=lambda item: (len(item[1]), max(item[1])[0]), reverse=True)
        for (label, phrase), uses in ranked:
            if len(phrases[label]) < _PER_CLASS:
                phrases[label].append({"phrase": phrase, "count": len(uses), "example": max(uses)[1]})
        return {"phrases": phrases, "rows_for_phrases": self._rows}


def _strongest(words: Words) -> Iterator[tuple[int, int]]:
    """The strongest words for the label, each with any strong neighbours in its clause."""
    values = [value or 0.0 for _, value in words]
    least = max(1e-6, _STRONG * max(values, default=0))
    for _ in range(_PER_POST):
        if max(values, default=0) < least:
            return
        start = values.index(top := max(values))
        end, longest = start + 1, _LONGEST + bool(_IS_UNSPACED.match(words[start][0]))
        while end - start < longest:
            left = values[start - 1] if start and not _is_punctuation(words[start - 1][0][-1]) else 0
            right = values[end] if end < len(words) and not _is_punctuation(words[end - 1][0][-1]) else 0
            if max(left, right) < _STRONG * top:
                break
            start, end = (start - 1, end) if left > right else (start, end + 1)
        values[start:end] = [0.0] * (end - start)
        yield start, end


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P"


def _bare(phrase: str) -> str:
    return phrase.casefold().strip(" " + "".join(filter(_is_punctuation, phrase)))
