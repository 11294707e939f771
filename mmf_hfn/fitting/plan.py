"""Which encoders can read a table, and which of them this machine can run on it in the time."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from mmf_hfn.corpora import Post

MULTILINGUAL = "nlptown/bert-base-multilingual-uncased-sentiment"
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_ENCODED_ROWS = 30_000
"""Past this a linear probe gains nothing more, and the n-grams learn from the rest."""

_MILLION_WEIGHTS = {MULTILINGUAL: 85, SMALL: 30, "google/flan-t5-large": 360}  # that meet each token
_USUAL_MILLION_WEIGHTS, _QUESTION_TOKENS, _GFLOP_PER_PHOTO = 110, 22, 8.8
_SHARE_OF_PEAK = 0.65
_ENOUGH_ROWS = 500  # a better encoder on this many beats a worse one on all
_ENGLISH = re.compile("the|and|of|to|is|it|you|for|that|this|with|was|my|not|are|have|but|be|at|i|in")
_CHARACTERS_FOR_RUNS = 20_000_000


@dataclass(frozen=True)
class Plan:
    language: str
    text_encoders: list[str]
    seconds_per_row: float
    ngram_buckets: int
    ngram_characters: bool


def language_of(posts: Sequence[Post]) -> str:
    """`English`, `Latin script` or `other scripts`, by the letters and by English's commonest words."""
    text = " ".join(post.text[:1000] for post in posts).lower()
    letters = [letter for letter in text if letter.isalpha()]
    latin = sum(letter < "\u0250" for letter in letters) / max(1, len(letters))
    words = re.findall(r"(?<![#@/\w])[^\W\d_]+", text)
    english = sum(bool(_ENGLISH.fullmatch(word)) for word in words) / max(1, len(words))
    return "English" if latin > 0.98 and english > 0.15 else "Latin script" if latin > 0.5 else "other scripts"


def choose(
    sample: Sequence[Post],
    rows: int,
    scored_rows: int,
    answering: str,
    max_length: int,
    photos: float,
    gflops: float,
    seconds: float | None,
) -> Plan:
    """The best encoders that can do enough of `rows`, and all of `scored_rows`, within `seconds`.

    `sample` is drawn from the rows, which have `photos` each on average.
    """
    language = language_of(sample)
    choices = {
        "English": [[answering], [SMALL]],
        "Latin script": [[answering, MULTILINGUAL, SMALL], [MULTILINGUAL, SMALL], [SMALL]],
        "other scripts": [[MULTILINGUAL, SMALL], [SMALL]],
    }[language]
    tokens = sum(min(max_length, len(post.text.encode(errors="ignore")) / 3.7) + 2 for post in sample) / len(sample)

    def seconds_per_row(names: list[str]) -> float:
        each = (
            _MILLION_WEIGHTS.get(n, _USUAL_MILLION_WEIGHTS) * (tokens + _QUESTION_TOKENS * (n == answering))
            for n in names
        )
        return (2e-3 * sum(each) + _GFLOP_PER_PHOTO * photos) / (_SHARE_OF_PEAK * gflops)

    needed = min(rows, _ENOUGH_ROWS) + scored_rows
    names = next((n for n in choices if seconds is None or needed * seconds_per_row(n) <= seconds), choices[-1])
    names = names if any(post.text for post in sample) else []
    characters = rows * sum(len(post.text) for post in sample) / len(sample)
    buckets = 2**18 if characters < 2_000_000 else 2**20
    return Plan(language, names, seconds_per_row(names), buckets, characters < _CHARACTERS_FOR_RUNS)


def measured_gflops(dtype: torch.dtype, device: torch.device) -> float:
    """The rate of a matrix product of an encoder's size."""
    rows, weights = torch.ones(1024, 768, dtype=dtype, device=device), torch.ones(3072, 768, dtype=dtype, device=device)
    times = []
    for _ in range(4):
        started = time.perf_counter()
        torch.nn.functional.linear(rows, weights)[0, 0].item()
        times.append(time.perf_counter() - started)
    return 2 * len(rows) * weights.numel() / min(times) / 1e9
