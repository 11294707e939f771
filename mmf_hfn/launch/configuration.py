"""Reading a run's config: which parts it names, and its overrides as YAML."""

import os
import re
import warnings
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml
from mmf.common.registry import registry
from mmf.utils import configuration
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.configs import config_file
from mmf_hfn.errors import UserError, one_of, unknown
from mmf_hfn.host.version import IS_MAIN
from mmf_hfn.launch.checks import is_safeguarded, registered
from mmf_hfn.runs.overrides import apply_override, parse_value, split_options
from mmf_hfn.runs.settings import check_settings, difference, leaves
from mmf_hfn.runs.shipped import shipped_configs, shipped_name

_LIMITS = ("training.max_updates", "training.max_epochs")
_NAMING = ("config", "model", "datasets", "env.user_dir", "training.trainer")


@dataclass(frozen=True)
class RunNames:
    """What the command line or its config file names. `missing_options` are those that MMF wants on the former."""

    config: str | None
    model: str
    datasets: str
    user_dir: str | None
    trainer: str | None
    missing_options: list[str]

    @classmethod
    def read(cls, options: Sequence[str]) -> Self:
        given = {key: parse_value(key, text, "") for key, text in split_options(options) if key in _NAMING}
        file = given.get("config") and str(Path(given["config"]).expanduser())
        written = _load(file) if file else OmegaConf.create()
        names = {key: given.get(key) or OmegaConf.select(written, key) for key in _NAMING[1:]}
        datasets = names["datasets"] or written.get("dataset")
        names["datasets"] = datasets if isinstance(datasets, str | None) else ",".join(map(str, datasets))
        if not names["model"] or not names["datasets"]:
            raise UserError("Name a config, as in config=projects/hfn/configs/demo.yaml, or a model= and a dataset=.")
        missing = [(key, names[key]) for key in ("model", "datasets") if key not in given]
        words = [*map("=".join, missing)] if "=" in options[0] else [word for pair in missing for word in pair]
        import_user_dir(names["env.user_dir"] or os.environ.get("MMF_USER_DIR"))
        return cls(file, names["model"], names["datasets"], names["env.user_dir"], names["training.trainer"], words)

    def include_ours(self) -> bool:
        """A shipped config, the safeguarded trainer, or a model or a dataset that is built on ours."""
        parts = [registry.get_model_class(self.model), registry.get_trainer_class(self.trainer)]
        parts += map(registry.get_builder_class, self.datasets.split(","))
        modules = (base.__module__ for part in parts if part for base in part.__mro__)
        return bool(shipped_name(self.config or "")) or any(module.startswith("mmf_hfn.") for module in modules)


def import_user_dir(user_dir: str | None) -> None:
    try:
        configuration.import_user_module(user_dir)
    except ModuleNotFoundError as error:
        if Path(f"{user_dir}").exists():
            raise
        raise UserError(f"env.user_dir is {user_dir}, which does not exist.") from error


def _load(file: str) -> DictConfig:
    try:
        return configuration.load_yaml(file)
    except FileNotFoundError as error:
        raise unknown(
            "config file", file if shipped_name(file) else error.filename or file, shipped_configs()
        ) from None
    except (yaml.YAMLError, UnicodeError, IsADirectoryError) as error:
        raise UserError(f"{file} is not valid YAML: {error}") from None


class RunConfiguration(configuration.Configuration):
    """MMF's own keeps `true` and `null` as text, drops mappings, and takes no notice of a misspelt key.

    `record` has the settings as they were written, less the defaults of every run.
    """

    record: dict[str, Any]

    def __init__(self, args: Namespace, names: RunNames) -> None:
        if "," in names.datasets:
            raise UserError(f"This plugin's parts train on one dataset at a time, not on {names.datasets}.")
        one_of("model", names.model, registered("model"))
        one_of("dataset", names.datasets, registered("builder"))
        self.names, self.options = names, args.opts
        warnings.filterwarnings("ignore", "Device specified is 'cuda'")  # it is MMF's default, not the user's choice
        super().__init__(Namespace(config_override=args.config_override, opts=[]))

    def _build_default_config(self) -> Any:
        return OmegaConf.merge(super()._build_default_config(), OmegaConf.load(config_file("run")))

    def _build_opt_list(self, options: list[str]) -> DictConfig:
        named = {key: getattr(self.names, key) for key in _NAMING[:3]}
        return OmegaConf.create(named | {"env": {"user_dir": self.names.user_dir}})

    def _update_specific(self, config: DictConfig) -> Any:
        registry.register("config", config)
        _override(self, config)
        if IS_MAIN:
            _escape_again(config)
        return super()._update_specific(config)


