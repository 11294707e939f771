"""HFN's two fusions: of the representations, and of the decisions."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.attention import SelfAttention, VisualAttention
from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.linear import Linear
from mmf_hfn.nn.masking import masked_mean, masked_sum

Fused = tuple[Tensor, Tensor | None]


class Residual(nn.Module):
    """The paper's Res: LN(x + dropout(GELU(Wx + b)))."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.linear = Linear(width, width)
        self.dropout = Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x + self.dropout(nn.functional.gelu(self.linear(x))))


class Fusion(nn.Module):
    """Joins a post's text and images into F, which is `width` wide.

    `forward` takes `EncodedPosts.tensors`, with at least one image a post. It returns F (B, width),
    and the visual attention (B, N, M, L) or None. To read more, such as the target's mask, override `fuse`.
    """

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.width = text_width

    def fuse(self, posts: EncodedPosts) -> Fused:
        return self(*posts.tensors)


class FirstStep(Fusion):
    """Eq. 1 to 3: the words that each image points to. Alone, it takes their mean over the images."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.image_projection = Linear(image_width, text_width)
        self.visual_attention = VisualAttention(text_width, heads)
        self.visual_norm = nn.LayerNorm(text_width)
        self.visual_residual = Residual(text_width, dropout)

    def forward(self, tokens: Tensor, token_mask: Tensor, summary: Tensor, images: Tensor, image_mask: Tensor) -> Fused:
        queries = self._projected(images)
        attended, weights = self.visual_attention(queries, tokens, token_mask)
        return self.over_images(self.visual_residual(self.visual_norm(attended + queries)), image_mask), weights

    def _projected(self, images: Tensor) -> Tensor:
        """On Yelp, every review's last image is MEAN, and is projected once. On a GPU, the check would cost more."""
        last = images[:, -1:]
        if self.training and images.is_cpu and not images.requires_grad and last.equal(last[:1].expand_as(last)):
            projected = self.image_projection(torch.cat([images[:, :-1].flatten(0, 1), last[0]]))
            own = projected[:-1].unflatten(0, (len(images), images.size(1) - 1))
            return torch.cat([own, projected[-1].expand(len(images), 1, -1)], dim=1)
        return self.image_projection(images)

    def over_images(self, per_image: Tensor, mask: Tensor) -> Tensor:
        return masked_mean(per_image, mask)


class FirstTwoSteps(FirstStep):
    """Eq. 1 to 5: the images then attend to one another, and are summed."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.self_attention = SelfAttention(text_width, heads)
        self.sum_norm = nn.LayerNorm(text_width)
        self.sum_residual = Residual(text_width, dropout)

    def over_images(self, per_image: Tensor, mask: Tensor) -> Tensor:
        return self.sum_residual(self.sum_norm(masked_sum(self.self_attention(per_image, mask), mask).float()))


class RepresentationFusion(FirstTwoSteps):
    """Eq. 1 to 6: that sum then joins the text's summary."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.output_norm = nn.LayerNorm(text_width)

    def forward(self, tokens: Tensor, token_mask: Tensor, summary: Tensor, images: Tensor, image_mask: Tensor) -> Fused:
        joined, weights = super().forward(tokens, token_mask, summary, images, image_mask)
        return self.output_norm(joined + summary), weights


class DecisionFusion(nn.Module):
    """Eq. 7: a convex mix of the classifiers' probabilities, weighted by attention over them."""

    def __init__(self, classes: int, classifiers: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(classes))
        self.bias = nn.Parameter(torch.zeros(classifiers))

    def forward(self, decisions: Tensor, voting: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Log-probabilities (B, 3, C) -> log y_O (B, C), and each classifier's weight (B, 3).

        A classifier has no weight where `voting` (B, 3) is False.
        """
        logits = (decisions.exp() * self.weight).sum(dim=-1) + self.bias
        log_weights = (logits if voting is None else logits.masked_fill(~voting, -torch.inf)).log_softmax(dim=-1)
        return (log_weights.unsqueeze(-1) + decisions).logsumexp(dim=1), log_weights.exp()
