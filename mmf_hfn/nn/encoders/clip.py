"""CLIP's vision transformer, as timm stores it."""

import re

import torch
from torch import Tensor, nn

from mmf_hfn.nn.encoders.layers import Runs, Weights

_EPS, _HEAD_WIDTH = 1e-5, 64


class Clip(nn.Module):
    """Gives the class token's last state."""

    filters: Tensor
    positions: Tensor
    first: Tensor

    @staticmethod
    def fits(architecture: str) -> bool:
        return bool(re.fullmatch(r"vit_(base|large)_patch(16|32)_clip(_quickgelu)?_\d+", architecture))

    def __init__(self, architecture: str, weights: Weights) -> None:
        super().__init__()
        self.patch = weights["patch_embed.proj.weight"].size(-1)
        # Never in int8: a patch's fine detail is lost beside its brightness.
        self.register_buffer("filters", weights["patch_embed.proj.weight"].flatten(1).T)
        self.register_buffer("positions", weights["pos_embed"][0, 1:])
        self.register_buffer("first", weights["cls_token"][0] + weights["pos_embed"][0, :1])
        self.first_norm, self.last_norm = weights.norm("norm_pre", _EPS), weights.norm("norm", _EPS)
        depth = sum(name.endswith("norm1.weight") for name in weights.tensors)
        activation = "quick_gelu" if "quickgelu" in architecture else "gelu"
        self.layers = nn.ModuleList(_Layer(weights / "blocks" / number, activation) for number in range(depth))

    def forward(self, photos: Tensor) -> Tensor:
        """(P, 3, side, side) -> (P, G)."""
        squares = photos.unflatten(3, (-1, self.patch)).unflatten(2, (-1, self.patch)).permute(0, 2, 4, 1, 3, 5)
        patches = squares.flatten(3).flatten(1, 2) @ self.filters + self.positions
        x = self.first_norm(torch.cat([self.first.expand(photos.size(0), 1, -1), patches], dim=1))
        for layer in list(self.layers)[:-1]:
            x = layer(x, x.size(1))
        return self.last_norm(self.layers[-1](x, 1)[:, 0])


class _Layer(nn.Module):
    def __init__(self, weights: Weights, activation: str) -> None:
        super().__init__()
        self.first_norm, self.second_norm = weights.norm("norm1", _EPS), weights.norm("norm2", _EPS)
        self.qkv, self.mix = weights.projection("attn.qkv"), weights.projection("attn.proj")
        self.widen, self.narrow = weights.projection("mlp.fc1", activation=activation), weights.projection("mlp.fc2")

    def forward(self, x: Tensor, kept: int) -> Tensor:
        """(P, L, G) -> the first `kept` tokens' (P, kept, G)."""
        count, length, width = x.shape
        attended = Runs([(count, length)]).attend(self.qkv(self.first_norm(x).flatten(0, 1)), width // _HEAD_WIDTH)
        x = self.mix(attended.view_as(x)[:, :kept].flatten(0, 1)).add_(x[:, :kept].flatten(0, 1))
        return self.narrow(self.widen(self.second_norm(x))).add_(x).view(count, kept, width)
