"""Checks of the parts that a config names, made before any long work."""

import inspect
import math
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any

import torch
from mmf.common.registry import registry
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.errors import UserError, one_of
from mmf_hfn.utils.scores import lower_is_better

_COUNTS = ("batch_size", "max_updates", "max_epochs", "log_interval", "evaluation_interval", "checkpoint_interval")


def registered(kind: str) -> dict[str, Any]:
    return registry.mapping[f"{kind}_name_mapping"]


def is_safeguarded(config: DictConfig) -> bool:
    return hasattr(registry.get_trainer_class(config.training.trainer), "seed_step")


def check_parts(config: DictConfig) -> None:
    one_of("trainer", config.training.trainer, registered("trainer"))
    for kind, entries in (("loss", _losses(config)), ("metric", config.evaluation.metrics)):
        for entry in entries:
            name = one_of(kind, _name(entry), registered(kind))
            if isinstance(entry, Mapping) and not name.startswith("multi"):
                _check_arguments(f"{kind} {name}", registered(kind)[name], entry.get("params") or {})
    _check_optimizer(config.optimizer)
    if config.training.tensorboard and find_spec("tensorboard") is None:
        raise UserError("training.tensorboard needs the tensorboard package: pip install tensorboard")
    if OmegaConf.select(config, "training.wandb.enabled") and find_spec("wandb") is None:
        raise UserError("training.wandb needs the wandb package: pip install wandb")
    if config.cross_validation.folds is not None and not hasattr(registered("builder")[config.datasets], "corpus"):
        raise UserError(f"cross_validation needs a dataset that is a CorpusBuilder's, and {config.datasets} is not.")
    if config.training.lr_scheduler:
        one_of("scheduler", config.scheduler.type, registered("scheduler"))


def check_numbers(config: DictConfig) -> None:
    training = config.training
    for name in (*_COUNTS, "update_frequency"):
        value = training.get(name)
        if value is not None and (type(value) is not int or value < 1):
            raise UserError(f"training.{name} must be a whole number from 1 up, not {value!r}.")
    if training.batch_size is None and not getattr(registry.get_model_class(config.model), "chooses_batch_size", False):
        raise UserError(
            f"training.batch_size must be a whole number from 1 up: {config.model} does not choose its own."
        )
    if training.max_updates is None and training.max_epochs is None:
        raise UserError("Set training.max_epochs or training.max_updates.")
    if training.log_interval is None:
        raise UserError("training.log_interval must be a whole number from 1 up, not null.")
    if training.seed is not None and not -1 <= training.seed < 2**32:
        raise UserError(f"training.seed must be from 0 to 2**32 - 1, or -1 for a random one, not {training.seed}.")
    if training.time_limit is not None and not (type(training.time_limit) in (int, float) and training.time_limit > 0):
        raise UserError(f"training.time_limit must be a number of seconds, not {training.time_limit!r}.")
    if training.clip_gradients and training.max_grad_l2_norm is None:
        raise UserError("training.clip_gradients needs training.max_grad_l2_norm.")
    processes = config.distributed.world_size
    if (training.batch_size or 0) % processes:
        raise UserError(f"training.batch_size ({training.batch_size}) must be a multiple of the {processes} processes.")
    if training.device == "cpu" and torch.cuda.is_available():
        raise UserError("MMF ignores training.device=cpu. To stay off the GPU, set CUDA_VISIBLE_DEVICES to nothing.")
    one_of("evaluation.predict_file_format", config.evaluation.predict_file_format, ("json", "csv"))


def complete_selection(config: DictConfig) -> None:
    """Spell out the score that picks the best checkpoint, and which way is better.

    MMF minimises unless told otherwise, and so would keep the least accurate checkpoint.
    """
    stop = config.training.early_stop
    name = str(stop.criteria).removeprefix("val/").removeprefix(f"{config.datasets}/")
    part = name.partition("/")[0]  # on MMF's main, a metric or loss may have several values
    losses = ["total_loss", *map(_name, _losses(config))]
    metrics = {_key(entry): registered("metric")[_name(entry)] for entry in config.evaluation.metrics}
    one_of("training.early_stop.criteria", part, [*losses, *metrics])

    certain = True if part in losses else _known_direction(part, metrics[part])
    if stop.minimize is None:
        stop.minimize = lower_is_better(name) if certain is None else certain
    elif certain is not None and stop.minimize is not certain:
        raise UserError(f"training.early_stop.minimize={stop.minimize} would keep the worst {name}. Leave it unset.")
    stop.criteria = "val/total_loss" if name == "total_loss" else f"val/{config.datasets}/{name}"
    if not stop.enabled:
        stop.patience = math.inf  # past its patience, MMF stops saving checkpoints even so


def _known_direction(name: str, metric: type) -> bool | None:
    if metric.__module__.startswith("mmf."):
        return name == "mean_r"
    return getattr(metric, "lower_is_better", None)


def _check_optimizer(optimizer: DictConfig) -> None:
    in_torch = {name: value for name, value in vars(torch.optim).items() if isinstance(value, type)}
    choices = registered("optimizer") | in_torch
    name = one_of("optimizer.type", optimizer.type, choices)
    params = {argument: value for argument, value in optimizer.params.items() if value is not None}
    _check_arguments(f"optimizer {name}", choices[name], params)
    if name in in_torch:
        try:
            choices[name]([torch.zeros(1, 1, requires_grad=True)], **params)
        except (TypeError, ValueError) as error:
            raise UserError(f"optimizer.params is {OmegaConf.to_container(optimizer.params)}: {error}") from None


def _check_arguments(what: str, part: type, arguments: Iterable[Any]) -> None:
    parameters = inspect.signature(part).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for argument in arguments:
            one_of(f"parameter of the {what},", argument, parameters)


def _losses(config: DictConfig) -> Any:
    settings = config.model_config.get(config.model) or {}
    return (config.model_config[settings] if isinstance(settings, str) else settings).get("losses") or []


def _name(entry: Any) -> str:
    return str(entry.get("type") if isinstance(entry, Mapping) else entry)


def _key(entry: Any) -> str:
    return str(entry.get("key") or _name(entry)) if isinstance(entry, Mapping) else str(entry)
