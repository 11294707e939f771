"""HFN's first stage: an ordinary `text_classifier` run, in a process of its own, and cached."""

import math
import os
from pathlib import Path
from typing import Any

import torch
from mmf.common.registry import registry
from mmf.utils.configuration import load_yaml
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints.multimodal import MultimodalBlueprint
from mmf_hfn.configs import config_file
from mmf_hfn.corpora import SPLITS, Split
from mmf_hfn.corpora.index import SplitIndex
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.launch.context import cache_folder, run_corpus, run_workspace
from mmf_hfn.runs.child import run_in_child
from mmf_hfn.utils.files import atomic, digest, locked, remove, writing
from mmf_hfn.utils.progress import log


def fine_tuned_encoder(config: DictConfig) -> Path:
    """The folder of the text encoder, fine-tuned on this run's training split."""
    corpus, settings = run_corpus(config), config.model_config[config.model]
    data = TrainingData(list(corpus.classes) if corpus else ["0", "1"])
    blueprint: MultimodalBlueprint = registry.get_model_class(config.model).make_blueprint(
        settings, data, run_workspace(config)
    )
    recipe = _recipe(blueprint, config.training.time_limit)
    if corpus is None:  # its data has no fingerprint, so no other run may reuse the encoder
        recipe["model_config"]["text_classifier"]["num_labels"] = settings.get("num_labels")
        folder = Path(config.env.save_dir).absolute() / "stage_one" / digest(blueprint.text_encoder.digest, recipe)
    else:
        splits = [Split(corpus, name) for name in getattr(corpus, "splits", SPLITS)]
        seen = [data.classes, *(SplitIndex(Split(corpus, name)).fingerprint for name in ("train", "val"))]
        folder = cache_folder(config) / "fine_tuned" / digest(seen, blueprint.text_encoder.digest, recipe)
        for split in () if folder.exists() or not blueprint.reads_images else splits:
            blueprint.images.column(split)  # missing images show before the long work
        blueprint.release_encoders()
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
    settings = blueprint.values_of("max_length", "text_summary") | {"frozen_share": blueprint.frozen_share}
    own: dict[str, Any] = {
        "model_config": {"text_classifier": settings | {"precision": precision}},
        "optimizer": {"params": {"lr": tuning["lr"], "weight_decay": tuning["weight_decay"]}},
        "training": {"max_epochs": tuning["epochs"], "batch_size": tuning["batch_size"], "seed": tuning["seed"]},
    }
    if time_limit:
        own["training"]["time_limit"] = time_limit
    return OmegaConf.to_container(OmegaConf.merge(load_yaml(config_file("models/text_classifier")), own))


def _fine_tune(recipe: Any, encoder: Path, config: DictConfig, folder: Path) -> None:
    """On all of this machine's GPUs that the run has, and with the threads of its processes, which only wait."""
    work, options = folder.with_suffix(".unfinished"), config.distributed
    gpus = max(1, min(options.world_size, torch.cuda.device_count()))
    processes = max(count for count in range(1, gpus + 1) if recipe["training"]["batch_size"] % count == 0)
    threads = math.ceil(torch.get_num_threads() * int(os.environ.get("LOCAL_WORLD_SIZE", 1)) / processes)
    places = {
        "model": "text_classifier",
        "datasets": config.datasets,
        "run_type": "train_val",
        "model_config": {"text_classifier": {"text_encoder": str(encoder)}},
        "dataset_config": {
            config.datasets: OmegaConf.to_container(config.dataset_config[config.datasets], resolve=True)
        },
        "env": {"save_dir": str(work), **{name: config.env[name] for name in ("cache_dir", "data_dir", "user_dir")}},
        "cross_validation": config.cross_validation,
        "checkpoint": {"resume": True},
        "distributed": {"world_size": processes, "backend": options.backend},
    }
    with atomic(work / "stage_one.yaml") as draft:
        OmegaConf.save(OmegaConf.merge(recipe, places), draft)
    run_in_child([f"config={work / 'stage_one.yaml'}"], {"OMP_NUM_THREADS": str(threads)})
    with writing(folder):
        work.rename(folder)
    for checkpoint in folder.glob("*.ckpt"):
        remove(checkpoint)
