"""What our parts ask of the run that they are in."""

import time
from pathlib import Path
from typing import Any

import torch
from mmf.common.registry import registry
from omegaconf import DictConfig

from mmf_hfn.corpora import Corpus
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.utils.cache import claim
from mmf_hfn.utils.files import private_folder

STARTED = time.monotonic()
"""When `mmf_run` last began, or else when MMF was imported."""


def cache_folder(config: DictConfig) -> Path:
    """It holds the words and the features of every corpus that was trained on."""
    claim(folder := private_folder(Path(config.env.cache_dir).expanduser().absolute() / "mmf_hfn"))
    return folder


def run_workspace(config: DictConfig) -> Workspace:
    device = torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")
    options = config.distributed
    share = (options.rank or 0, options.world_size) if options.init_method else (0, 1)
    return Workspace(cache_folder(config), device, share)


def run_corpus(config: DictConfig) -> Corpus | None:
    """None for a dataset that is not a `CorpusBuilder`'s, which gives only samples."""
    builder: Any = registry.get_builder_class(config.datasets)
    return builder().corpus(config.dataset_config[config.datasets]) if hasattr(builder, "corpus") else None
