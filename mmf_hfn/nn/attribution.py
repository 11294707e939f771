"""Sharing a score out among a text's tokens, by integrated gradients."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

_HALFWAY = 0.5
"""Where the one gradient is taken. It costs several predictions, and more steps found hardly better words."""


def token_effects(
    words: nn.Module, network: Callable[..., Tensor], inputs: Sequence[Any], gradient: Tensor, movable: Tensor
) -> Tensor:
    """Each token's part (B, L) in `(network(*inputs) * gradient).sum()`. `words` is its table of token vectors.

    The vectors of the `movable` tokens (B, L) grow from nothing. The others, such as a question's, stay as they are.
    """
    scales = torch.where(movable, _HALFWAY, 1.0).requires_grad_()
    with torch.enable_grad(), _scaling_once(words, scales):
        output = network(*inputs)
        return torch.autograd.grad(output, scales, gradient.to(output))[0] * movable


def _scaling_once(words: nn.Module, scales: Tensor) -> Any:
    """A decoder may read the same table again."""

    def scale(_: nn.Module, given: Any, vectors: Tensor) -> Tensor:
        hook.remove()
        return (vectors * scales[..., None]).to(vectors.dtype)

    hook = words.register_forward_hook(scale)
    return hook


def log_odds(scores: Tensor, labels: Tensor) -> Tensor:
    """scores (B, C) -> (B,), of each post's label against the others. Unlike a probability, it does not saturate."""
    return scores.gather(1, labels[:, None])[:, 0] - scores.scatter(1, labels[:, None], -torch.inf).logsumexp(dim=1)
