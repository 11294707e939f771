"""Gradients that share a prediction out among its inputs: layer-wise relevance propagation, as in AttnLRP.

A plain gradient through a normalisation is orthogonal to its input, so gradient × input says little in a
transformer. These rules leave every value as it is, and change only what flows back.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class _Scaled(torch.autograd.Function):
    """`value`, whose gradient goes to `source`, times `factor`."""

    @staticmethod
    def forward(ctx: Any, source: Tensor, value: Tensor, factor: Tensor | float) -> Tensor:
        ctx.factor = factor
        return value

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient * ctx.factor, None, None


def _share(x: Tensor, share: float) -> Tensor:
    return _Scaled.apply(x, x.detach(), share) if x.requires_grad else x


def gated(gate: Tensor, value: Tensor) -> Tensor:
    """GELU(gate) × value. Each factor gets half of the product's relevance."""
    return _share(functional.gelu(gate, approximate="tanh") * value, 0.5)


def _activation(function: Callable[..., Tensor], x: Tensor, *args: Any, **options: Any) -> Tensor:
    value = function(x.detach(), *args, **options)
    return _Scaled.apply(x, value, (value / x.detach()).nan_to_num_(0.5))


def _norm(
    function: Callable[..., Tensor], x: Tensor, shape: Any, weight: Any = None, *args: Any, **options: Any
) -> Tensor:
    """The deviation is held constant."""
    value = function(x.detach(), shape, weight, *args, **options)
    x = x - x.mean(dim=-1, keepdim=True) if function is functional.layer_norm else x
    deviation = torch.linalg.vector_norm(x.detach(), dim=-1, keepdim=True) / x.size(-1) ** 0.5 + 1e-6
    return _Scaled.apply(x, value, (1.0 if weight is None else weight.detach()) / deviation)


def _attention(
    function: Callable[..., Tensor], query: Tensor, key: Tensor, value: Tensor, *args: Any, **options: Any
) -> Tensor:
    """Each of its two products shares its relevance equally between its factors."""
    return function(_share(query, 0.25), _share(key, 0.25), _share(value, 0.5), *args, **options)


_RULES: dict[Callable[..., Any], Callable[..., Tensor]] = {
    functional.gelu: _activation,
    functional.silu: _activation,
    functional.layer_norm: _norm,
    functional.rms_norm: _norm,
    functional.scaled_dot_product_attention: _attention,
}


class Relevance(TorchFunctionMode):
    """Within it, any network follows the rules."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _RULES and any(getattr(value, "requires_grad", False) for value in args[:3]):
            return _RULES[func](func, *args, **kwargs or {})
        return func(*args, **kwargs or {})


def token_relevance(
    words: nn.Module, network: Callable[..., Tensor], inputs: Sequence[Any], gradient: Tensor
) -> Tensor:
    """Each token's part (B, L) in `(network(*inputs) * gradient).sum()`. `words` is its table of token vectors."""
    vectors: list[Tensor] = []

    def watch(_: nn.Module, given: Any, output: Tensor) -> Tensor:
        vectors.append(output.detach().requires_grad_())
        return vectors[-1].clone()

    with torch.enable_grad(), words.register_forward_hook(watch):
        with Relevance():
            output = network(*inputs)
        [found] = torch.autograd.grad(output, vectors[0], gradient.to(output))
    return (found.float() * vectors[0].detach()).sum(dim=-1)


def log_odds(scores: Tensor, labels: Tensor) -> Tensor:
    """scores (B, C) -> (B,), of each post's label against the others. Unlike a probability, it does not saturate."""
    return scores.gather(1, labels[:, None])[:, 0] - scores.scatter(1, labels[:, None], -torch.inf).logsumexp(dim=1)
