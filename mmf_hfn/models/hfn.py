from mmf.common.registry import registry

from mmf_hfn.blueprints.hfn import HfnBlueprint
from mmf_hfn.models.multimodal import MultimodalModel


@registry.register_model("hfn")
class HybridFusionNetwork(MultimodalModel):
    blueprint_class = HfnBlueprint
