from pathlib import Path

import torch
from mmf.common.registry import registry
from torch import Tensor, nn

from mmf_hfn.blueprints import BLUEPRINTS
from mmf_hfn.blueprints.multimodal import MultimodalBlueprint
from mmf_hfn.models.multimodal import MultimodalModel
from mmf_hfn.nn.masking import masked_sum


class Vote(nn.Module):
    """Three linear classifiers, whose logits are averaged. `decisions` lets HFN's losses train it."""

    def __init__(self, text_width: int, image_width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        widths = (text_width + image_width, text_width, image_width)
        self.classifiers = nn.ModuleList(nn.Linear(width, classes) for width in widths)

    def forward(
        self, tokens: Tensor, token_mask: Tensor, summary: Tensor, images: Tensor, image_mask: Tensor
    ) -> dict[str, Tensor]:
        text, image = summary.float(), masked_sum(images, image_mask).float()
        both = torch.cat([text, image], dim=-1)
        pairs = zip(self.classifiers, (both, text, image), strict=True)
        decisions = torch.stack([classifier(self.dropout(vector)) for classifier, vector in pairs], dim=1).float()
        return {"scores": decisions.mean(dim=1), "decisions": decisions, "embedding": both}


class VoteBlueprint(MultimodalBlueprint):
    name = "vote"

    def head(self, mean_image: Tensor) -> Vote:
        return Vote(self.text_encoder.width, len(mean_image), len(self.classes), self.settings["dropout"])


BLUEPRINTS["vote"] = VoteBlueprint  # so that `mmf_hfn.load` opens its folders


@registry.register_model("vote")
class VoteModel(MultimodalModel):
    blueprint_class = VoteBlueprint

    @classmethod
    def config_path(cls) -> str:
        return str(Path(__file__).with_name("vote.yaml"))
