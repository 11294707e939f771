from mmf.common.registry import registry

from mmf_hfn.blueprints.baselines import BiGruBlueprint, HanBlueprint, TfnBlueprint, VistaNetBlueprint
from mmf_hfn.configs import config_file
from mmf_hfn.models.multimodal import MultimodalModel


class BaselineModel(MultimodalModel):
    @classmethod
    def config_path(cls) -> str:
        return config_file("models/baselines")


@registry.register_model("tfn")
class Tfn(BaselineModel):
    blueprint_class = TfnBlueprint


@registry.register_model("bigru")
class BiGru(BaselineModel):
    blueprint_class = BiGruBlueprint


@registry.register_model("han")
class Han(BaselineModel):
    blueprint_class = HanBlueprint


@registry.register_model("vistanet")
class VistaNet(BaselineModel):
    blueprint_class = VistaNetBlueprint
