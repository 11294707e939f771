from torch import Tensor, nn

from mmf_hfn.nn.ablations import FUSIONS
from mmf_hfn.nn.fusion import Fused, Fusion
from mmf_hfn.nn.masking import masked_mean


class Gated(Fusion):
    """The images decide how much of each of the text's features passes."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.gate = nn.Linear(image_width, text_width)

    def forward(self, tokens: Tensor, token_mask: Tensor, summary: Tensor, images: Tensor, image_mask: Tensor) -> Fused:
        return summary * self.gate(masked_mean(images, image_mask)).sigmoid(), None


FUSIONS["gated"] = Gated
