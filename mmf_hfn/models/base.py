"""The adapter between a blueprint and MMF."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from mmf.common.registry import registry
from mmf.models.base_model import BaseModel
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints import Blueprint
from mmf_hfn.configs import config_file
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.inference.model_folder import save_model
from mmf_hfn.memory import reuse_freed_memory

BLUEPRINT_KEY = "mmf_hfn_blueprint"
"""Where in MMF's registry the dataset builder leaves the blueprint that it prepared inputs for."""


def cache_folder(config: DictConfig) -> Path:
    return Path(config.env.cache_dir).expanduser().absolute() / "mmf_hfn"


class SentimentModel(BaseModel):
    blueprint_class: type[Blueprint]

    @classmethod
    def config_path(cls) -> str:
        return config_file(f"models/{cls.blueprint_class.name}")

    @classmethod
    def make_blueprint(cls, config: DictConfig, classes: Sequence[str]) -> Blueprint:
        """`config` is the whole run's."""
        reuse_freed_memory()
        settings: Any = OmegaConf.to_container(config.model_config[config.model], resolve=True)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        return cls.blueprint_class(settings, classes, Workspace(cache_folder(config), device))

    def build(self) -> None:
        self.blueprint: Blueprint = registry.get(BLUEPRINT_KEY)
        self.network = self.blueprint.network()

    def forward(self, sample_list: Batch) -> Batch:
        return self.network(sample_list)

    def identity(self) -> dict[str, Any]:
        """What a checkpoint must agree on before its weights are loaded."""
        return {"classes": self.blueprint.classes, **self.blueprint.identity()}

    def export(self, folder: Path) -> None:
        save_model(self.blueprint, self.network, folder)
