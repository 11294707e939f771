"""Multi-head attention as HFN defines it: heads are concatenated, with no output projection."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.linear import Linear
from mmf_hfn.nn.masking import masked_softmax


class _Heads(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        if heads < 1 or width % heads:
            raise ValueError(f"heads ({heads}) must divide the text encoder's width ({width})")
        self.heads = heads
        self.scale = (width // heads) ** -0.5
        self.query = Linear(width, width)
        self.key = Linear(width, width, bias=False)  # a bias would cancel in the softmax
        self.value = Linear(width, width)


class VisualAttention(_Heads):
    """Eq. 1 and 2: each image queries the words.

    A few queries meet hundreds of tokens, so no token is projected. Exactly,
    q·(W_K t) = (W_Kᵀ q)·t and Σ p (W_V t + b) = W_V (Σ p t) + b: the key projection folds into
    the queries, and the value projection applies to the pooled result.
    """

    def forward(self, images: Tensor, tokens: Tensor, token_mask: Tensor) -> tuple[Tensor, Tensor]:
        """images (B, N, D), tokens (B, L, D), token_mask (B, L) -> (B, N, D), weights (B, N, M, L)."""
        posts, slots, width = images.shape
        by_head = (self.heads, -1, width)
        queries = (self.query(images) * self.scale).view(posts * slots, self.heads, -1)
        folded = torch.bmm(queries.transpose(0, 1).contiguous(), self.key.weight.view(by_head))
        folded = folded.transpose(0, 1).reshape(posts, slots * self.heads, width)

        weights = masked_softmax(torch.bmm(folded, tokens.mT), token_mask.unsqueeze(1))
        pooled = torch.bmm(weights, tokens).view(posts * slots, self.heads, width)

        values = torch.bmm(pooled.transpose(0, 1).contiguous(), self.value.weight.view(by_head).mT)
        attended = values.transpose(0, 1).reshape(posts, slots, width) + self.value.bias
        return attended, weights.view(posts, slots, self.heads, -1)


class SelfAttention(_Heads):
    """Eq. 4: the images attend to one another."""

    def forward(self, images: Tensor, mask: Tensor) -> Tensor:
        """images (B, N, D), mask (B, N) -> (B, N, D)."""
        queries, keys, values = (
            project(images).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        # With so few images, plain products beat the fused attention kernels.
        weights = masked_softmax(queries @ keys.mT * self.scale, mask[:, None, None])
        return (weights @ values).transpose(1, 2).flatten(2)
