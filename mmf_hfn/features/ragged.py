"""Items with different numbers of rows, and the one call that pads them into a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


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

    def padded(self, items: Tensor | slice = slice(None)) -> tuple[Tensor, Tensor]:
        """The chosen items (B, longest, width) and their mask (B, longest)."""
        lengths = self.lengths[items]
        steps = torch.arange(max(1, int(lengths.max())))
        mask = steps < lengths.unsqueeze(1)
        return take_rows(self.values(), self.starts[items].unsqueeze(1) + steps, mask), mask


def take_rows(values: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
    """values (R, width) at rows (B, K) -> (B, K, width).

    Padding repeats row 0, which is finite and costs no second pass over the batch.
    """
    if not len(values):
        return values.new_zeros(*rows.shape, values.size(1))
    return values.index_select(0, (rows * mask).flatten()).unflatten(0, rows.shape)
