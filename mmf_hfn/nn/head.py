"""What a model's head reads: a batch of posts, after their encoders."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

from torch import Tensor, nn

from mmf_hfn.nn.masking import filled_where_empty


class Role(IntEnum):
    """What a token is, in a text that is followed by its target. `MENTION` is the target's place in the text."""

    OTHER = 0
    BEFORE = 1
    MENTION = 2
    AFTER = 3
    TARGET = 4


@dataclass(frozen=True)
class EncodedPosts:
    """
    Attributes:
        tokens: (B, L, D) token states, with `token_mask` (B, L).
        summary: (B, D) the paper's T_CLS.
        images: (B, N, G) with `image_mask` (B, N). With the setting `image_grid`, each slot is a region of a photo.
        roles: (B, L) each token's `Role`, with the setting `mark_target`.
        sentence_starts: (B, L) True where a sentence starts, for the heads that read sentences.
        target_summary: (B, D) the target as an encoder of its own reads it, for TomBERT.
    """

    tokens: Tensor
    token_mask: Tensor
    summary: Tensor
    images: Tensor
    image_mask: Tensor
    roles: Tensor | None = None
    sentence_starts: Tensor | None = None
    target_summary: Tensor | None = None

    @property
    def tensors(self) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """The arguments of a fusion step, and of a head that is a plain `nn.Module`."""
        return self.tokens, self.token_mask, self.summary, self.images, self.image_mask

    def having(self, role: Role) -> Tensor:
        """True (B, L) for the tokens in that role."""
        if self.roles is None:
            raise ValueError("To read the target, set mark_target to true in the model's settings.")
        return self.roles == role

    @property
    def target_mask(self) -> Tensor:
        """True (B, L) for the target's tokens. A post with no target is about all of its text."""
        mask = self.having(Role.TARGET)
        return mask | (self.token_mask & ~mask.any(dim=1, keepdim=True))

    def with_an_image(self, stand_in: Tensor) -> Self:
        """With `stand_in` (G,) as the one image of each post that has none."""
        images, mask = filled_where_empty(self.images, self.image_mask, stand_in)
        return replace(self, images=images, image_mask=mask)


class Head(nn.Module):
    """Its `forward` takes `EncodedPosts`, and gives `scores` (B, C), `embedding` (B, width) and anything else."""
