from torch import Tensor, nn

from mmf_hfn.nn.ablations import FUSIONS
from mmf_hfn.nn.fusion import Fused, Fusion
from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.masking import masked_mean


class Gated(Fusion):
    """The images decide how much of each of the text's features passes."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.gate = nn.Linear(image_width, text_width)

    def forward(self, tokens: Tensor, token_mask: Tensor, summary: Tensor, images: Tensor, image_mask: Tensor) -> Fused:
        return summary * self.gate(masked_mean(images, image_mask)).sigmoid(), None


class TargetLooks(Fusion):
    """The target chooses among the photo's regions. It needs the settings `mark_target` and `image_grid`."""

    def __init__(self, text_width: int, image_width: int, heads: int, dropout: float) -> None:
        super().__init__(text_width, image_width, heads, dropout)
        self.key, self.value = nn.Linear(image_width, text_width), nn.Linear(image_width, text_width)

    def fuse(self, posts: EncodedPosts) -> Fused:
        target = masked_mean(posts.tokens, posts.target_mask)[:, None]
        keys, values = self.key(posts.images), self.value(posts.images)
        return nn.functional.scaled_dot_product_attention(target, keys, values, posts.image_mask[:, None])[:, 0], None


FUSIONS.update(gated=Gated, target_looks=TargetLooks)
