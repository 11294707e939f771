"""Posts as runs of words, and the sums over their windows."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Words:
    """A batch with no padding: post b is `ids[offsets[b] : offsets[b + 1]]`."""

    ids: Tensor
    offsets: Tensor

    def to(self, *args: Any, **kwargs: Any) -> Self:
        return type(self)(self.ids.to(*args, **kwargs), self.offsets.to(*args, **kwargs))

    @property
    def lengths(self) -> Tensor:
        return self.offsets[1:] - self.offsets[:-1]

    def posts(self) -> Tensor:
        """(T,) the post of each word."""
        return self.starts().cumsum(dim=0) - 1

    def starts(self) -> Tensor:
        """(T,) how many posts start at each word."""
        return self.offsets.new_zeros(self.ids.size(0) + 1).scatter_add(0, self.offsets, torch.ones_like(self.offsets))[
            :-1
        ]


def span_sums(values: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """values (T, width) -> the sum of each `values[start:end]`."""
    if values.device.type == "mps":  # it has no float64, and a long running total needs it
        return span_sums(values.cpu(), starts.cpu(), ends.cpu()).to(values.device)
    totals = torch.nn.functional.pad(values.cumsum(dim=0, dtype=torch.float64), (0, 0, 1, 0))
    return (totals[ends] - totals[starts]).to(values.dtype)


def sentiment_windows(words: Words, size: int, overhang: bool) -> tuple[Tensor, Tensor, Tensor]:
    """The post, start and end of every run of `size` words. A shorter post, even empty, is one run.

    With `overhang` the window also slides in and out over the post's ends, so that every word is in
    as many windows as any other.
    """
    spans = words.lengths.clamp(max=size)
    margins = (spans - 1).clamp(min=0) * overhang
    counts = words.lengths - spans + 1 + 2 * margins
    posts = torch.repeat_interleave(counts)
    firsts = words.offsets[:-1] - margins - (counts.cumsum(0) - counts)
    starts = torch.arange(len(posts), device=posts.device) + firsts[posts]
    return posts, starts.maximum(words.offsets[posts]), (starts + spans[posts]).minimum(words.offsets[posts + 1])


def window_shares(words: Words, size: int, overhang: bool) -> Tensor:
    """(T,) the share of its post's `sentiment_windows` that each word is in."""
    posts = words.posts()
    lengths = words.lengths[posts]
    spans = lengths.clamp(max=size)
    if overhang:
        return spans / (lengths + spans - 1)
    places = torch.arange(posts.size(0), device=posts.device) - words.offsets[posts]
    return (places.minimum(lengths - spans) - (places - spans + 1).clamp(min=0) + 1) / (lengths - spans + 1)


def context_windows(words: Words, size: int) -> tuple[Tensor, Tensor]:
    """The start and end of the window centred on each word, cut at the ends of its post."""
    posts, places = words.posts(), torch.arange(len(words.ids), device=words.ids.device)
    starts = torch.maximum(places - size // 2, words.offsets[posts])
    return starts, torch.minimum(places + size // 2 + 1, words.offsets[posts + 1])
