"""CLIP's text transformer, which turns descriptions into directions among a photo's features."""

import torch
from torch import Tensor
from torch.nn import functional

from mmf_hfn.nn.encoders.layers import Runs, Weights
from mmf_hfn.nn.encoders.projection import Projection

_EPS, _HEAD_WIDTH = 1e-5, 64


def described(weights: Weights, ids: Tensor) -> Tensor:
    """The tokens (L,) of one description -> its unit vector. `weights` are in OpenCLIP's layout, in float32."""
    x = weights["token_embedding.weight"][ids] + weights["positional_embedding"][: len(ids)]
    heads, runs = x.size(1) // _HEAD_WIDTH, Runs([(1, len(ids))])
    later = torch.full((len(ids), len(ids)), -1e9).tril(-1).repeat(heads, 1, 1)  # no token sees a later one
    for number in range(
        sum(name.startswith("transformer.") and name.endswith("ln_1.bias") for name in weights.tensors)
    ):
        layer = weights / "transformer.resblocks" / number
        qkv = Projection(layer["attn.in_proj_weight"], layer["attn.in_proj_bias"])(layer.norm("ln_1", _EPS)(x))
        x = x + layer.projection("attn.out_proj")(runs.attend(qkv, heads, later))
        x = x + layer.projection("mlp.c_proj")(
            layer.projection("mlp.c_fc", activation="quick_gelu")(layer.norm("ln_2", _EPS)(x))
        )
    return functional.normalize(weights.norm("ln_final", _EPS)(x)[-1] @ weights["text_projection"], dim=0)
