"""A text's words as a reader sees them, and what its tokens' effects add up to in each."""

import re
from bisect import bisect_left, bisect_right

from mmf_hfn.corpora.post import TARGET_MARK

Span = tuple[int, int]
Effects = list[tuple[Span, float]]
"""Stretches of a text, each with what it adds to a score. They may overlap."""

# Chinese, Japanese, Thai and Lao put no space between words, so each character stands alone, with its marks.
UNSPACED = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f"
_WORD = re.compile(f"[{UNSPACED}][\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ecd]*|[^\\s{UNSPACED}]+")


def word_spans(text: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text)]


def mention(text: str, target: str) -> Span:
    """`$T$`, or else the target's first occurrence, as a whole word if there is one. Failing that, the text's end."""
    spelt = re.escape(target.strip())
    patterns = [re.escape(TARGET_MARK), rf"(?i)(?<!\w){spelt}(?!\w)", f"(?i){spelt}"] if spelt else []
    found = next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)
    return found.span() if found else (len(text), len(text))


def by_word(text: str, effects: Effects) -> list[tuple[str, float | None]]:
    """Each word with its effect, or None if the model did not read it."""
    spans = word_spans(text)
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    totals: list[float | None] = [None] * len(spans)
    for (start, end), value in effects:
        words = range(bisect_right(ends, start), bisect_left(starts, end)) if start < end else range(0)
        for word in words:
            totals[word] = (totals[word] or 0.0) + value / len(words)
    return [(text[start:end], total) for (start, end), total in zip(spans, totals, strict=True)]
