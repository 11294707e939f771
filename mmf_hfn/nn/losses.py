"""HFN's losses. Each is a mean over the batch, and takes log-probabilities."""

import torch
from torch import Tensor
from torch.nn import functional


def decision_loss(scores: Tensor, decisions: Tensor, targets: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Eq. 8: the cross-entropies of the final decision (B, C) and of each classifier's (B, 3, C)."""
    every = torch.cat([scores.unsqueeze(1), decisions], dim=1)
    return -(every.take_along_dim(targets[:, None, None], dim=-1).sum(dim=(1, 2)) * weights).mean()


def similarity_loss(decisions: Tensor) -> Tensor:
    """Eq. 9: the cosines of the classifiers' probabilities (B, 3, C), over all ordered pairs."""
    directions = functional.normalize(decisions.exp(), dim=-1)
    # |Σ u|² holds every ordered pair, and each unit vector with itself.
    return (directions.sum(dim=1).square().sum(dim=-1) - decisions.size(1)).mean()
