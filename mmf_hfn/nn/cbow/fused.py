"""The kernel inside autograd. It returns unweighted costs, and leaves the weights to the optimizer."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.nn.cbow.windows import Words
from mmf_hfn.nn.kernels import cbow as kernel
from mmf_hfn.nn.kernels.compiling import use_torchs_threads

# Each thread has gradients of its own to clear and merge, which must stay small beside its work.
_WORDS_PER_THREAD = 4096


class FusedCosts(torch.autograd.Function):
    """Gives the sentiment cost, the semantic cost, and each post's mean logits (B, O).

    With `sparse`, the tables' gradients hold only the rows that the batch used.
    """

    @staticmethod
    def forward(
        ctx: Any,
        vectors: Tensor,
        centres: Tensor,
        classifier: Tensor,
        post_logits: Tensor,
        pair_logits: Tensor | None,
        words: Words,
        labels: Tensor,
        post_weights: Tensor,
        wrong_ids: Tensor,
        sizes: tuple[int, int],
        overhang: bool,
        sparse: bool,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Tables (V, Q), `classifier` (O, Q), `post_logits` (B, O), `pair_logits` (T, O).

        `sizes` are those of the sentiment windows and of the semantic ones.
        """
        ids, offsets, wrong = words.ids.numpy(), words.offsets.numpy(), wrong_ids.numpy()
        table, centre_table, weights = (tensor.detach().numpy() for tensor in (vectors, centres, classifier))
        ctx.sparse = sparse
        vocabulary_size, width = table.shape
        ctx.kernels, ctx.ids, ctx.table, ctx.weights = kernel.for_width(width), ids, table, weights
        ctx.vector_rows, ctx.slots = kernel.rows_used(ids, ids[:0], vocabulary_size)
        ctx.centre_rows, centre_slots = kernel.rows_used(ids, wrong.ravel(), vocabulary_size)

        threads = max(1, min(use_torchs_threads(), len(ids) // _WORDS_PER_THREAD))
        bounds = np.append(np.searchsorted(offsets, np.arange(threads) * len(ids) // threads), len(labels))
        ctx.sums = [np.empty((threads, len(rows), width), np.float32) for rows in (ctx.vector_rows, ctx.centre_rows)]
        word_logits = ctx.kernels.row_logits(table, ctx.vector_rows, weights).take(ctx.slots.take(ids), axis=0)
        if pair_logits is not None:
            word_logits += pair_logits.detach().numpy()
        costs, means, ctx.word_errors, ctx.post_errors = ctx.kernels.forward(
            (ids, offsets, bounds),
            (word_logits, post_logits.detach().contiguous().numpy(), labels.numpy(), post_weights.numpy()),
            sizes,
            overhang,
            wrong,
            (table, centre_table, ctx.slots, centre_slots),
            *ctx.sums,
        )

        lengths, totals = np.diff(offsets), costs.sum(axis=0)
        ctx.counts = np.maximum(1, [totals[2], lengths @ (lengths > 1)])
        sentiment, semantic = (torch.tensor(cost, dtype=torch.float32) for cost in totals[:2] / ctx.counts)
        mean_logits = torch.from_numpy(means)
        ctx.mark_non_differentiable(mean_logits)
        return sentiment, semantic, mean_logits

    @staticmethod
    def backward(ctx: Any, sentiment_weight: Tensor, semantic_weight: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        sentiment, semantic = ([sentiment_weight.item(), semantic_weight.item()] / ctx.counts).astype(np.float32)
        word_errors = sentiment * ctx.word_errors
        row_errors, classifier = ctx.kernels.by_row(word_errors, ctx.ids, ctx.slots, ctx.table, ctx.vector_rows)

        def gradient(rows: Any, sums: Any, weights: Any) -> Tensor:
            values = torch.from_numpy(ctx.kernels.merge(sums, semantic, row_errors, weights))
            table = torch.sparse_coo_tensor(
                torch.from_numpy(rows)[None], values, ctx.table.shape, check_invariants=False
            )
            return table if ctx.sparse else table.to_dense()

        return (
            gradient(ctx.vector_rows, ctx.sums[0], ctx.weights),
            gradient(ctx.centre_rows, ctx.sums[1], ctx.weights[:0]),
            torch.from_numpy(classifier),
            torch.from_numpy(sentiment * ctx.post_errors),
            torch.from_numpy(word_errors) if ctx.needs_input_grad[4] else None,
            *[None] * 7,
        )
