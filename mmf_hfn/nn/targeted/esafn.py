"""ESAFN and its text-only part, ESTR (Yu, Jiang and Xia 2020)."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.targeted.context import AdditiveAttention, Items, Lstm, sides, target


class _Interaction(nn.Module):
    """Low-rank bilinear pooling: tanh(U a) ⊙ tanh(V b)."""

    def __init__(self, first_width: int, second_width: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(first_width, width)
        self.second = nn.Linear(second_width, width)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.first(first).tanh() * self.second(second).tanh()


class _Side(nn.Module):
    """An LSTM over one side of the text, whose states h the target t weighs by tanh(hᵀ W t + b): (B, 2H)."""

    def __init__(self, token_width: int, hidden_size: int) -> None:
        super().__init__()
        self.lstm = Lstm(token_width, hidden_size)
        self.bilinear = nn.Linear(hidden_size, hidden_size, bias=False)
        self.bias = nn.Parameter(torch.zeros(()))
        self.interaction = _Interaction(hidden_size, hidden_size, hidden_size)

    def forward(self, words: Items, entity: Tensor) -> Tensor:
        states = self.lstm(words)
        context = states.attended((states.values @ self.bilinear(entity).unsqueeze(-1) + self.bias).tanh())
        return torch.cat([self.interaction(context, entity), context], dim=-1)


class Estr(nn.Module):
    """The left and the right context, each as the target reads it. The target is the mean of an LSTM's states."""

    def __init__(self, token_width: int, hidden_size: int) -> None:
        super().__init__()
        self.width = 4 * hidden_size
        self.target_lstm = Lstm(token_width, hidden_size)
        self.left, self.right = (_Side(token_width, hidden_size) for _ in range(2))

    def text_and_target(self, posts: EncodedPosts) -> tuple[Tensor, Tensor]:
        entity, (left, right) = self.target_lstm(target(posts)).mean(), sides(posts)
        return torch.cat([self.left(left, entity), self.right(right, entity)], dim=-1), entity

    def forward(self, posts: EncodedPosts) -> Tensor:
        return self.text_and_target(posts)[0]


class Esafn(Estr):
    """ESTR, beside the regions that the target attends to, after a gate, and the interaction of the two."""

    def __init__(self, token_width: int, image_width: int, hidden_size: int) -> None:
        super().__init__(token_width, hidden_size)
        self.attention = AdditiveAttention(image_width, hidden_size, hidden_size)
        self.projection = nn.Linear(image_width, hidden_size)
        self.gate = nn.Linear(self.width + image_width, hidden_size)
        self.interaction = _Interaction(self.width, hidden_size, hidden_size)
        self.width += 2 * hidden_size

    def forward(self, posts: EncodedPosts) -> Tensor:
        text, entity = self.text_and_target(posts)
        seen = self.attention(Items(posts.images, posts.image_mask), entity)
        image = self.gate(torch.cat([text, seen], dim=-1)).sigmoid() * self.projection(seen.tanh())
        return torch.cat([text, image, self.interaction(text, image)], dim=-1)
