"""Which encoders can read a table, and which of them this machine can run on it in the time."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from mmf_hfn.corpora import Post
from mmf_hfn.nn.encoders.projection import Projection, in_int8
from mmf_hfn.nn.precision import output_dtype

MULTILINGUAL = "nlptown/bert-base-multilingual-uncased-sentiment"
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEANING = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
PLAIN = "FacebookAI/xlm-roberta-base"
MAX_ENCODED_ROWS = 30_000
"""Past this a linear probe gains nothing more, and the n-grams learn from the rest."""

_MILLION_WEIGHTS = {SMALL: 30, "google/flan-t5-large": 320}  # that meet each token
_USUAL_MILLION_WEIGHTS, _QUESTION_TOKENS, _GFLOP_PER_PHOTO = 90, 22, 8.3
_SHARE_OF_PEAK = 0.6
_ENOUGH_ROWS = 500  # a better encoder on this many beats a worse one on all
_MANY_ROWS = 4000  # one more encoder is worth its time only if this many are still read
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
    richest, *choices = {
        "English": [[answering, MEANING], [answering], [SMALL]],
        "Latin script": [[answering, MULTILINGUAL, MEANING], [MULTILINGUAL, MEANING], [MEANING], [SMALL]],
        "other scripts": [[MULTILINGUAL, MEANING], [MEANING], [SMALL]],
    }[language]
    richest += [PLAIN] * (seconds is None and language != "English")
    tokens = sum(min(max_length, len(post.text.encode(errors="ignore")) / 3.7) + 2 for post in sample) / len(sample)

    def seconds_per_row(names: list[str]) -> float:
        each = (
            _MILLION_WEIGHTS.get(n, _USUAL_MILLION_WEIGHTS) * (tokens + _QUESTION_TOKENS * (n == answering))
            for n in names
        )
        return (2e-3 * sum(each) + _GFLOP_PER_PHOTO * photos) / (_SHARE_OF_PEAK * gflops)

    def fits(names: list[str], most: int) -> bool:
        return seconds is None or (min(rows, most) + scored_rows) * seconds_per_row(names) <= seconds

    names = richest if fits(richest, _MANY_ROWS) else next((n for n in choices if fits(n, _ENOUGH_ROWS)), choices[-1])
    names = names if any(post.text for post in sample) else []
    characters = rows * sum(len(post.text) for post in sample) / len(sample)
    buckets = 2**18 if characters < 2_000_000 else 2**20
    return Plan(language, names, seconds_per_row(names), buckets, characters < _CHARACTERS_FOR_RUNS)


def measured_gflops(dtype: torch.dtype, device: torch.device) -> float:
    """The rate of a matrix product of an encoder's size."""
    rows, weights = (torch.ones(count, 768, dtype=output_dtype(dtype), device=device) for count in (1024, 3072))
    product = in_int8(Projection(weights), rows) if dtype == torch.int8 else Projection(weights)
    times = []
    for _ in range(4):
        started = time.perf_counter()
        product(rows)[0, 0].item()
        times.append(time.perf_counter() - started)
    return 2 * len(rows) * weights.numel() / min(times) / 1e9
