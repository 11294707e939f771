"""Items with different numbers of rows, and the one call that pads them into a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

_TOKENS_PER_BATCH, _TOKENS_PER_GPU_BATCH = 2048, 65536


@dataclass(frozen=True)
class Ragged:
    """Item i is `values()[starts[i] : starts[i] + lengths[i]]`.

    `values` is a call so that a memory map opens only in the process that reads it.
    """

    values: Callable[[], Tensor]
    starts: Tensor
    lengths: Tensor

    @classmethod
    def of(cls, items: Sequence[Tensor]) -> Self:
        values = torch.cat(list(items))
        lengths = torch.tensor([len(item) for item in items])
        return cls(lambda: values, lengths.cumsum(0) - lengths, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def rows(self) -> Tensor:
        """The places in `values()` of every item's rows, in turn."""
        shifts = self.starts - (self.lengths.cumsum(0) - self.lengths)
        return shifts.repeat_interleave(self.lengths) + torch.arange(int(self.lengths.sum()))

    def padded(self, items: Tensor | slice = slice(None), limit: int = 0) -> tuple[Tensor, Tensor]:
        """The chosen items (B, longest, width) and their mask (B, longest). With a `limit`, see `usual_length`."""
        rows, mask = self.padded_rows(items, limit)
        return take_rows(self.values(), rows, mask), mask

    def padded_rows(self, items: Tensor | slice, limit: int) -> tuple[Tensor, Tensor]:
        """Where in `values()` the rows of `padded` lie, and their mask."""
        lengths = self.lengths[items]
        steps = torch.arange(usual_length(max(1, int(lengths.max())), limit))
        return self.starts[items].unsqueeze(1) + steps, steps < lengths.unsqueeze(1)


def usual_length(longest: int, limit: int) -> int:
    """`longest`, rounded up by under an eighth but not past `limit`.

    Each new shape has its own compiled kernels and splinters the heap, so memory would grow through a run.
    """
    step = 1 << max(0, longest.bit_length() - 4)
    return max(longest, min(limit, -(-longest // step) * step))


def batches_by_length(lengths: Tensor, limit: int, device: torch.device) -> Iterator[Tensor]:
    """The places of the items, in batches of like length, which waste little on padding."""
    lengths, order = lengths.sort(descending=True, stable=True)
    budget = _TOKENS_PER_GPU_BATCH if device.type == "cuda" else _TOKENS_PER_BATCH
    start = 0
    while start < len(order):
        length = usual_length(int(lengths[start]), limit)
        alike = int((lengths[start : start + budget // length] > 0.9 * length).sum())
        size = max(1, alike, budget // 8 // length)  # a smaller one wastes more than it pads
        yield order[start : start + size]
        start += size


def batches_of_tokens(lengths: Tensor, device: torch.device, share: float = 1.0) -> Iterable[Tensor]:
    """For an encoder that computes on no padding: the places of the items by length, in batches of equal work."""
    lengths, order = lengths.sort(descending=True, stable=True)
    budget = share * (_TOKENS_PER_GPU_BATCH if device.type == "cuda" else _TOKENS_PER_BATCH / 2)
    size = lengths.sum() / (lengths.sum() / budget).round().clamp(min=1)
    return order.split(((lengths.cumsum(0) - lengths) // size).unique_consecutive(return_counts=True)[1].tolist())


def take_rows(values: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
    """values (R, width) at rows (B, K) -> (B, K, width).

    Padding repeats row 0, which is finite and costs no second pass over the batch.
    """
    if not len(values):
        return values.new_zeros(*rows.shape, values.size(1))
    return values.index_select(0, (rows * mask).flatten()).unflatten(0, rows.shape)
