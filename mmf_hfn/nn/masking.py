"""Reductions that ignore padding. Padded values must be finite, and each row must have a real one."""

from collections.abc import Callable

import torch
from torch import Tensor


def masked_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis; `mask` broadcasts to `logits`."""
    return torch.softmax(logits + torch.where(mask, 0.0, -torch.inf).to(logits.dtype), dim=-1)


def masked_sum(values: Tensor, mask: Tensor) -> Tensor:
    """values (B, N, D), mask (B, N) -> (B, D)."""
    return (values * mask.unsqueeze(-1)).sum(dim=1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """values (B, N, D), mask (B, N) -> (B, D)."""
    return masked_sum(values, mask) / mask.sum(dim=1, keepdim=True)


def mean_or_zero(values: Tensor, mask: Tensor) -> Tensor:
    """As `masked_mean`, where a row may have nothing real."""
    return masked_sum(values, mask) / mask.sum(dim=1, keepdim=True).clamp(min=1)


def masked_max(values: Tensor, mask: Tensor) -> Tensor:
    """values (B, N, D), mask (B, N) -> (B, D)."""
    return (values + torch.where(mask, 0.0, -torch.inf).to(values.dtype).unsqueeze(-1)).amax(dim=1)


def filled_where_empty(values: Tensor, mask: Tensor, stand_in: Tensor) -> tuple[Tensor, Tensor]:
    """values (B, N, D) and mask (B, N), with `stand_in` (D,) as the one item of each row that has none."""
    first_slot = torch.arange(mask.size(1), device=mask.device) == 0
    needed = first_slot & ~mask.any(dim=1, keepdim=True)
    return torch.where(needed.unsqueeze(-1), stand_in.to(values.dtype), values), mask | needed


Pool = Callable[[Tensor, Tensor], Tensor]
POOLING: dict[str, Pool] = {"max": masked_max, "avg": masked_mean}
