"""The semantic cost and its gradients for a run of posts, in one thread."""

import math

import numpy as np
from numba import literally

from mmf_hfn.nn.cbow.costs import WORDS_PER_NEGATIVE_SET as SHARED
from mmf_hfn.nn.kernels.compiling import ONE, ZERO, Array, inner
from mmf_hfn.nn.kernels.simd import dot, load, prefetch, store, zeros

_NEVER = np.float32(-1e4)  # a margin that costs nothing
_WORDS_AHEAD = 32


@inner
def semantics_of_posts(
    ids: Array, offsets: Array, wrong_ids: Array, reach: int, tables: tuple[Array, Array], slots: tuple[Array, Array],
    sums: tuple[Array, Array], work: Array, errors: Array, width: int,
) -> float:  # fmt: skip
    """The summed cost. Its gradients go to `sums`, which has a row for each of the `slots` in use.

    `tables`, `slots` and `sums` are pairs: for the vectors, and for the centres. Each step runs over
    a whole post before the next starts, so that the processor can overlap the words.
    """
    literally(width)
    (vectors, centres), (vector_slots, centre_slots), (vector_sums, centre_sums) = tables, slots, sums
    for matrix in sums:
        for slot in range(len(matrix)):
            store(matrix, slot, zeros(width))
    totals, contexts = work[0], work[1]  # totals[t] is the sum of the rows before t
    store(totals, 0, zeros(width))
    cost, prior = 0.0, np.float32(-math.log(wrong_ids.shape[1]))
    for post in range(len(offsets) - 1):
        start, length = offsets[post], offsets[post + 1] - offsets[post]
        if length < 2:
            continue
        running = zeros(width)
        for t in range(length):
            running = running + load(vectors, ids[start + t], width)
            store(totals, t + 1, running)

        for t in range(length):
            word, wrong = ids[start + t], wrong_ids[(start + t) // SHARED]
            ahead = ids[min(start + t + _WORDS_AHEAD, len(ids) - 1)]
            prefetch(vectors, ahead, width)
            prefetch(centres, ahead, width)
            prefetch(centre_sums, centre_slots[word], width)
            left, right = max(t - reach, 0), min(t + reach + 1, length)
            context = load(totals, right, width) - load(totals, left, width) - load(vectors, word, width)
            context = context * (ONE / np.float32(right - left - 1))
            store(contexts, t, context)
            errors[t, 0] = -(prior + dot(context, load(centres, word, width)))
            for k in range(len(wrong)):
                logit = prior + dot(context, load(centres, wrong[k], width))
                errors[t, k + 1] = logit if wrong[k] != word else _NEVER

        cost += _softplus_in_place(errors[:length].reshape(-1))

        running = zeros(width)
        for t in range(length):
            word, wrong = ids[start + t], wrong_ids[(start + t) // SHARED]
            prefetch(vector_sums, vector_slots[word], width)
            coming = wrong_ids[min((start + t) // SHARED + 1, len(wrong_ids) - 1)]
            if (start + t) % SHARED < len(coming):
                prefetch(centres, coming[(start + t) % SHARED], width)
                prefetch(centre_sums, centre_slots[coming[(start + t) % SHARED]], width)
            pull = load(centres, word, width) * -errors[t, 0]
            for k in range(len(wrong)):
                pull = pull + load(centres, wrong[k], width) * errors[t, k + 1]
            running = running + pull * (ONE / np.float32(min(t + reach + 1, length) - max(t - reach, 0) - 1))
            store(totals, t + 1, running)
            slot = centre_slots[word]
            store(centre_sums, slot, load(centre_sums, slot, width) - load(contexts, t, width) * errors[t, 0])

        for group in range(start // SHARED, (start + length - 1) // SHARED + 1):
            for k in range(wrong_ids.shape[1]):
                slot = centre_slots[wrong_ids[group, k]]
                total = load(centre_sums, slot, width)
                for t in range(max(0, group * SHARED - start), min(length, (group + 1) * SHARED - start)):
                    total = total + load(contexts, t, width) * errors[t, k + 1]
                store(centre_sums, slot, total)

        for t in range(length):  # a word is pulled by every window that it is a neighbour in
            slot = vector_slots[ids[start + t]]
            pull = load(totals, min(t + reach + 1, length), width) - load(totals, max(t - reach, 0), width)
            own = load(totals, t + 1, width) - load(totals, t, width)
            store(vector_sums, slot, load(vector_sums, slot, width) + (pull - own))
    return cost


@inner
def _softplus_in_place(margins: Array) -> float:
    """The sum of softplus(margin). Each margin becomes its derivative, the sigmoid."""
    cost, product = 0.0, 1.0
    for place in range(len(margins)):
        margin = margins[place]
        small = math.exp(-abs(margin))
        cost, product = cost + max(margin, ZERO), product * (ONE + small)
        margins[place] = (ONE if margin > 0 else small) / (ONE + small)
        if product > 1e100:
            cost, product = cost + math.log(product), 1.0
    return cost + math.log(product)
