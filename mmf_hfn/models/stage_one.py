"""HFN's first stage: an ordinary `text_classifier` run, in a process of its own, and cached."""

from pathlib import Path
from typing import Any

from mmf.common.registry import registry
from mmf.utils.configuration import load_yaml
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints.hfn import HfnBlueprint
from mmf_hfn.configs import config_file
from mmf_hfn.corpora import SPLITS, Split
from mmf_hfn.datasets.index import SplitIndex
from mmf_hfn.errors import UserError
from mmf_hfn.files import atomic, digest, locked, remove, writing
from mmf_hfn.host.child import run_in_child
from mmf_hfn.host.run.checkpoint_file import read_checkpoint
from mmf_hfn.models.base import cache_folder
from mmf_hfn.progress import log


def fine_tuned_encoder(config: DictConfig) -> Path:
    """The folder of the text encoder, fine-tuned on this run's training split."""
    corpus = registry.get_builder_class(config.datasets)().corpus(config.dataset_config[config.datasets])
    indexes = {name: SplitIndex(Split(corpus, name)) for name in SPLITS}
    blueprint: HfnBlueprint = registry.get_model_class(config.model).make_blueprint(config, corpus.classes)
    recipe = _recipe(blueprint)
    key = digest(
        [blueprint.classes, indexes["train"].fingerprint, indexes["val"].fingerprint],
        blueprint.text_encoder.digest,
        recipe,
    )
    folder = cache_folder(config) / "fine_tuned" / key
    if not folder.exists():
        for name in SPLITS:
            blueprint.images.column(Split(corpus, name))  # missing images show before the long work
    with locked(folder):
        if folder.exists():
            log.info("Stage 1 of 2: reusing the fine-tuned text encoder in %s", folder)
        else:
            log.info("Stage 1 of 2: fine-tuning %s", blueprint.settings["text_encoder"])
            _fine_tune(recipe, blueprint.text_encoder.folder, config, folder)
    log.info("Stage 2 of 2: training the fusion network")
    return folder / "model" / "text_encoder"


def encoder_of_checkpoint(checkpoint: Path) -> Path:
    """The fine-tuned encoder that a checkpoint of the second stage was trained on."""
    recorded = read_checkpoint(checkpoint).get("config", {})
    cached = recorded.get("model_config", {}).get(recorded.get("model"), {}).get("fine_tuned_encoder")
    if not cached:
        raise UserError(
            f"{checkpoint} does not come from an hfn run in two stages. "
            f"Load it with the settings of its own run: config={checkpoint.parent / 'config.yaml'}"
        )
    exported = checkpoint.absolute().parent / "model" / "text_encoder"
    for folder in (Path(cached), exported):
        if folder.is_dir():
            return folder
    raise UserError(f"{checkpoint} needs its fine-tuned text encoder, which is in neither {exported} nor {cached}.")


def _recipe(blueprint: HfnBlueprint) -> Any:
    """Every setting that the fine-tuned weights depend on."""
    tuning = blueprint.settings["fine_tuning"]
    precision = str(blueprint.dtype).removeprefix("torch.")
    chosen = {
        "model_config": {"text_classifier": blueprint.chosen("max_length") | {"precision": precision}},
        "optimizer": {"params": {"lr": tuning["lr"], "weight_decay": tuning["weight_decay"]}},
        "training": {"max_epochs": tuning["epochs"], "batch_size": tuning["batch_size"], "seed": tuning["seed"]},
    }
    return OmegaConf.to_container(OmegaConf.merge(load_yaml(config_file("models/text_classifier")), chosen))


def _fine_tune(recipe: Any, encoder: Path, config: DictConfig, folder: Path) -> None:
    work = folder.with_suffix(".unfinished")
    places = {
        "model": "text_classifier",
        "datasets": config.datasets,
        "run_type": "train_val",
        "model_config": {"text_classifier": {"text_encoder": str(encoder)}},
        "dataset_config": {
            config.datasets: OmegaConf.to_container(config.dataset_config[config.datasets], resolve=True)
        },
        "env": {"save_dir": str(work), **{name: config.env[name] for name in ("cache_dir", "data_dir", "user_dir")}},
        "checkpoint": {"resume": True},
        "distributed": {"world_size": 1},
    }
    with atomic(work / "stage_one.yaml") as draft:
        OmegaConf.save(OmegaConf.merge(recipe, places), draft)
    run_in_child([f"config={work / 'stage_one.yaml'}"])
    with writing(folder):
        work.rename(folder)
    for checkpoint in folder.glob("*.ckpt"):
        remove(checkpoint)
