"""HFN's two fusions: of the representations, and of the decisions."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.attention import SelfAttention, VisualAttention
from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.masking import masked_sum


class Residual(nn.Module):
    """The paper's Res: LN(x + dropout(GELU(Wx + b)))."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.linear = nn.Linear(width, width)
        self.dropout = Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x + self.dropout(nn.functional.gelu(self.linear(x))))


class RepresentationFusion(nn.Module):
    """Eq. 1 to 6: the words that the images point to, joined with the text's summary."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.image_projection = nn.Linear(image_width, text_width)
        self.visual_attention = VisualAttention(text_width, heads)
        self.visual_norm = nn.LayerNorm(text_width)
        self.visual_residual = Residual(text_width, dropout)
        self.self_attention = SelfAttention(text_width, heads)
        self.sum_norm = nn.LayerNorm(text_width)
        self.sum_residual = Residual(text_width, dropout)
        self.output_norm = nn.LayerNorm(text_width)

    def forward(
        self, tokens: Tensor, token_mask: Tensor, summary: Tensor, images: Tensor, image_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Takes `HFN.forward`'s arguments. Returns F (B, D) and the visual attention (B, N, M, L)."""
        queries = self.image_projection(images)
        attended, weights = self.visual_attention(queries, tokens, token_mask)
        per_image = self.visual_residual(self.visual_norm(attended + queries))  # Eq. 3
        related = self.self_attention(per_image, image_mask)
        joined = self.sum_residual(self.sum_norm(masked_sum(related, image_mask).float()))  # Eq. 5
        return self.output_norm(joined + summary), weights  # Eq. 6


class DecisionFusion(nn.Module):
    """Eq. 7: a convex mix of the classifiers' probabilities, weighted by attention over them."""

    def __init__(self, classes: int, classifiers: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(classes))
        self.bias = nn.Parameter(torch.zeros(classifiers))

    def forward(self, decisions: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities (B, 3, C) -> log y_O (B, C), and each classifier's weight (B, 3)."""
        log_weights = ((decisions.exp() * self.weight).sum(dim=-1) + self.bias).log_softmax(dim=-1)
        return (log_weights.unsqueeze(-1) + decisions).logsumexp(dim=1), log_weights.exp()
