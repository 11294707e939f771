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
from mmf_hfn.corpora import Corpus, Post
from mmf_hfn.errors import UserError
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.files import private_folder
from mmf_hfn.host.run.checkpoint_file import read_checkpoint
from mmf_hfn.host.run.folder import MODEL
from mmf_hfn.inference.model_folder import save_model
from mmf_hfn.memory import reuse_freed_memory

BLUEPRINT_KEY = "mmf_hfn_blueprint"
"""Where in MMF's registry the dataset builder leaves the blueprint that it prepared inputs for."""


def cache_folder(config: DictConfig) -> Path:
    """It holds the words and the features of every corpus that was trained on."""
    return private_folder(Path(config.env.cache_dir).expanduser().absolute() / "mmf_hfn")


def run_workspace(config: DictConfig) -> Workspace:
    return Workspace(cache_folder(config), torch.device("cuda" if torch.cuda.is_available() else "cpu"))


def run_corpus(config: DictConfig) -> Corpus:
    builder = registry.get_builder_class(config.datasets)()
    if not hasattr(builder, "corpus"):
        raise UserError(
            f"{config.model} reads the whole corpus before it trains, and {config.datasets} is not a CorpusBuilder. "
            "On MMF's own datasets, use hfn with text_training=joint or frozen."
        )
    return builder.corpus(config.dataset_config[config.datasets])


def part_of_checkpoint(checkpoint: Path, setting: str, exported_name: str) -> Path:
    """What a checkpoint's run prepared before it trained: in the cache, or else in its `model/`."""
    recorded = read_checkpoint(checkpoint).get("config", {})
    cached = recorded.get("model_config", {}).get(recorded.get("model"), {}).get(setting)
    if not cached:
        raise UserError(
            f"{checkpoint} comes from another kind of model: it has no {setting}. "
            f"Load it with the settings of its own run: config={checkpoint.parent / 'config.yaml'}"
        )
    exported = checkpoint.absolute().parent / MODEL / exported_name
    for part in (Path(cached), exported):
        if part.exists():
            return part
    raise UserError(f"{checkpoint} needs its {setting}, which is neither at {exported} nor at {cached}.")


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
        return cls.blueprint_class(settings, classes, run_workspace(config))

    def build(self) -> None:
        run = registry.get("config")
        self._given_raw_posts = not hasattr(registry.get_builder_class(run.datasets), "corpus")
        self.blueprint: Blueprint = self._for_raw_posts(run) if self._given_raw_posts else registry.get(BLUEPRINT_KEY)
        self.network = self.blueprint.network()

    def _for_raw_posts(self, run: DictConfig) -> Blueprint:
        """One of MMF's own datasets, which says only how many classes it has."""
        classes = registry.get(f"{run.datasets}_num_final_outputs", no_warning=True)
        processors = run.dataset_config[run.datasets].get("processors") or {}
        kinds = {processors.get(name, {}).get("type") for name in ("text_processor", "image_processor")}
        if not classes or kinds != {"as_it_is"}:
            raise UserError(
                f"{run.model} needs {run.datasets} to have classes, and the type as_it_is for its text_processor "
                "and image_processor, as in projects/hfn/configs/hateful_memes.yaml."
            )
        return self.make_blueprint(run, [*map(str, range(classes))])

    def forward(self, sample_list: Batch) -> Batch:
        if self._given_raw_posts:
            pairs = zip(sample_list["text"], sample_list["image"], strict=True)
            return self.network(self.blueprint.encode([Post("", text, (image,)) for text, image in pairs]))
        return self.network(sample_list)

    def identity(self) -> dict[str, Any]:
        """What a checkpoint must agree on before its weights are loaded."""
        return {"classes": self.blueprint.classes, **self.blueprint.identity()}

    def export(self, folder: Path) -> None:
        save_model(self.blueprint, self.network, folder)
