"""The fusions of Table 8, by the names that `model_config.hfn.fusion` takes."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.fusion import FirstStep, FirstTwoSteps, Fused, Fusion, RepresentationFusion
from mmf_hfn.nn.masking import masked_mean


class _OfTwoVectors(Fusion):
    """Joins T_CLS and the images' mean, which is first projected to the same width."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.image_projection = nn.Linear(image_width, text_width)
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tensor, token_mask: Tensor, summary: Tensor, images: Tensor, image_mask: Tensor) -> Fused:
        return self.dropout(self.join(summary, self.image_projection(masked_mean(images, image_mask)))), None

    def join(self, text: Tensor, image: Tensor) -> Tensor:
        raise NotImplementedError


class Add(_OfTwoVectors):
    def join(self, text: Tensor, image: Tensor) -> Tensor:
        return text + image


class Mul(_OfTwoVectors):
    def join(self, text: Tensor, image: Tensor) -> Tensor:
        return text * image


class Concat(_OfTwoVectors):
    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.width = 2 * text_width

    def join(self, text: Tensor, image: Tensor) -> Tensor:
        return torch.cat([text.float(), image.float()], dim=-1)


FUSIONS: dict[str, type[Fusion]] = {
    "concat": Concat,
    "add": Add,
    "mul": Mul,
    "step1": FirstStep,
    "step12": FirstTwoSteps,
    "step123": RepresentationFusion,
}
"""Add your own to name it in a config."""
