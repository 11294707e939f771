from mmf.common.registry import registry

from mmf_hfn.blueprints import targeted
from mmf_hfn.configs import config_file
from mmf_hfn.models.multimodal import MultimodalModel


class _OnWordVectors(MultimodalModel):
    @classmethod
    def config_path(cls) -> str:
        return config_file("models/targeted")


@registry.register_model("memnet")
class MemNet(_OnWordVectors):
    blueprint_class = targeted.MemNetBlueprint


@registry.register_model("ram")
class Ram(_OnWordVectors):
    blueprint_class = targeted.RamBlueprint


@registry.register_model("estr")
class Estr(_OnWordVectors):
    blueprint_class = targeted.EstrBlueprint


@registry.register_model("mimn")
class Mimn(_OnWordVectors):
    blueprint_class = targeted.MimnBlueprint


@registry.register_model("esafn")
class Esafn(_OnWordVectors):
    blueprint_class = targeted.EsafnBlueprint


@registry.register_model("tombert")
class TomBert(MultimodalModel):
    blueprint_class = targeted.TomBertBlueprint
