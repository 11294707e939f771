"""The two costs in plain PyTorch. `kernels/cbow.py` computes the same, faster, on a CPU."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from mmf_hfn.nn.cbow.windows import Words, context_windows, sentiment_windows, span_sums

WORDS_PER_NEGATIVE_SET = 32
"""Neighbouring words share their wrong words, which then stay in the processor's cache."""


def class_logits(logits: Tensor) -> Tensor:
    """(..., O) -> (..., C). One logit is the log-odds of the second class: logistic regression."""
    return functional.pad(logits, (1, 0)) if logits.size(-1) == 1 else logits


def window_logits(
    words: Words, word_logits: Tensor, post_logits: Tensor, size: int, overhang: bool
) -> tuple[Tensor, Tensor]:
    """Each window's logits (windows, C), and its post.

    The classifier is linear, so its logits for the sum of a window's vectors are the sum of its
    logits for each word, `word_logits` (T, O). `post_logits` (B, O) join every window.
    """
    posts, starts, ends = sentiment_windows(words, size, overhang)
    return class_logits(span_sums(word_logits, starts, ends) + post_logits[posts]), posts


def sentiment_cost(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The mean weighted cross-entropy of the windows whose post has a label. A negative label is none."""
    each = functional.cross_entropy(logits, labels.clamp(min=-1), ignore_index=-1, reduction="none")
    return (each * weights).sum() / (labels >= 0).sum().clamp(min=1)


def semantic_cost(
    words: Words, vectors: Tensor, centres: Tensor, wrong_ids: Tensor, wrong: Tensor, size: int
) -> Tensor:
    """Negative sampling: from the mean of its neighbours, tell each word from K - 1 wrong ones.

    Every logit starts from the prior odds, 1 to K - 1. Left to learn those, the vectors all turn the same way.

    Args:
        vectors, centres: (T, Q) each word's vector as a neighbour, and as the word to be told.
        wrong_ids, wrong: (sets, K - 1) the sampled words, and (sets, K - 1, Q) their vectors.
    """
    starts, ends = context_windows(words, size)
    neighbours = ends - starts - 1
    contexts = (span_sums(vectors, starts, ends) - vectors) / neighbours.clamp(min=1).unsqueeze(1)

    spare = len(wrong) * WORDS_PER_NEGATIVE_SET - len(contexts)
    grouped = functional.pad(contexts, (0, 0, 0, spare)).unflatten(0, (len(wrong), WORDS_PER_NEGATIVE_SET))
    wrong_logits = (grouped @ wrong.mT).flatten(0, 1)[: len(contexts)]
    really_wrong = wrong_ids.repeat_interleave(WORDS_PER_NEGATIVE_SET, dim=0)[: len(contexts)] != words.ids.unsqueeze(1)

    prior = -math.log(wrong.size(1))
    costs = functional.softplus(-(prior + (contexts * centres).sum(dim=1)))
    costs = costs + (functional.softplus(prior + wrong_logits) * really_wrong).sum(dim=1)
    return (costs * (neighbours > 0)).sum() / (neighbours > 0).sum().clamp(min=1)


def post_means(values: Tensor, posts: Tensor, count: int) -> Tensor:
    """values (windows, C) -> their mean in each post (B, C)."""
    totals = values.new_zeros(count, values.size(1)).index_add(0, posts, values)
    return totals / torch.bincount(posts, minlength=count).unsqueeze(1)


def vote(logits: Tensor, posts: Tensor, count: int) -> Tensor:
    """The log of each class's share of a post's windows (B, C).

    The windows' mean probabilities count as one more vote, which breaks ties and leaves no zero.
    """
    windows = torch.bincount(posts, minlength=count).unsqueeze(1)
    ballots = functional.one_hot(logits.argmax(dim=1), logits.size(1)).to(logits.dtype)
    votes = post_means(ballots, posts, count) * windows + post_means(logits.softmax(dim=1), posts, count)
    return (votes / (windows + 1)).clamp(min=torch.finfo(votes.dtype).tiny).log()
