"""A linear layer with its activation, in floating point or in int8.

In int8, outliers are tamed in two steps that leave the exact product unchanged. Each input channel is scaled to
share its range with its weights (SmoothQuant), and each block of 16 channels is mixed by a Hadamard matrix (QuaRot).
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mmf_hfn.nn.kernels import int8 as kernels
from mmf_hfn.nn.kernels.compiling import use_torchs_threads

INPUT_TOP, INPUT_ZERO = 127, 128
WEIGHT_TOP = 63
"""Without VNNI, a CPU adds pairs of products in 16 bits, which 7-bit weights cannot overflow."""


def _gated(gate: Tensor, value: Tensor) -> Tensor:
    return functional.gelu(gate, approximate="tanh") * value


_GELU, _QUICK_GELU = (1.5957691, 0.07135482), (1.702, 0.0)
ACTIVATIONS: dict[str, tuple[Callable[[Tensor], Tensor], tuple[float, float]]] = {
    "none": (lambda x: x, (0.0, 0.0)),
    "gelu": (functional.gelu, _GELU),
    "quick_gelu": (lambda x: functional.silu(x * _QUICK_GELU[0]) / _QUICK_GELU[0], _QUICK_GELU),
    "gated_gelu": (lambda x: _gated(*x.chunk(2, dim=-1)), _GELU),
}
"""Each one exactly, and as the `gate` that the int8 kernel takes."""


class Projection(nn.Module):
    """(T, K) -> (T, N). `gated_gelu` multiplies the GELU of the outputs' first half by their second half."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None, activation: str = "none") -> None:
        super().__init__()
        self.activation = activation
        self.product: nn.Module = (linear := nn.Linear(1, 1, device="meta"))
        linear.weight = nn.Parameter(weight, requires_grad=False)
        linear.register_parameter("bias", None if bias is None else nn.Parameter(bias, requires_grad=False))

    def forward(self, x: Tensor) -> Tensor:
        return ACTIVATIONS[self.activation][0](self.product(x))

    def quantize_for(self, x: Tensor, product: type["Int8Product"]) -> None:
        """Turn to int8, for inputs whose channels are about as large as those of `x`."""
        weight, bias = self.product.get_parameter("weight").float(), self.product.bias
        sizes = x.flatten(0, -2).square().mean(dim=0).sqrt()
        smoothing = ((weight.norm(dim=0) + 1e-9) / (sizes + 0.05 * sizes.median() + 1e-9)).sqrt()
        bias = bias.float() if isinstance(bias, Tensor) else torch.zeros(len(weight))
        self.product, self.activation = product(weight, bias, smoothing, self.activation), "none"


class Int8Product(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, smoothing: Tensor, activation: str) -> None:
        super().__init__()
        levels, self.scales = _quantized(weight, 1 / smoothing, WEIGHT_TOP, 0, len(weight))
        self.offsets, self.smoothing, self.activation = bias.data, smoothing, activation
        self.levels = self._arranged(levels.view(torch.int8))
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def _arranged(self, levels: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_prepack(levels, [512, levels.size(1)])

    def forward(self, x: Tensor) -> Tensor:
        step = min(32, 1 << (len(x) - 1).bit_length())  # oneDNN compiles and keeps a kernel for each number of rows
        levels, scales = _quantized(x, self.smoothing, INPUT_TOP, INPUT_ZERO, -(-len(x) // step) * step)
        weights = (self.levels, self.scales, self._zeros, None)
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, INPUT_ZERO, *weights, 1.0, 0, torch.float32, "none", [], ""
        )[: len(x)]
        out = products.new_empty(len(x), products.size(1) // 2) if self.activation == "gated_gelu" else products
        gate = tuple(map(np.float32, ACTIVATIONS[self.activation][1]))
        kernels.finish(products.numpy(), scales.numpy(), self.offsets.numpy(), gate, out.numpy())
        return out


def _quantized(x: Tensor, smoothing: Tensor, top: int, zero: int, rows: int) -> tuple[Tensor, Tensor]:
    use_torchs_threads()
    arrays = (x.detach().contiguous().numpy(), smoothing.numpy())
    levels, scales = kernels.quantize(*arrays, np.float32(top), np.float32(zero), rows)
    return torch.from_numpy(levels), torch.from_numpy(scales)


@torch.no_grad()
def in_int8(network: nn.Module, *typical_inputs: Tensor, product: type[Int8Product] = Int8Product) -> nn.Module:
    """`network`, changed in place. Each projection turns as the inputs reach it, so it is never all in float32."""
    projections = [part for part in network.modules() if isinstance(part, Projection)]
    spared = {part.product for part in projections}
    for part in set(network.modules()) - spared:
        part._apply(lambda values: values.float(), recurse=False)
    hooks = [
        part.register_forward_pre_hook(lambda part, given: part.quantize_for(given[0], product)) for part in projections
    ]
    network.eval()(*typical_inputs)
    for hook in hooks:
        hook.remove()
    return network
