"""From a model's settings to its inputs and its network, for training and prediction alike."""

from mmf_hfn.blueprints import targeted
from mmf_hfn.blueprints.base import Blueprint
from mmf_hfn.blueprints.baselines import BiGruBlueprint, HanBlueprint, TfnBlueprint, VistaNetBlueprint
from mmf_hfn.blueprints.cbow import CbowDaLrBlueprint, CbowLrBlueprint
from mmf_hfn.blueprints.frozen_hfn import FrozenHfnBlueprint
from mmf_hfn.blueprints.hfn import HfnBlueprint
from mmf_hfn.blueprints.text_classifier import TextClassifierBlueprint

BLUEPRINTS: dict[str, type[Blueprint]] = {
    blueprint.name: blueprint
    for blueprint in (
        HfnBlueprint,
        FrozenHfnBlueprint,
        TextClassifierBlueprint,
        CbowLrBlueprint,
        CbowDaLrBlueprint,
        TfnBlueprint,
        BiGruBlueprint,
        HanBlueprint,
        VistaNetBlueprint,
        targeted.MemNetBlueprint,
        targeted.RamBlueprint,
        targeted.EstrBlueprint,
        targeted.MimnBlueprint,
        targeted.EsafnBlueprint,
        targeted.TomBertBlueprint,
    )
}
"""The blueprints that model folders can name. Add your own to load its folders."""

__all__ = ["BLUEPRINTS", "Blueprint"]
