"""TomBERT (Yu and Jiang 2019), from its two text encoders' states onwards."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.head import EncodedPosts

POOLINGS = {"first": (0,), "cls": (1,), "both": (0, 1)}
"""The places that the classifier reads, in the sequence of the image's vector and then the text's tokens."""


class _Layer(nn.Module):
    """A layer of BERT, whose queries may come from another sequence than its keys."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, dropout, batch_first=True)
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.attention_norm, self.output_norm = (nn.LayerNorm(width) for _ in range(2))
        self.dropout = Dropout(dropout)

    def forward(self, queries: Tensor, keys: Tensor, key_mask: Tensor) -> Tensor:
        attended = self.attention(queries, keys, keys, key_padding_mask=~key_mask, need_weights=False)[0]
        states = self.attention_norm(queries + self.dropout(attended))
        return self.output_norm(states + self.dropout(self.feed_forward(states)))


class TomBert(nn.Module):
    """The target queries the image's regions. The result goes before the text's tokens, into one more layer.

    Each of the two layers is read at one or two places, so only those are computed.
    """

    def __init__(self, token_width: int, image_width: int, heads: int, pooling: str, dropout: float) -> None:
        super().__init__()
        if heads < 1 or token_width % heads:
            raise ValueError(f"heads ({heads}) must divide the text encoder's width ({token_width})")
        self.places = list(POOLINGS[pooling])
        self.width = len(self.places) * token_width
        self.image_projection = nn.Linear(image_width, token_width)
        self.matching, self.mixing = (_Layer(token_width, heads, dropout) for _ in range(2))
        self.image_pooler = nn.Linear(token_width, token_width)
        self.poolers = nn.ModuleList(nn.Linear(token_width, token_width) for _ in self.places)

    def forward(self, posts: EncodedPosts) -> Tensor:
        assert posts.target_summary is not None
        matched = self.matching(posts.target_summary[:, None], self.image_projection(posts.images), posts.image_mask)
        both = torch.cat([self.image_pooler(matched).tanh(), posts.tokens], dim=1)
        mixed = self.mixing(both[:, self.places], both, nn.functional.pad(posts.token_mask, (1, 0), value=True))
        return torch.cat(
            [pool(state).tanh() for pool, state in zip(self.poolers, mixed.unbind(1), strict=True)], dim=-1
        )
