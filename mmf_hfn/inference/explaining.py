"""One pass over a table, which summarizes every row and explains some."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.inference.requests import Request
from mmf_hfn.inference.runtime import Runtime
from mmf_hfn.reports.overview import Overview
from mmf_hfn.reports.page import Explanation
from mmf_hfn.reports.phrases import Phrases
from mmf_hfn.reports.predictions import likeliest
from mmf_hfn.utils.progress import log, progress_bar

_ROWS_FOR_PHRASES, _MISTAKES = 1000, 20


def read_with_any_labels(read: Callable[..., Request], *source: Any, **options: Any) -> Request:
    """A label column that was not asked for is used if it is there, and holds the model's classes."""
    try:
        return read(*source, **options, labelled=True)
    except UserError as error:
        if (options.get("columns") or {}).get("label"):
            raise
        request = read(*source, **options)
        if "is not one of the classes" in f"{error}":
            log.warning("The page has no score. %s", error)
        return request


def explain(
    runtime: Runtime, classes: Sequence[Any], request: Request, limit: int, by: str | int | None
) -> Explanation:
    """The phrases come from rows spread evenly over the table, since explaining a row costs several predictions."""
    overview, phrases, groups = Overview(classes, by), Phrases(), _groups(request, by)
    stride = math.ceil((request.count or 1) / _ROWS_FOR_PHRASES)
    first: list[dict[str, Any]] = []
    mistakes: list[tuple[float, int, Post, NDArray[np.float32]]] = []
    with progress_bar("Explaining", request.count, " rows") as bar:
        for posts in request.batches():
            numbers = overview.rows + np.arange(len(posts))
            sampled = (numbers % stride == 0) & (numbers < stride * _ROWS_FOR_PHRASES)
            probabilities, entries = _scored(runtime, classes, request, posts, sampled | (numbers < limit))
            overview.add(posts, probabilities, [next(groups) for _ in posts])
            first += [entry for place, entry in entries.items() if numbers[place] < limit]
            phrases.add(entry for place, entry in entries.items() if sampled[place])
            for number, post, row in zip(numbers.tolist(), posts, probabilities, strict=True):
                if post.label is not None and row.max() > row[post.label]:
                    (heapq.heappush if len(mistakes) < _MISTAKES else heapq.heappushpop)(
                        mistakes, (row.max(), -number, post, row)
                    )
            bar.update(len(posts))
    request.check_photos()
    mistakes.sort(reverse=True)
    later = [post for _, number, post, _ in mistakes if -number >= len(first)]
    evidence = iter(runtime.explain(later)[1] if later else ())
    worst = [
        first[-n] if -n < len(first) else _entry(post, row, next(evidence), classes) for _, n, post, row in mistakes
    ]
    return Explanation(runtime.name, first, worst, overview.summary() | phrases.summary(classes))


def _groups(request: Request, by: str | int | None) -> Iterator[Any]:
    if by is None:
        return repeat(None)
    if not request.table:
        raise UserError("Only a table has columns to group by.")
    return (cell for (cell,) in request.table.cells([request.table.place_of("by", f"{by}")]))


def _scored(
    runtime: Runtime, classes: Sequence[Any], request: Request, posts: list[Post], wanted: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], dict[int, dict[str, Any]]]:
    """All the posts' probabilities, and the entries of the wanted ones, by their places."""
    probabilities, entries = np.empty((len(posts), len(classes)), np.float32), {}
    for is_wanted in (True, False):
        places = np.flatnonzero(wanted == is_wanted).tolist()
        if part := [posts[place] for place in places]:
            scored, evidence = runtime.explain(part) if is_wanted else (runtime.score(part), [])
            request.record(part, scored)
            probabilities[places] = scored.probabilities
            for place, found in zip(places, evidence, strict=False):
                entries[place] = _entry(posts[place], probabilities[place], found, classes)
    return probabilities, entries


def _entry(post: Post, row: NDArray[np.float32], evidence: dict[str, Any], classes: Sequence[Any]) -> dict[str, Any]:
    [label], given = likeliest(row[None], classes), None if post.label is None else classes[post.label]
    entry = {"id": post.id, "text": post.text, "images": post.images, "label": label, "given_label": given}
    if label is None:
        return entry | {"probabilities": {}}
    return entry | {"probabilities": dict(zip(classes, row.tolist(), strict=True))} | evidence