def _override(source: Any, config: DictConfig) -> None:
    names, overridden = source.names, []
    config.pop("dataset", None)
    config.update(config=names.config, model=names.model, datasets=names.datasets)
    for key, text in split_options(source.options):
        if key not in ("config", "model", "datasets"):
            _check_in_use(key, config)
            _check_wandb(key.startswith(("training.wandb", "env.wandb")))
            overridden += apply_override(config, key, text)
    _check_wandb(bool(OmegaConf.select(config, "training.wandb.enabled")))
    _keep_the_nearest_limit(config, overridden, source._user_config)
    config.training.batch_size = config.training.batch_size or None

    written: Any = OmegaConf.to_container(config)
    defaults = source._build_default_config()
    source.record = difference(written, OmegaConf.to_container(defaults))  # type: ignore[arg-type]
    source.record.setdefault("training", {})["trainer"] = config.training.trainer
    if not is_safeguarded(config):  # MMF's trainer saves a config with keys of its own
        return
    parts = {"model": registered("model")[config.model], "dataset": registered("builder")[config.datasets]}
    ours = [part for part in parts.values() if part.__module__.startswith("mmf_hfn.")]
    known: Any = OmegaConf.merge(defaults, *(configuration.load_yaml(part.config_path()) for part in ours))
    known.datasets = config.datasets
    if not ours:  # MMF's own configs carry keys that nothing reads
        written = _only_keys_of(written, OmegaConf.to_container(known))
    check_settings(written, OmegaConf.to_container(known))  # type: ignore[arg-type]


def _escape_again(config: DictConfig) -> None:
    """Main resolves the config twice, which would turn an escaped `${...}`, a user's text, into a lookup."""
    for key, value in leaves(OmegaConf.to_container(config)):
        if isinstance(value, str) and "\\${" in value:
            OmegaConf.update(config, key, re.sub(r"(?<!\\)(\\(?:\\\\)*)\$\{", r"\1\1\\${", value))


def _check_in_use(key: str, config: DictConfig) -> None:
    section, name, *_ = [*key.split("."), ""]
    if section == "post_inputs" and hasattr(registered("model")[config.model], "blueprint_class"):
        raise UserError(f"{key} would have no effect: {config.model} has its own, in model_config.{config.model}.")
    used = {"model_config": config.model, "dataset_config": config.datasets}.get(section)
    if used and name and name != used and name != config[section].get(used):
        raise UserError(f"{key} would have no effect: this run uses {section}.{used}.")


def _check_wandb(is_asked_for: bool) -> None:
    if is_asked_for and not IS_MAIN:
        raise UserError(
            "Weights & Biases needs MMF's GitHub main, and this is MMF 1.0.0rc10. "
            "See docs/mmf.md for how to use main, or set training.tensorboard=true."
        )


def _keep_the_nearest_limit(config: DictConfig, overridden: list[str], file: Any) -> None:
    """Of `max_updates` and `max_epochs`, the command line's outranks the file's, and that the default."""
    in_file = [key for key in _LIMITS if OmegaConf.select(OmegaConf.create(file), key) is not None]
    on_command_line = [key for key in _LIMITS if key in overridden]
    for named in (on_command_line, in_file):
        if chosen := [key for key in named if OmegaConf.select(config, key) is not None]:
            for key in set(_LIMITS) - set(chosen):
                OmegaConf.update(config, key, None)
            return


def _only_keys_of(tree: Any, known: Any) -> Any:
    if not (isinstance(tree, dict) and isinstance(known, dict)):
        return tree
    return {name: _only_keys_of(value, known[name]) for name, value in tree.items() if name in known}
