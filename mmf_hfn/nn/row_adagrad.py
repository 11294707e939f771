"""An optimizer whose step costs only as much as the rows that a batch used."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from mmf_hfn.nn.kernels.compiling import Array, cached, use_torchs_threads


class RowAdagrad(torch.optim.Optimizer):
    """Adagrad with one accumulator for each row of a matrix: SGD, with a step size for each word.

    Args:
        eps: is added to the root of the accumulator. Rows whose gradients stay below it, which are
            the rare words, move in proportion to their evidence instead of by a full step.
    """

    def __init__(self, params: Iterable[Any], lr: float = 0.1, eps: float = 1e-10) -> None:
        if lr < 0 or eps <= 0:
            raise ValueError(f"lr must not be negative and eps must be positive, not {lr} and {eps}")
        super().__init__(params, {"lr": lr, "eps": eps})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    state = self.state[weight]
                    if not state:
                        state["squares"] = weight.new_zeros(len(weight))
                    _update(weight, weight.grad, state["squares"], group["lr"], group["eps"])


def _update(weight: Tensor, gradient: Tensor, squares: Tensor, lr: float, eps: float) -> None:
    if gradient.is_sparse and weight.is_cpu and hasattr(gradient, "_indices"):
        rows, values = gradient._indices()[0].numpy(), gradient._values().contiguous().numpy()
        if not (rows[1:] > rows[:-1]).all():
            rows, values = _coalesced(rows, values, len(weight))
        norms = torch.from_numpy(values).norm(dim=1).numpy()
        use_torchs_threads()
        _update_rows(weight.detach().numpy(), rows, values, norms, squares.numpy(), np.float32(lr), np.float32(eps))
    else:
        matrix, change = weight.view(len(weight), -1), gradient.to_dense().reshape(len(weight), -1)
        squares += change.square().mean(dim=1)
        matrix.addcdiv_(change, (squares.sqrt() + eps).unsqueeze(1), value=-lr)


@cached(parallel=True)
def _update_rows(
    weight: Array, rows: Array, values: Array, norms: Array, squares: Array, lr: float, eps: float
) -> None:
    for slot in prange(len(rows)):
        row = rows[slot]
        squares[row] += norms[slot] * norms[slot] / np.float32(values.shape[1])
        step = lr / (np.sqrt(squares[row]) + eps)
        for q in range(values.shape[1]):
            weight[row, q] -= step * values[slot, q]


@cached()
def _coalesced(rows: Array, values: Array, table_size: int) -> tuple[Array, Array]:
    """Each row once, with its values summed. torch's `coalesce` sorts, and takes longer than the step."""
    slots, distinct, sums = np.zeros(table_size, np.int32), np.empty_like(rows), np.zeros_like(values)
    count = 0
    for place, row in enumerate(rows):
        if not slots[row]:
            distinct[count] = row
            count += 1
            slots[row] = count
        for q in range(values.shape[1]):
            sums[slots[row] - 1, q] += values[place, q]
    return distinct[:count], sums[:count]
