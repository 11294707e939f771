"""Places where MMF crashes on today's libraries, or on a system that it was not written for."""

import math
import os
from collections.abc import Callable
from typing import Any

import torch
from mmf.datasets.multi_dataset_loader import MultiDatasetLoader
from mmf.models import mmbt, unimodal, visual_bert
from mmf.modules import schedulers
from mmf.utils import configuration, distributed, logger
from mmf.utils.timer import Timer
from omegaconf import OmegaConf
from torch.overrides import TorchFunctionMode

from mmf_hfn.host.patching import Overlay, do_nothing, wrap
from mmf_hfn.host.version import IS_MAIN
from mmf_hfn.runs.shipped import config_files


def apply() -> None:
    _find_shipped_configs()
    _load_visual_bert()
    # Without NCCL in the torch build, every process would take itself for the only one.
    distributed.dist = Overlay(torch.distributed, is_nccl_available=torch.distributed.is_available)
    if os.name == "nt":
        keep_colons_out_of_file_names()
    if IS_MAIN:
        mmbt.replace_with_jit = do_nothing  # it puts 2020's code into every BERT of the process
        _save_the_scheduler_without_code()
        _give_wandb_plain_settings()
    else:
        _run_rc10s_trainer()
        _rewind_rc10s_datasets()
        _run_rc10s_baselines()


def _find_shipped_configs() -> None:
    """`projects/hfn/configs/...` resolves from any folder, as a config and as an include."""

    @wrap(configuration, "load_yaml")
    def _(original: Any, file: Any) -> Any:
        files = config_files(str(file))
        return original(file) if files == [str(file)] else OmegaConf.merge(*map(original, files))


def _load_visual_bert() -> None:
    """It skips a step that transformers now needs."""

    @wrap(visual_bert.VisualBERTBase, "init_weights")
    def _(original: Any, model: Any) -> None:
        if hasattr(model, "all_tied_weights_keys"):
            original(model)
        else:
            model.post_init()  # which comes back here


def keep_colons_out_of_file_names() -> None:
    """Logs, events and reports are named by the time, and Windows forbids a colon."""

    @wrap(Timer, "get_time_hhmmss")
    def _(original: Any, *args: Any, **kwargs: Any) -> str:
        return original(*args, **kwargs).replace(":", "-")


def _save_the_scheduler_without_code() -> None:
    """Its state holds a function and the config, which torch now refuses to load. Its constructor sets both."""

    @wrap(schedulers.PythiaScheduler, "state_dict")
    def _(original: Any, scheduler: Any) -> dict[str, Any]:
        plain = {
            name: value for name, value in original(scheduler).items() if name not in ("_lambda_func", "_global_config")
        }
        return {name: OmegaConf.to_container(v) if OmegaConf.is_config(v) else v for name, v in plain.items()}


def _give_wandb_plain_settings() -> None:
    """Today's wandb cannot read an OmegaConf."""

    @wrap(logger.WandbLogger, "setup")
    def _(original: Any, self: Any) -> None:
        self._wandb_init = {
            name: OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
            for name, value in self._wandb_init.items()
        }
        original(self)


def _run_rc10s_trainer() -> None:
    """It passes DDP an argument that torch has removed, and under `max_epochs` it formats an infinite time."""
    from mmf.trainers import base_trainer

    class Parallel(torch.nn.parallel.DistributedDataParallel):
        def __init__(self, *args: Any, check_reduction: bool = False, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)

    parallel = Overlay(torch.nn.parallel, DistributedDataParallel=Parallel)
    base_trainer.torch = Overlay(torch, nn=Overlay(torch.nn, parallel=parallel))

    @wrap(base_trainer.BaseTrainer, "_calculate_time_left")
    def _(original: Any, trainer: Any) -> str:
        return original(trainer) if math.isfinite(trainer.max_updates) else "unknown"


def _rewind_rc10s_datasets() -> None:
    """With several datasets it keeps its spent iterators, so every pass after the first is empty."""

    @wrap(MultiDatasetLoader, "__iter__")
    def _(original: Any, loader: Any) -> Any:
        loader._iterators, loader._finished_iterators = [], {}
        return original(loader)


def _run_rc10s_baselines() -> None:
    """VisualBERT calls `.cuda()`, and `unimodal_image` takes a batch of two for a pair of outputs."""

    @wrap(visual_bert.VisualBERT, "forward")
    def _(original: Any, model: Any, batch: Any) -> Any:
        with _CudaMeans(batch["input_ids"].device):
            return original(model, batch)

    @wrap(unimodal.UnimodalBase, "forward")
    def _(original: Any, base: Any, inputs: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        if "modal_encoder" in base.config:
            return base.encoder(inputs, *args, **kwargs).flatten(1)
        return original(base, inputs, *args, **kwargs)


class _CudaMeans(TorchFunctionMode):
    def __init__(self, device: torch.device) -> None:
        self._device = device

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return args[0].to(self._device) if func is torch.Tensor.cuda else func(*args, **(kwargs or {}))
