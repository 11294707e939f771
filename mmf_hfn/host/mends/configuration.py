"""Mends to how MMF reads its config."""

import re
from pathlib import Path
from typing import Any

import yaml
from mmf.common.registry import registry
from mmf.utils import configuration
from mmf.utils.configuration import Configuration
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.configs import config_file
from mmf_hfn.errors import UserError, one_of, unknown
from mmf_hfn.host.patching import mend, wrap
from mmf_hfn.host.run.checks import registered
from mmf_hfn.host.run.overrides import apply_override, parse_value, split_options
from mmf_hfn.host.run.settings import check_settings, difference, leaves
from mmf_hfn.host.run.shipped import find_config, shipped_configs
from mmf_hfn.host.version import IS_MAIN

_LIMITS = ("training.max_updates", "training.max_epochs")
_EARLY = ("config", "model", "datasets", "env.user_dir")  # needed before the defaults can be loaded


@mend()
def find_shipped_configs() -> None:
    """`projects/hfn/configs/...` must resolve from any folder, as a config and as an include."""

    @wrap(configuration, "load_yaml")
    def _(original: Any, file: Any) -> Any:
        try:
            return original(find_config(str(file)))
        except FileNotFoundError:
            raise unknown("config file", file, shipped_configs()) from None
        except (yaml.YAMLError, UnicodeError, IsADirectoryError) as error:
            raise UserError(f"{file} is not valid YAML: {error}") from None


@mend()
def config_alone_is_enough() -> None:
    """MMF wants the model and dataset on the command line, and only warns if they are unknown."""

    @wrap(Configuration, "_build_opt_list")
    def _(original: Any, self: Any, options: list[str]) -> DictConfig:
        given = {key: parse_value(key, text, "") for key, text in split_options(options) if key in _EARLY}
        file = given.get("config") and str(Path(given["config"]).expanduser())
        written = configuration.load_yaml(file) if file else {}
        datasets = given.get("datasets") or written.get("datasets") or written.get("dataset")
        return OmegaConf.create(
            {
                "config": file,
                "model": given.get("model") or written.get("model"),
                "datasets": datasets if isinstance(datasets, str | None) else ",".join(map(str, datasets)),
                "env": {"user_dir": given.get("env.user_dir")},
            }
        )

    @wrap(Configuration, "_build_model_config")
    def _(original: Any, self: Any, options: DictConfig) -> Any:
        if not options.model or not options.datasets:
            raise UserError("Name a config, as in config=projects/hfn/configs/demo.yaml, or a model= and a dataset=.")
        if "," in options.datasets:
            raise UserError(f"Train on one dataset at a time: with {options.datasets}, MMF hangs or diverges.")
        one_of("model", options.model, registered("model"))
        one_of("dataset", options.datasets, registered("builder"))
        return original(self, options)

    @wrap(configuration, "import_user_module")
    def _(original: Any, user_dir: str) -> None:
        try:
            original(user_dir)
        except ModuleNotFoundError as error:
            if Path(user_dir).exists():
                raise
            raise UserError(f"env.user_dir is {user_dir}, which does not exist.") from error


@mend()
def overrides_are_yaml() -> None:
    """MMF keeps `true` and `null` as text, drops mappings, and takes no notice of a misspelt key."""

    @wrap(Configuration, "_build_default_config")
    def _(original: Any, self: Any) -> Any:
        return OmegaConf.merge(original(self), OmegaConf.load(config_file("host")))

    if IS_MAIN:
        configuration._merge_with_dotlist = lambda config, options, **_: config
    else:
        Configuration._merge_with_dotlist = lambda self, config, options: config

    @wrap(Configuration, "_update_specific")
    def _(original: Any, self: Any, config: DictConfig) -> Any:
        if hasattr(self, "_opts_config"):  # and not only the defaults
            registry.register("config", config)
            _override(self, config)
            if IS_MAIN:
                _escape_again(config)
        return original(self, config)


def _override(source: Any, config: DictConfig) -> None:
    names, overridden = source._opts_config, []
    config.pop("dataset", None)
    config.update(config=names.config, model=names.model, datasets=names.datasets)
    for key, text in split_options(source.args.opts):
        if key not in ("config", "model", "datasets"):
            _check_in_use(key, config)
            overridden += apply_override(config, key, text)
    _keep_the_nearest_limit(config, overridden, source._user_config)

    written: Any = OmegaConf.to_container(config)
    defaults = source._build_default_config()
    source.record = difference(written, OmegaConf.to_container(defaults))  # type: ignore[arg-type]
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
