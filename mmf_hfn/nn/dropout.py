"""Dropout that is cheap on a CPU, where torch draws one random number at a time."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """Cuts each 64-bit draw into four decisions. The rate is exact to 1 / 65,536."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * _LEVELS)
        if not (self.training and input.is_cpu and 0 < dropped < _LEVELS):
            return super().forward(input)
        draws = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        return input * (levels >= dropped - _LEVELS // 2).to(input.dtype) * (_LEVELS / (_LEVELS - dropped))
