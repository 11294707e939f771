"""Ridge regression in closed form, with the predictions that it would make for rows that it had not seen."""

from dataclasses import dataclass

import torch
from torch import Tensor

PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)
"""For features whose rows have a squared length of about 1."""


@dataclass(frozen=True)
class RidgeFit:
    """`features @ weight + bias` predicts. `held_out` (N, C) is what each row gets when its group is left out."""

    weight: Tensor
    bias: Tensor
    held_out: Tensor


def fit_ridge(features: Tensor, targets: Tensor, groups: Tensor, may_abstain: bool = False) -> RidgeFit:
    """features (N, D), targets (N, C) and groups (N,). The penalty is the one with the least held-out error.

    With `may_abstain`, it can be so large that next to nothing is learnt.
    """
    mean, bias = features.mean(dim=0), targets.mean(dim=0)
    x, y = features - mean, targets - bias
    # x xᵀ = basis diag(values) basisᵀ, from whichever of the two Gram matrices is the smaller.
    values, vectors = torch.linalg.eigh((x @ x.T if len(x) <= x.size(1) else x.T @ x).double())
    kept = values > 1e-6 * values[-1].clamp(min=1e-6)
    values, vectors = values[kept].float(), vectors[:, kept].float()
    basis = vectors if len(x) <= x.size(1) else x @ vectors / values.sqrt()

    projected, shared = basis.T @ y, _groups_by_size(groups)
    errors = {
        penalty: _held_out_errors(basis, values / (values + penalty), y, projected, shared)
        for penalty in (*PENALTIES, *(30.0, 100.0, 1000.0) * may_abstain)
    }
    penalty = min(errors, key=lambda penalty: float(errors[penalty].square().sum()))
    weight = x.T @ (basis @ (projected / (values + penalty)[:, None]))
    return RidgeFit(weight, bias - mean @ weight, targets - errors[penalty])


def _groups_by_size(groups: Tensor) -> list[Tensor]:
    """For each size of group above 1, the rows (groups, size)."""
    _, numbers, sizes = groups.unique(return_inverse=True, return_counts=True)
    order = numbers.argsort(stable=True)
    return [order[sizes[numbers[order]] == size].view(-1, size) for size in sizes[sizes > 1].unique().tolist()]


def _held_out_errors(basis: Tensor, shrinkage: Tensor, y: Tensor, projected: Tensor, shared: list[Tensor]) -> Tensor:
    """With the hat matrix H, a group's errors when it is left out are (I - H_gg)⁻¹ times its errors when it is in."""
    residuals = y - basis @ (shrinkage[:, None] * projected)
    errors = residuals / (1 - 1 / len(y) - basis.square() @ shrinkage).clamp(min=1e-6)[:, None]
    for rows in shared:
        root = torch.cat([basis[rows] * shrinkage.sqrt(), torch.full((*rows.shape, 1), len(y) ** -0.5)], dim=2)
        size, rank, own = rows.size(1), root.size(2), residuals[rows]
        if size <= rank:  # H_gg is root rootᵀ
            errors[rows] = torch.linalg.solve((1 + 1e-6) * torch.eye(size) - root @ root.mT, own)
        else:  # by Woodbury's identity, so that a huge group needs no huge matrix
            errors[rows] = own + root @ torch.linalg.solve((1 + 1e-6) * torch.eye(rank) - root.mT @ root, root.mT @ own)
    return errors
