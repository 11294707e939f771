"""Where the two versions of MMF keep the same things: 1.0.0rc10 (bundled) and main (1.0.0rc12)."""

import importlib
import importlib.util
from typing import Any

IS_MAIN = importlib.util.find_spec("mmf.trainers.mmf_trainer") is not None

Trainer: Any = (
    importlib.import_module("mmf.trainers.mmf_trainer").MMFTrainer
    if IS_MAIN
    else importlib.import_module("mmf.trainers.base_trainer").BaseTrainer
)

FORWARD = "_forward" if IS_MAIN else "_forward_pass"
EVALUATE = "evaluation_loop" if IS_MAIN else "evaluate"
SET_DEVICE = "configure_device" if IS_MAIN else "_set_device"
MAKE_LOGGER = "setup_logger" if IS_MAIN else "Logger"
EVALUATION_MODULE = "mmf.trainers.core.evaluation_loop" if IS_MAIN else "mmf.trainers.base_trainer"


def early_stopping_of(trainer: Any) -> Any:
    return trainer.early_stop_callback.early_stopping if IS_MAIN else trainer.early_stopping


def loader_of(trainer: Any, split: str) -> Any:
    """The torch `DataLoader` inside MMF's loader of several datasets."""
    return getattr(trainer, f"{split}_loader").first_loader


def bare_model(trainer: Any) -> Any:
    from torch.nn.parallel import DataParallel, DistributedDataParallel

    return trainer.model.module if isinstance(trainer.model, DataParallel | DistributedDataParallel) else trainer.model
