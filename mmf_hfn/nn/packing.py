"""Making a frozen encoder faster in bfloat16 on a CPU.

Its linear layers make the oneDNN calls that `torch.compile` makes, with no compiler and no wait.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from mmf_hfn.nn.dropout import CheapOnCpu
from mmf_hfn.nn.precision import compute_dtype

ARITHMETIC_VERSION = 2
"""Part of the key of stored states."""
_QUICK_GELU = 1.702  # x·sigmoid(1.702 x), which is swish(1.702 x) / 1.702
_USUAL_ROWS = 1024


@torch.no_grad()
def frozen_for_speed(network: nn.Module, dtype: torch.dtype, device: torch.device) -> nn.Module:
    """`network` in `dtype` on `device`, changed in place, for inference only."""
    # A rotary frequency in bfloat16 puts late positions at wrong angles.
    rotary = {name: buffer for name, buffer in network.named_buffers() if name.endswith("inv_freq")}
    _pack(network.eval(), dtype, device)
    for name, buffer in rotary.items():
        owner, _, attribute = name.rpartition(".")
        setattr(network.get_submodule(owner), attribute, buffer.to(device))
    return network


def _pack(network: nn.Module, dtype: torch.dtype, device: torch.device) -> None:
    native_bfloat16 = device.type == "cpu" and dtype == compute_dtype("auto", device) == torch.bfloat16
    has_calls = all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise"))
    if not (native_bfloat16 and torch.backends.mkldnn.is_available() and has_calls):
        network.to(device, dtype)
        return
    activations = dict(filter(None, map(_take_activation, list(network.modules()))))
    for block in list(network.modules()):
        _fold_batch_norms(block)
    for layer in network.to(dtype).modules():
        if type(layer) is nn.Linear:
            # Otherwise oneDNN rearranges the weights at every call. They stay too, for models that read them.
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, _USUAL_ROWS)
            layer.forward = partial(_linear, packed, layer.bias, activations.get(layer, "none"))  # type: ignore[method-assign]
    network.forward = partial(_with_plain_attention, network.forward)


def _with_plain_attention(forward: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    with CheapOnCpu():
        return forward(*inputs)


def _fold_batch_norms(block: nn.Module) -> None:
    """In a ResNet, `bn2` always follows `conv2`, so its scale and shift can join those weights."""
    parts = dict(block.named_children()) if type(block).__name__ in ("ResNet", "BasicBlock", "Bottleneck") else {}
    for number in "123":
        conv, norm = parts.get(f"conv{number}"), parts.get(f"bn{number}")
        if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
            block.add_module(f"conv{number}", fuse_conv_bn_eval(conv, norm))
            block.add_module(f"bn{number}", nn.Identity())


def _linear(weight: Tensor, bias: Tensor | None, activation: str, x: Tensor) -> Tensor:
    approximation = "none" if activation == "gelu" else ""
    return torch.ops.mkldnn._linear_pointwise(x.to(weight.dtype), weight, bias, activation, [], approximation)


def _take_activation(block: nn.Module) -> tuple[nn.Module, str] | None:
    """Remove the activation from a feed-forward block of a known kind, and say which layer must now apply it."""
    parts = dict(block.named_children())
    kind, inner = type(block).__name__, {name: type(part).__name__ for name, part in parts.items()}
    if kind in ("BertIntermediate", "RobertaIntermediate") and inner.get("intermediate_act_fn") == "GELUActivation":
        block.intermediate_act_fn = nn.Identity()
        return parts["dense"], "gelu"
    if kind == "Mlp" and [inner.get(name) for name in ("fc1", "act", "norm")] == ["Linear", "QuickGELU", "Identity"]:
        block.act = nn.Identity()
        for weights in parts["fc1"].parameters():
            weights.mul_(_QUICK_GELU)
        parts["fc2"].get_parameter("weight").div_(_QUICK_GELU)
        return parts["fc1"], "swish"
    return None
