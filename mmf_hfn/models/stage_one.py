"""HFN's first stage: an ordinary `text_classifier` run, in a process of its own, and cached."""

from pathlib import Path
from typing import Any

from mmf.common.registry import registry
from mmf.utils.configuration import load_yaml
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints.multimodal import MultimodalBlueprint
from mmf_hfn.configs import config_file
from mmf_hfn.corpora import SPLITS, Split
from mmf_hfn.corpora.index import SplitIndex
from mmf_hfn.files import atomic, digest, locked, remove, writing
from mmf_hfn.host.child import run_in_child
from mmf_hfn.models.base import cache_folder, run_corpus
from mmf_hfn.progress import log


def fine_tuned_encoder(config: DictConfig) -> Path:
    """The folder of the text encoder, fine-tuned on this run's training split."""
    corpus = run_corpus(config)
    indexes = {name: SplitIndex(Split(corpus, name)) for name in SPLITS}
    blueprint: MultimodalBlueprint = registry.get_model_class(config.model).make_blueprint(config, corpus.classes)
    recipe = _recipe(blueprint, config.training.time_limit)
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


def _recipe(blueprint: MultimodalBlueprint, time_limit: float | None) -> Any:
    """Every setting that the fine-tuned weights depend on."""
    tuning = blueprint.settings["fine_tuning"]
    precision = str(blueprint.dtype).removeprefix("torch.")
    settings = blueprint.chosen("max_length", "text_summary") | {"frozen_share": blueprint.frozen_share}
    chosen: dict[str, Any] = {
        "model_config": {"text_classifier": settings | {"precision": precision}},
        "optimizer": {"params": {"lr": tuning["lr"], "weight_decay": tuning["weight_decay"]}},
        "training": {"max_epochs": tuning["epochs"], "batch_size": tuning["batch_size"], "seed": tuning["seed"]},
    }
    if time_limit:
        chosen["training"]["time_limit"] = time_limit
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
