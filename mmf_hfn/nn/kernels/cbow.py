"""Both costs and all their gradients in one pass over a batch, compiled by Numba and cached.

Each thread takes a fixed run of posts and adds into gradients of its own, which are then merged
in a fixed order. So the same thread count always gives the same bits.
"""

import functools
from types import SimpleNamespace

import numpy as np
from numba import prange

from mmf_hfn.nn.kernels.cbow_semantics import semantics_of_posts
from mmf_hfn.nn.kernels.cbow_sentiment import sentiment_of_posts
from mmf_hfn.nn.kernels.compiling import Array, cached
from mmf_hfn.nn.kernels.simd import dot, load, store, zeros
from mmf_hfn.utils.compiling import compiled


@compiled()
def rows_used(ids: Array, more_ids: Array, vocabulary_size: int) -> tuple[Array, Array]:
    """The distinct ids in order, and for each id of the vocabulary its place among them."""
    slots = np.zeros(vocabulary_size, np.int32)
    for word in ids:
        slots[word] = 1
    for word in more_ids:
        slots[word] = 1
    rows = np.empty(min(len(ids) + len(more_ids), vocabulary_size) + 1, np.int64)
    count = 0
    for word in range(vocabulary_size):  # with no branch to mispredict
        rows[count] = word
        used, slots[word] = slots[word], count
        count += used
    return rows[:count], slots


@functools.cache
def for_width(width: int) -> SimpleNamespace:
    """The functions below, compiled for one vector width so that a row fits in registers."""

    @cached(parallel=True)
    def row_logits(vectors: Array, rows: Array, classifier: Array) -> Array:
        """`vectors[rows] @ classifier.T`."""
        logits = np.empty((len(rows), len(classifier)), np.float32)
        for slot in prange(len(rows)):
            for o in range(len(classifier)):
                logits[slot, o] = dot(load(vectors, rows[slot], width), load(classifier, o, width))
        return logits

    @cached()
    def by_row(word_errors: Array, ids: Array, slots: Array, vectors: Array, rows: Array) -> tuple[Array, Array]:
        """`word_errors` summed for each distinct word, and the classifier's gradient."""
        outputs = word_errors.shape[1]
        row_errors, gradient = np.zeros((len(rows), outputs), np.float32), np.zeros((outputs, width), np.float32)
        for o in range(outputs):
            for t in range(len(ids)):
                row_errors[slots[ids[t]], o] += word_errors[t, o]
            total = zeros(width)
            for slot in range(len(rows)):
                total = total + load(vectors, rows[slot], width) * row_errors[slot, o]
            store(gradient, o, total)
        return row_errors, gradient

    @cached(parallel=True)
    def forward(
        words: tuple[Array, Array, Array], sentiment: tuple[Array, Array, Array, Array], sizes: tuple[int, int],
        overhang: bool, wrong_ids: Array, tables: tuple[Array, Array, Array, Array], vector_sums: Array,
        centre_sums: Array,
    ) -> tuple[Array, Array, Array, Array]:  # fmt: skip
        """One pass, in which thread i takes the posts `bounds[i]` to `bounds[i + 1]`.

        Returns each thread's two summed costs and count of labelled windows, the posts' mean logits,
        and the sentiment cost's gradients by word and by post. The semantic cost's go to the `sums`.
        """
        ids, offsets, bounds = words
        size, reach = sizes[0], sizes[1] // 2
        word_logits, post_logits, labels, weights = sentiment
        vectors, centres, vector_slots, centre_slots = tables
        totals, longest = np.empty((len(bounds) - 1, 3)), _longest(offsets)
        means, word_gradients, post_gradients = _zeros(post_logits), _zeros(word_logits), _zeros(post_logits)
        for thread in prange(len(bounds) - 1):
            first, last = bounds[thread], bounds[thread + 1]
            scores = np.empty((2 * longest + 1, post_logits.shape[1]), np.float32)
            totals[thread, 0], totals[thread, 2] = sentiment_of_posts(
                offsets[first : last + 1], word_logits, post_logits[first:last], labels[first:last],
                weights[first:last], size, overhang, means[first:last], word_gradients, post_gradients[first:last],
                scores,
            )  # fmt: skip
            work = np.empty((2, longest + 1, width), np.float32)
            errors = np.empty((longest, wrong_ids.shape[1] + 1), np.float32)
            totals[thread, 1] = semantics_of_posts(
                ids, offsets[first : last + 1], wrong_ids, reach, (vectors, centres), (vector_slots, centre_slots),
                (vector_sums[thread], centre_sums[thread]), work, errors, width,
            )  # fmt: skip
        return totals, means, word_gradients, post_gradients

    @cached(parallel=True)
    def merge(sums: Array, scale: float, row_errors: Array, classifier: Array) -> Array:
        """`scale` times the threads' sums, plus `row_errors @ classifier`."""
        merged = np.empty((sums.shape[1], width), np.float32)
        for row in prange(len(merged)):
            total = zeros(width)
            for thread in range(len(sums)):
                total = total + load(sums[thread], row, width) * scale
            for o in range(len(classifier)):
                total = total + load(classifier, o, width) * row_errors[row, o]
            store(merged, row, total)
        return merged

    return SimpleNamespace(row_logits=row_logits, by_row=by_row, forward=forward, merge=merge)


@compiled()
def _zeros(like: Array) -> Array:
    return np.zeros_like(like)


@compiled()
def _longest(offsets: Array) -> int:
    return (offsets[1:] - offsets[:-1]).max()
