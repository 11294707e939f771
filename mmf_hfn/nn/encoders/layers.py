"""What the encoders share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mmf_hfn.nn.encoders.projection import Projection
from mmf_hfn.nn.kernels import attention
from mmf_hfn.nn.kernels.compiling import use_torchs_threads


@dataclass(frozen=True)
class Weights:
    """A checkpoint's tensors under one prefix."""

    tensors: Mapping[str, Tensor]
    prefix: str = ""

    def __truediv__(self, name: str | int) -> "Weights":
        return Weights(self.tensors, f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[self.prefix + name]

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.tensors

    def projection(self, *names: str, activation: str = "none") -> Projection:
        """Several layers that read the same input become one."""
        weights = [self[f"{name}.weight"].flatten(1) for name in names]
        bias = torch.cat([self[f"{name}.bias"] for name in names]) if f"{names[0]}.bias" in self else None
        return Projection(torch.cat(weights) if len(weights) > 1 else weights[0], bias, activation)

    def norm(self, name: str, eps: float) -> nn.Module:
        """With no bias, it is T5's, which does not centre."""
        state = {part: self[f"{name}.{part}"] for part in ("weight", "bias") if f"{name}.{part}" in self}
        norm = (nn.LayerNorm if "bias" in state else nn.RMSNorm)(len(state["weight"]), eps, device="meta")
        norm.load_state_dict(state, assign=True)
        return norm.requires_grad_(False)


class Words(nn.Module):
    """A table of token vectors. It stays as it is stored, since a few of its rows are read."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.table = table

    def forward(self, ids: Tensor, like: Tensor) -> Tensor:
        return self.table[ids.to(self.table.device)].to(like)


@dataclass(frozen=True)
class Runs:
    """Sequences laid end to end. Each run is (count, length): so many sequences of one length.

    An exported graph cannot loop over runs. It has one, which is padded, with its `mask` (count, length).
    """

    shapes: Sequence[tuple[int, int]]
    mask: Tensor | None = None

    @classmethod
    def of(cls, padded: Tensor, mask: Tensor) -> tuple[Self, Tensor]:
        """padded (B, L, D), with the padding on the right -> the runs, and their rows (T, D)."""
        if torch.compiler.is_exporting():
            return cls([(mask.size(0), mask.size(1))], mask), padded.flatten(0, 1)
        lengths, counts = mask.sum(dim=1).unique_consecutive(return_counts=True)
        return cls([*zip(counts.tolist(), lengths.tolist(), strict=True)]), padded[mask]

    def split(self, rows: Tensor) -> list[Tensor]:
        """(T, ...) -> each run's (count, length, ...)."""
        parts = rows.split([count * length for count, length in self.shapes]) if len(self.shapes) > 1 else [rows]
        return [part.unflatten(0, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def padding_bias(self, dtype: torch.dtype) -> Tensor | None:
        return None if self.mask is None else torch.where(self.mask, 0.0, -1e9).to(dtype)[:, None, None]

    def attend(self, qkv: Tensor, heads: int, bias: Tensor | None = None, scale: float | None = None) -> Tensor:
        """Queries, keys and values (T, 3 D) -> (T, D). `bias` (M, L, L) is by head, key and query."""
        plain = qkv.requires_grad or torch.compiler.is_exporting() or qkv.size(1) // (3 * heads) % attention.LANES
        if qkv.is_cpu and qkv.dtype == torch.float32 and not plain:
            use_torchs_threads()
            ends = np.repeat(*np.array(self.shapes).T[::-1]).cumsum()
            biases = np.empty((0, 0, 0), np.float32) if bias is None else bias.numpy()
            factor = np.float32(scale or (qkv.size(1) // (3 * heads)) ** -0.5)
            return torch.from_numpy(attention.attend(qkv.numpy(), np.append(0, ends), heads, biases, factor))
        attended, padding = [], self.padding_bias(qkv.dtype)
        for part in self.split(qkv):
            added = padding
            if bias is not None:
                own = bias[None, :, : part.size(1), : part.size(1)].mT
                added = own if padding is None else own + padding
            query, key, value = part.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4).unbind()
            by_head = functional.scaled_dot_product_attention(query, key, value, attn_mask=added, scale=scale)
            attended.append(by_head.transpose(1, 2).flatten(2).flatten(0, 1))
        return joined(attended)


def joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts) if len(parts) > 1 else parts[0]
