"""Filling in the settings that follow from the others and from the data, under any trainer."""

import math
from pathlib import Path

from mmf.common.registry import registry
from omegaconf import DictConfig, OmegaConf, open_dict

from mmf_hfn.configs import config_file
from mmf_hfn.launch.checks import complete_selection, is_safeguarded
from mmf_hfn.runs.folder import RunFolder

_MMFS_INTERVAL = 1000


def complete(config: DictConfig, checkpoint: Path | None = None) -> None:
    """Let the dataset and the model prepare for `checkpoint`, or for the one that MMF will load.

    `mmf_run` calls this before it starts any process. Under MMF's own API, the first of our parts to be built does.
    """
    if vars(config).get("is_complete"):  # not a key, which would be saved and outlive the data
        return
    vars(config)["is_complete"] = True
    with open_dict(config):
        _fill_missing(config, OmegaConf.load(config_file("run")))
        for name in [name for name, value in config.optimizer.params.items() if value is None]:
            del config.optimizer.params[name]  # the way to drop one that a default config sets
        complete_selection(config)
        builder, model = registry.get_builder_class(config.datasets), registry.get_model_class(config.model)
        if not is_safeguarded(config) and not hasattr(builder, "corpus"):  # nothing will say how long an epoch is
            config.training.evaluation_interval = config.training.evaluation_interval or _MMFS_INTERVAL
        for part in (builder, model):
            if hasattr(part, "prepare_run"):
                part.prepare_run(config, checkpoint or _checkpoint_to_load(config))


def count_in_updates(config: DictConfig, batches_per_epoch: int) -> None:
    """Turn epochs and shares of the run into the updates that MMF counts in."""
    training = config.training
    per_epoch = math.ceil(batches_per_epoch / training.get("update_frequency", 1))
    training.max_updates = min(training.max_updates or math.inf, (training.max_epochs or math.inf) * per_epoch)
    training.max_epochs = None
    training.evaluation_interval = training.evaluation_interval or per_epoch
    training.checkpoint_interval = training.checkpoint_interval or training.evaluation_interval

    if training.lr_scheduler and config.scheduler.type in ("warmup_linear", "warmup_cosine"):
        params = config.scheduler.params
        with open_dict(params):
            params.num_training_steps = params.get("num_training_steps") or training.max_updates
            warmup = params.get("num_warmup_steps") or 0
            params.num_warmup_steps = int(warmup * params.num_training_steps if warmup < 1 else warmup)


def _fill_missing(config: DictConfig, defaults: object) -> None:
    for name, value in defaults.items() if isinstance(defaults, DictConfig) else ():
        _fill_missing(config.setdefault(name, value), value)


def _checkpoint_to_load(config: DictConfig) -> Path | None:
    options = config.checkpoint
    order = ("best", "current") if options.resume_best else ("current", "best")
    own = RunFolder(Path(config.env.save_dir)).checkpoint(*order) if options.resume else None
    return own or (Path(options.resume_file) if options.resume_file and Path(options.resume_file).is_file() else None)
