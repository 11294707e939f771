from typing import Any

from mmf.common.registry import registry
from omegaconf import DictConfig

from mmf_hfn.blueprints.hfn import HfnBlueprint
from mmf_hfn.errors import UserError
from mmf_hfn.models.multimodal import MultimodalModel


@registry.register_model("hfn")
class HybridFusionNetwork(MultimodalModel):
    blueprint_class = HfnBlueprint

    def get_optimizer_parameters(self, config: DictConfig) -> list[dict[str, Any]]:
        groups, rate = super().get_optimizer_parameters(config), self.config.get("classifier_lr")
        if rate is None:
            return groups
        if not isinstance(rate, int | float) or rate <= 0:
            raise UserError(f"classifier_lr must be null or a number above 0, not {rate!r}.")
        head = self.network.head
        deciding = [weight for name, weight in head.named_parameters() if not name.startswith("fusion.")]
        return [{"params": list(head.fusion.parameters())}, {"params": deciding, "lr": rate}, *groups[1:]]
