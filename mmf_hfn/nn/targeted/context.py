"""A target and the words around it, from the tokens of a text that is followed by its target."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mmf_hfn.nn.head import EncodedPosts, Role
from mmf_hfn.nn.masking import masked_mean, masked_softmax


@dataclass(frozen=True)
class Items:
    """values (B, K, width), with the real ones first, and their mask (B, K)."""

    values: Tensor
    mask: Tensor

    def mean(self) -> Tensor:
        return masked_mean(self.values, self.mask)

    def attended(self, logits: Tensor) -> Tensor:
        """Their mean (B, width), weighted by the softmax of `logits` (B, K, 1)."""
        return (masked_softmax(logits.mT, self.mask[:, None]) @ self.values)[:, 0]


class Lstm(nn.Module):
    """From `Items` to their states, which are H wide for each direction.

    Padding comes last, so it changes no real state. That needs no packing, which is slower on a CPU.
    """

    def __init__(self, width: int, hidden_size: int, both_ways: bool = False) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, hidden_size, batch_first=True)
        self.backwards = nn.LSTM(width, hidden_size, batch_first=True) if both_ways else None

    def forward(self, items: Items) -> Items:
        states = self.forwards(items.values)[0]
        if self.backwards is not None:
            rows, places = (torch.arange(size, device=states.device) for size in items.mask.shape)
            mirror = rows[:, None], (items.mask.sum(dim=1, keepdim=True) - 1 - places) % len(places)
            states = torch.cat([states, self.backwards(items.values[mirror])[0][mirror]], dim=-1)
        return Items(states, items.mask)


def joined(values: Tensor, *parts: Tensor) -> Items:
    """Of values (B, L, ...), those under the first mask (B, L), then those under the second, and so on."""
    rank = torch.full_like(parts[0], len(parts), dtype=torch.long)
    for number, part in reversed(list(enumerate(parts))):
        rank = rank.masked_fill(part, number)
    rank, order = rank.sort(dim=1, stable=True)
    mask = rank < len(parts)
    longest = int(mask.sum(dim=1).max())
    return Items(values[torch.arange(len(values), device=order.device)[:, None], order[:, :longest]], mask[:, :longest])


def target(posts: EncodedPosts) -> Items:
    return joined(posts.tokens, posts.target_mask)


def _parts(posts: EncodedPosts) -> tuple[Tensor, Tensor, Tensor]:
    """The masks (B, L) of the words before the target, of the target, and of the words after it."""
    own = posts.target_mask
    return posts.having(Role.BEFORE) & ~own, own, posts.having(Role.AFTER) & ~own


def sentence(posts: EncodedPosts) -> tuple[Items, Tensor]:
    """The text with the target in its place, and each token's signed distance (B, K) from the target."""
    before, own, after = _parts(posts)
    words = joined(posts.tokens, before, own, after)
    places = torch.arange(words.mask.size(1), device=own.device)
    first = before.sum(dim=1, keepdim=True)
    last = first + own.sum(dim=1, keepdim=True) - 1
    return words, (places - first).clamp(max=0) + (places - last).clamp(min=0)


def sides(posts: EncodedPosts) -> tuple[Items, Items]:
    """The text up to the end of the target, and the text from its start."""
    before, own, after = _parts(posts)
    return joined(posts.tokens, before, own), joined(posts.tokens, own, after)


def nearness(distances: Tensor, mask: Tensor) -> Tensor:
    """1 - distance / length, as (B, K, 1)."""
    return (1 - distances.abs() / mask.sum(dim=1, keepdim=True)).unsqueeze(-1)


class AdditiveAttention(nn.Module):
    """The items' mean, weighted by the softmax of u · tanh(W item + V query + b)."""

    def __init__(self, item_width: int, query_width: int, width: int) -> None:
        super().__init__()
        self.item = nn.Linear(item_width, width)
        self.query = nn.Linear(query_width, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)
        # Where tanh is nearly linear the query cancels in the softmax, and an LSTM's first states are small.
        nn.init.normal_(self.query.weight, std=4 * query_width**-0.5)
        nn.init.normal_(self.score.weight, std=2 * width**-0.5)

    def forward(self, items: Items, query: Tensor) -> Tensor:
        return items.attended(self.score((self.item(items.values) + self.query(query)[:, None]).tanh()))
