"""Command-line overrides, read as YAML."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mmf_hfn.errors import UserError
from mmf_hfn.runs.settings import is_open, leaves, unknown_key


def split_options(options: Sequence[str] | None) -> list[tuple[str, str]]:
    """`key=value ...`, or MMF's older `key value ...`."""
    words = list(options or [])
    pairs = []
    old_style = bool(words) and not any("=" in key for key in words[::2]) and len(words) % 2 == 0
    for word in map("=".join, zip(words[::2], words[1::2], strict=True)) if old_style else words:
        key, equals, text = word.partition("=")
        if not equals or not key:
            raise UserError(f"Expected key=value, not '{word}'. Quote a value that has spaces.")
        pairs.append(("datasets" if key == "dataset" else key, text))
    return pairs


def parse_value(key: str, text: str, current: object = None) -> Any:
    """YAML, with MMF's `None` for null. A text setting keeps `007` or `a: b` as typed."""
    if text in ("None", "null", "~"):
        return None
    if isinstance(current, str) and not text.startswith(("'", '"', "[", "{")):
        return text
    try:
        return OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))["value"]  # type: ignore[index,call-overload]
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise UserError(f"The value of {key} is not valid YAML: {text}") from error


def apply_override(config: DictConfig, key: str, text: str) -> list[str]:
    """Returns the keys that were set."""
    parent, last = _locate(config, key)
    present = isinstance(last, int) or last in parent.keys()  # noqa: SIM118  (`in` alone resolves the value)
    value = parse_value(key, text, parent[last] if present else None)
    _assign(config, key, value)
    return [name for name, _ in leaves({key: value})]


def _assign(config: DictConfig, key: str, value: Any) -> None:
    """A mapping merges into the one that is there, and anything else replaces."""
    parent, last = _locate(config, key)
    if isinstance(value, Mapping) and value and isinstance(OmegaConf.select(config, key), DictConfig):
        for name, item in value.items():
            _assign(config, f"{key}.{name}", item)
    else:
        parent[last] = value


def _locate(config: DictConfig, key: str) -> tuple[Any, str | int]:
    """The node that holds `key`, and its name or index there."""
    steps = re.findall(r"[^.\[\]]+", key) or [key]
    node: Any = config
    for depth, step in enumerate(steps, 1):
        name: str | int = step
        if isinstance(node, ListConfig) and step.isdecimal() and int(step) < len(node):
            name = int(step)
        elif not isinstance(node, DictConfig) or (step not in node and not is_open(steps[:depth])):
            raise unknown_key(key, OmegaConf.to_container(config))
        if depth == len(steps):
            break
        if isinstance(node, DictConfig) and step not in node:
            node[name] = {}
        node = node[name]
    return node, name
