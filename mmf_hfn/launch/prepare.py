"""A safeguarded run's folder and checkpoint: none is overwritten, and untrained weights are never scored."""

import copy
import os
import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mmf.common.registry import registry
from mmf.utils import configuration
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.errors import UserError
from mmf_hfn.launch.checks import complete_selection
from mmf_hfn.runs.folder import DefaultFolders, RunFolder
from mmf_hfn.runs.run_type import splits_named, splits_used, trains
from mmf_hfn.runs.shipped import PREFIX, shipped_name
from mmf_hfn.utils.progress import log


def prepare(config: DictConfig, record: dict[str, Any], predicting: bool, held: ExitStack) -> Path | None:
    """Settle the run's type, folder and seed. Returns the checkpoint that it will load, if any.

    Args:
        record: the settings as they were written, less MMF's defaults.
        held: keeps the folder locked for the length of the run.
    """
    record = copy.deepcopy(record)
    _complete_run_type(config, predicting)
    complete_selection(config)
    if trains(config.run_type):
        return _start_training(config, record, held)
    _settle_seed(config, {})
    return _weights_to_score(config, record)


def _complete_run_type(config: DictConfig, predicting: bool) -> None:
    splits = splits_named(config.run_type)
    if predicting:
        splits = ["test"] if "train" in splits else splits
    elif not config.evaluation.predict:
        splits = splits_used(config.run_type)  # so that results.json always has `val`
    config.run_type = "_".join(splits)


def _default_folders(config: DictConfig, record: dict[str, Any]) -> DefaultFolders | None:
    if "save_dir" in record.get("env", {}) or "MMF_SAVE_DIR" in os.environ:
        return None
    if not config.config:
        return DefaultFolders(f"{config.model}_{config.datasets}", None)
    shipped = shipped_name(config.config)
    record["config"] = PREFIX + shipped if shipped else str(Path(config.config).resolve())
    name = str(Path(shipped or Path(config.config).name).with_suffix("")).replace(os.sep, "_")
    return DefaultFolders(name, record["config"])


def _start_training(config: DictConfig, record: dict[str, Any], held: ExitStack) -> Path | None:
    options = config.checkpoint
    defaults = _default_folders(config, record)
    folder: RunFolder | None = RunFolder(Path(config.env.save_dir).expanduser())
    if defaults:
        folder = defaults.newest(trained=False) if options.resume else None

    order = ("best", "current") if options.resume_best else ("current", "best")
    continued = folder.checkpoint(*order) if folder and options.resume else None
    options.resume = continued is not None
    if continued:
        options.resume_file = options.resume_zoo = None
    checkpoint = continued or _named_checkpoint(config)

    _settle_seed(config, folder.record() if folder and continued else {})
    record.setdefault("training", {})["seed"] = config.training.seed
    if config.distributed.rank == 0:  # the others learn the folder once the processes are joined
        if folder is None:
            assert defaults
            folder = defaults.hold_unused(held)
        elif not folder.hold(held):
            raise UserError(f"Another run is using {folder.path}. Wait for it, or choose another env.save_dir.")
        _claim(folder, record, continued, held)
        config.env.save_dir = str(folder.path)
        if checkpoint and not continued:
            log.info("Starting from the weights in %s, at update 0", checkpoint)
    return checkpoint


def _claim(folder: RunFolder, record: dict[str, Any], continued: Path | None, held: ExitStack) -> None:
    if continued:
        name = record["model"]
        planned = getattr(registry.get_model_class(name), "planned_settings", ())  # the run keeps its plan
        earlier = folder.record().get("model_config", {}).get(name, {})
        for setting in earlier.keys() & planned:
            record["model_config"][name][setting] = earlier[setting]
        folder.check_same_settings(record, _model_defaults(record["model"]))
    elif folder.used:
        advice = "score it again with run_type=test" if folder.finished else "continue it with checkpoint.resume=true"
        raise UserError(
            f"{folder.path} already holds {'a finished' if folder.finished else 'an unfinished'} run. "
            f"Choose another env.save_dir, or {advice}."
        )
    record.setdefault("env", {})["save_dir"] = str(folder.path.absolute())
    record.pop("distributed", None)
    record["checkpoint"] = {name: value for name, value in record.get("checkpoint", {}).items() if name != "resume"}
    if continued:  # it may yet be refused, so its settings are recorded when it has finished
        held.push(lambda failure, *_: None if failure else folder.write_record(record))
    else:
        folder.write_record(record)
    log.info("%s %s", "Resuming the run in" if continued else "Saving the run in", folder.path)


def _model_defaults(name: str) -> dict[str, Any]:
    model = registry.get_model_class(name)
    if not hasattr(model, "blueprint_class"):
        return {}
    return {"model_config": OmegaConf.to_container(configuration.load_yaml(model.config_path()).model_config)}


def _weights_to_score(config: DictConfig, record: dict[str, Any]) -> Path | None:
    """Left alone, MMF scores random weights, or with `resume` the last ones and not the best."""
    defaults = _default_folders(config, record)
    folder = (defaults and defaults.newest(trained=True)) or RunFolder(Path(config.env.save_dir).expanduser())
    config.checkpoint.resume = False
    if folder.record().get("checkpoint", {}).get("resume_file") == config.checkpoint.resume_file:
        config.checkpoint.resume_file = None  # that was the run's warm start, not its result
    checkpoint = _named_checkpoint(config)
    if checkpoint and defaults:
        folder = RunFolder(checkpoint.parent)
    elif not checkpoint and not config.checkpoint.resume_zoo:
        checkpoint = None if defaults and not defaults.newest(trained=True) else folder.checkpoint("best")
        if checkpoint is None:
            raise UserError(
                f"There is no trained model for this config in {folder.path}. Train one first, "
                "or name its folder with env.save_dir or its checkpoint with checkpoint.resume_file."
            )
        if not folder.finished:
            log.warning("The run in %s has not finished: scoring its best checkpoint so far.", folder.path)
    if checkpoint and config.checkpoint.resume_pretrained:
        raise UserError("checkpoint.resume_pretrained loads only some weights, so the rest would be scored untrained.")
    config.env.save_dir = str(folder.path)
    if checkpoint:
        config.checkpoint.resume_file = str(checkpoint)
        log.info("Scoring with %s", checkpoint)
    return checkpoint


def _named_checkpoint(config: DictConfig) -> Path | None:
    if not config.checkpoint.resume_file:
        return None
    file = Path(str(config.checkpoint.resume_file)).expanduser()
    if not file.is_file():
        raise UserError(f"checkpoint.resume_file must be a file such as <save_dir>/best.ckpt, and {file} is not.")
    config.checkpoint.resume_file = str(file)
    return file


def _settle_seed(config: DictConfig, earlier: dict[str, Any]) -> None:
    if config.training.seed in (None, -1):
        config.training.seed = earlier.get("training", {}).get("seed", secrets.randbelow(2**31))
