"""A sweep file, as the runs behind each cell of its table."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Self

import yaml
from omegaconf import OmegaConf

from mmf_hfn.errors import UserError, one_of, unknown
from mmf_hfn.runs.overrides import split_options
from mmf_hfn.runs.shipped import config_files, find_config
from mmf_hfn.utils.files import digest

MAX_RUNS = 10_000
_OWN_MODELS = ("hfn", "frozen_hfn", "text_classifier", "cbow_lr", "cbow_da_lr", "tfn", "bigru", "han", "vistanet")
"""These take their inputs' settings from their `model_config`, and every other from `post_inputs`."""
_SECTIONS = {"model_config": "model", "dataset_config": "datasets"}


@dataclass(frozen=True)
class Run:
    """`options` are `mmf_run`'s. `name` changes with them and with the config's content."""

    options: tuple[str, ...]
    name: str


@dataclass(frozen=True)
class Row:
    config: str
    overrides: Mapping[str, Any] = field(default_factory=dict)
    paper: Sequence[float | None] = ()
    point: Mapping[str, Any] = field(default_factory=dict)
    """This row's place in the grid."""


@dataclass(frozen=True)
class Column:
    score: str = "accuracy"
    split: str = "test"
    group: str | None = None
    dataset: str = ""
    overrides: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Sweep:
    rows: Mapping[str, Row]
    columns: Mapping[str, Column]
    title: str = "Sweep"
    seeds: Sequence[int] = (1,)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    compare_with: str | None = None
    quoted: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    plot: str = "bars"

    @classmethod
    def read(cls, file: str, seeds: Sequence[int] | None = None) -> Self:
        content = _read_yaml(file)
        try:
            rows = _rows_over_grid(content.pop("rows"), content.pop("grid", None) or {})
            written = content.pop("columns", None) or {"Accuracy": {}}
            columns = {str(name): _made(Column, column or {}) for name, column in written.items()}
            sweep = _made(cls, content | {"rows": rows, "columns": columns} | ({"seeds": seeds} if seeds else {}))
            sweep._check()
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{file} is not a sweep, which has rows that each name a config: {error}.") from None
        except UserError as error:
            raise UserError(f"{file}: {error}") from None
        return sweep

    def _check(self) -> None:
        one_of("plot", self.plot, ("bars", "grid", "training"))
        if self.compare_with:
            one_of("row to compare with,", self.compare_with, self.rows)
        if not self.rows or not self.seeds or any(type(seed) is not int or seed < 0 for seed in self.seeds):
            raise UserError("A sweep needs a row, and seeds that are whole numbers from 0 up.")
        if len(set(self.seeds)) < len(self.seeds):
            raise UserError("A seed is repeated, which would understate the deviation.")
        if len(self.rows) * len(self.seeds) > MAX_RUNS:
            raise UserError(f"A sweep may have at most {MAX_RUNS:,} runs.")
        if self.plot == "grid" and any(len(row.point) != 1 for row in self.rows.values()):
            raise UserError("plot: grid needs a grid of one setting.")
        for name, figures in ({name: row.paper for name, row in self.rows.items()} | dict(self.quoted)).items():
            if figures and len(figures) != len(self.columns):
                raise UserError(f"{name} quotes {len(figures)} figures for {len(self.columns)} columns.")

    def runs(self, options: Sequence[str] = ()) -> dict[tuple[str, str], list[Run]]:
        """A run for each seed, by row and column. `options` come last, and so outrank the file."""
        given, cells = split_options(options), {}
        unused = {("the command line", key) for key, _ in given}
        reached: set[tuple[str, str]] = set()
        for (row_name, row), (column_name, column) in product(self.rows.items(), self.columns.items()):
            config = row.config.replace("{dataset}", column.dataset)
            written = _with_includes(config)
            layers = {"the file": self.overrides, f"the column {column_name}": column.overrides}
            layers |= {f"the row {row_name}": row.overrides, "the grid": row.point}
            pairs = [(key, json.dumps(v, ensure_ascii=False)) for layer in layers.values() for key, v in layer.items()]
            unused |= (named := {(place, key) for place, layer in layers.items() for key in layer})
            reached |= {
                (place, key)
                for place, key in named | {("the command line", k) for k, _ in given}
                if _aimed(key, written)
            }
            chosen = [f"{aimed}={text}" for key, text in [*pairs, *given] if (aimed := _aimed(key, written))]
            name = f"{written.get('model')}-{written.get('datasets')}-{digest(written, chosen)[:10]}"
            cells[row_name, column_name] = [
                Run((f"config={config}", *chosen, f"training.seed={seed}"), f"{name}-seed{seed}") for seed in self.seeds
            ]
        for place, key in sorted(unused - reached):
            raise UserError(f"{key} applies to no run of this sweep. It is set by {place}.")
        return cells


def _rows_over_grid(written: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> dict[str, Row]:
    rows = {}
    for (name, row), values in product(written.items(), product(*grid.values())):
        point = dict(zip(grid, values, strict=True))
        settings = (f"{key.rpartition('.')[2]} = {value}" for key, value in point.items())
        rows[", ".join([str(name), *settings])] = _made(Row, row | {"point": point})
    return rows


def _aimed(key: str, config: Mapping[str, Any]) -> str | None:
    """`key` with `*` as the run's model or dataset, or None if it is meant for another one."""
    section, name, *rest = [*key.split("."), ""]
    if key in ("env.save_dir", "training.seed", "config", "model", "datasets"):
        raise UserError(f"A sweep sets {key} itself: use --out, --seeds, or a row's config.")
    if section == "post_inputs":
        return None if config.get("model") in _OWN_MODELS else key
    if section not in _SECTIONS or not name:
        return key
    used = config.get(_SECTIONS[section])
    return ".".join([section, str(used), *rest[:-1]]) if name in ("*", used) else None


def _made(kind: Any, values: Mapping[str, Any]) -> Any:
    for name in values.keys() - kind.__dataclass_fields__.keys():
        raise unknown(f"key of a {kind.__name__.lower()},", name, kind.__dataclass_fields__)
    return kind(**values)


def _read_yaml(file: str) -> Any:
    try:
        return OmegaConf.to_container(OmegaConf.load(find_config(str(Path(file).expanduser()))))
    except (OSError, yaml.YAMLError, UnicodeError) as error:
        raise UserError(f"Could not read {file}: {getattr(error, 'strerror', None) or error}.") from None


def _with_includes(file: str) -> dict[str, Any]:
    """Enough of a config to tell its model and dataset, and whether it has changed. MMF's own files are left out."""
    layers = []
    for part in config_files(file):
        content = _read_yaml(part)
        included = (find_config(str(Path(part).parent / name)) for name in content.get("includes", ()))
        layers += [*(_with_includes(other) for other in included if Path(other).is_file()), content]
    written: Any = OmegaConf.to_container(OmegaConf.merge({}, *layers))
    return written | {"datasets": written.get("datasets") or written.get("dataset")}
