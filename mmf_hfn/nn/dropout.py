"""Dropout and attention that are cheap on a CPU, where torch draws one random number at a time."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_PLACES = 2**20


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Draws one number: where the mask starts in a long random one that was made beforehand."""
    if not (training and input.is_cpu and 0 < p < 1) or inplace:
        return functional.dropout(input, p, training, inplace)
    start = int(torch.randint(_PLACES, ()))
    masks = _long_mask(p, input.dtype, 1 << (input.numel() + _PLACES).bit_length())
    return input * masks[start : start + input.numel()].view(input.shape)


@lru_cache(maxsize=16)
def _long_mask(p: float, dtype: torch.dtype, length: int) -> Tensor:
    """Zeros and 1 / (1 - p). The rate follows that value as `dtype` rounds it, so the mean stays 1."""
    scale = torch.tensor(1 / (1 - p), dtype=dtype)
    kept = np.random.default_rng(0).random(length, np.float32) < 1 / scale.item()
    return torch.from_numpy(kept) * scale


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.training)


class CheapOnCpu(TorchFunctionMode):
    """Within it, any model's dropout is the one above, on its attention weights too.

    Attention in bfloat16 uses plain products even with no dropout: they beat the CPU's fused kernel.
    """

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = kwargs or {}
        if func is functional.dropout:
            return dropout(*args, **options)
        attends = func is functional.scaled_dot_product_attention and len(args) == 3
        if attends and (options.get("dropout_p") or args[0].dtype == torch.bfloat16):
            plain = {name: value for name, value in options.items() if name in ("attn_mask", "dropout_p", "scale")}
            if not any(options[name] for name in options.keys() - plain.keys()):
                return _attention(*args, **plain)
        return func(*args, **options)


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0.0,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> Tensor:
    logits = query * (scale or query.size(-1) ** -0.5) @ key.mT
    if attn_mask is not None:
        # A finite floor keeps a row with nothing to attend to from turning into NaN.
        bias = torch.where(attn_mask, 0.0, -1e4) if attn_mask.dtype == torch.bool else attn_mask.clamp(min=-1e4)
        logits += bias.to(logits.dtype)
    return dropout(logits.softmax(dim=-1), dropout_p) @ value
