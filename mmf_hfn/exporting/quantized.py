"""The int8 arithmetic of `nn.encoders.projection`, in ONNX's standard operators."""

from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from mmf_hfn.nn.encoders.layers import Words
from mmf_hfn.nn.encoders.projection import ACTIVATIONS, INPUT_TOP, INPUT_ZERO, Int8Product, Projection, in_int8
from mmf_hfn.nn.kernels.int8 import BLOCK, SMALLEST

_LARGE = 2**14  # weights. A smaller layer is not worth rounding.


class PortableProduct(Int8Product):
    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.rotation = torch.from_numpy(hadamard(BLOCK)).float() / BLOCK**0.5
        self.zero = torch.tensor(INPUT_ZERO, dtype=torch.uint8)

    def _arranged(self, levels: Tensor) -> Tensor:
        return levels.T.contiguous()

    def forward(self, x: Tensor) -> Tensor:
        rotated = ((x * self.smoothing).reshape(-1, BLOCK) @ self.rotation).view_as(x)
        scales = rotated.abs().amax(dim=-1, keepdim=True).clamp(min=float(SMALLEST)) / INPUT_TOP
        levels = (rotated / scales).round()
        if torch.compiler.is_exporting():
            inputs, shape = (
                ((levels + INPUT_ZERO).to(torch.uint8), self.levels, self.zero),
                (*x.shape[:-1], len(self.scales)),
            )
            products = torch.onnx.ops.symbolic("MatMulInteger", inputs, dtype=torch.int32, shape=shape).float()
        else:
            products = levels @ self.levels.float()
        return ACTIVATIONS[self.activation][0](products * self.scales * scales + self.offsets)


class ByteTable(nn.Module):
    """Token vectors as bytes, with a scale for each."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.scales = table.abs().amax(dim=1, keepdim=True).float().clamp(min=float(SMALLEST)) / INPUT_TOP
        parts = zip(table.split(4096), self.scales.split(4096), strict=True)
        self.levels = torch.cat([(rows / scales).round().to(torch.int8) for rows, scales in parts])

    def forward(self, ids: Tensor, *_: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.levels).float() * nn.functional.embedding(ids, self.scales)


def portable(encoder: nn.Module, typical_inputs: tuple[Tensor, ...], dtype: torch.dtype) -> nn.Module:
    """Any encoder, changed in place, in int8 or float32. Convolutions stay in float32."""
    owned = {part.product for part in encoder.modules() if isinstance(part, Projection)}
    for name, part in list(encoder.named_modules()):
        if dtype != torch.int8:
            if isinstance(part, Words):
                part.table = part.table.float()
        elif isinstance(part, Words) or (type(part) is nn.Embedding and part.weight.numel() > _LARGE):
            encoder.set_submodule(name, ByteTable(part.table if isinstance(part, Words) else part.weight.data))
        elif (
            type(part) is nn.Linear
            and part not in owned
            and part.weight.numel() >= _LARGE
            and not part.in_features % BLOCK
        ):
            encoder.set_submodule(name, Projection(part.weight.data, part.bias))
    if dtype != torch.int8:
        return encoder.float().eval()
    in_int8(encoder, *typical_inputs, product=PortableProduct)
    for name, buffer in list(encoder.named_buffers()):
        if name.endswith((".keys", ".values")):  # T5's, which it widens as it uses them
            buffer.data = buffer.half()
    return encoder
