"""HFN's three classifiers and their decision fusion, over voters that were fitted beforehand."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.fusion import DecisionFusion
from mmf_hfn.nn.hfn import CLASSIFIERS

_WEIGHT_SPREAD, _BIAS_SPREAD = 0.6, 0.5  # of the priors, which a small table's few rows hardly move
_FUSION_LEADS = (2.0, 0.0, 0.0)


class WeightedVote(nn.Module):
    """The fusion classifier adds up every voter's logits, and the text and the image classifier their own voters'.

    Args:
        usual_weights: (V,) what each voter counts for before training.
        reads_images: (V,) True for the images' voters.
        class_shares: (C,) of the training rows.
    """

    usual_weights: Tensor
    log_shares: Tensor
    usual: Tensor
    spreads: Tensor

    def __init__(self, usual_weights: Tensor, reads_images: Tensor, class_shares: Tensor) -> None:
        super().__init__()
        members = torch.stack([torch.ones_like(reads_images), ~reads_images, reads_images])
        self.register_buffer("usual_weights", members * usual_weights)
        self.register_buffer("log_shares", class_shares.log())
        self.log_scales = nn.Parameter(torch.zeros(members.shape))
        self.bias = nn.Parameter(torch.zeros(len(CLASSIFIERS), len(class_shares)))
        self.decision_fusion = DecisionFusion(len(class_shares), len(CLASSIFIERS))
        self.decision_fusion.bias.data = torch.tensor(_FUSION_LEADS)
        spreads = zip(self.parameters(), (_WEIGHT_SPREAD, _BIAS_SPREAD, 1.0, 1.0), strict=True)
        self.register_buffer(
            "spreads", torch.cat([torch.full((w.numel(),), spread) for w, spread in spreads]), persistent=False
        )
        self.hold_to_present_weights()

    def hold_to_present_weights(self) -> None:
        """Centre the prior on them."""
        self.register_buffer("usual", self._flat_weights().detach(), persistent=False)

    def _flat_weights(self) -> Tensor:
        return torch.cat([weights.flatten() for weights in self.parameters()])

    def forward(self, votes: Tensor, has_images: Tensor) -> dict[str, Tensor]:
        """votes (B, V, C) and has_images (B,) -> `HFN`'s outputs, and `prior_cost`, which is for the whole table."""
        logits = (self.usual_weights * self.log_scales.exp()) @ votes + self.bias + self.log_shares
        decisions = logits.log_softmax(dim=-1)
        voting = torch.stack([torch.ones_like(has_images), has_images, has_images], dim=1)
        scores, weights = self.decision_fusion(decisions, voting)
        cost = ((self._flat_weights() - self.usual) / self.spreads).square().sum()
        return {"scores": scores, "decisions": decisions, "decision_weights": weights, "prior_cost": cost}
