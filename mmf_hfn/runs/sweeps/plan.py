"""A sweep file, as the runs behind each cell of its table."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Self

import yaml
from omegaconf import OmegaConf

from mmf_hfn.configs import config_file
from mmf_hfn.corpora.folds import MAX_FOLDS
from mmf_hfn.errors import UserError, one_of, unknown
from mmf_hfn.runs.overrides import split_options
from mmf_hfn.runs.shipped import config_files, find_config
from mmf_hfn.utils.files import digest

MAX_RUNS = 10_000
_SECTIONS = {"model_config": "model", "dataset_config": "datasets"}
_SET_BY_THE_SWEEP = ("env.save_dir", "training.seed", "config", "model", "datasets", "cross_validation.fold")


@dataclass(frozen=True)
class Run:
    """
    Attributes:
        settings: `mmf_run`'s options, less the seed and the fold.
        recipe: the model, the dataset, and a digest of the settings and of the config's content.
        fold: from 1, or 0 on the corpus's own splits.
        tuned: its values of the settings that the sweep tunes.
        data: a digest of what it reads.
    """

    settings: tuple[str, ...]
    recipe: str
    seed: int
    fold: int = 0
    tuned: str = ""
    data: str = ""

    @property
    def options(self) -> tuple[str, ...]:
        return *self.settings, f"training.seed={self.seed}", *[f"cross_validation.fold={self.fold}"] * bool(self.fold)

    @property
    def name(self) -> str:
        return f"{self.recipe}-{self.data[:6]}-seed{self.seed}" + f"-fold{self.fold}" * bool(self.fold)


Cells = dict[tuple[str, str], list[Run]]
"""The runs behind each row and column."""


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
    folds: int | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    tune: Mapping[str, Sequence[Any]] = field(default_factory=dict)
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
        if self.folds is not None and not (type(self.folds) is int and 2 <= self.folds <= MAX_FOLDS):
            raise UserError(f"folds must be a whole number from 2 to {MAX_FOLDS}, not {self.folds!r}.")
        if len(self.rows) * len(self.seeds) * (self.folds or 1) * math.prod(map(len, self.tune.values())) > MAX_RUNS:
            raise UserError(f"A sweep may have at most {MAX_RUNS:,} runs.")
        if self.plot == "grid" and any(len(row.point) != 1 for row in self.rows.values()):
            raise UserError("plot: grid needs a grid of one setting.")
        for name, figures in ({name: row.paper for name, row in self.rows.items()} | dict(self.quoted)).items():
            if figures and len(figures) != len(self.columns):
                raise UserError(f"{name} quotes {len(figures)} figures for {len(self.columns)} columns.")

    def runs(self, options: Sequence[str] = ()) -> Cells:
        """A run for each seed, fold and value to tune. `options` come last, and so outrank the file."""
        cells: Cells = {place: [] for place in product(self.rows, self.columns)}
        reached: dict[tuple[str, str], bool] = {}
        for (row_name, column_name), tuned in product(cells, _points(self.tune)):
            row, column = self.rows[row_name], self.columns[column_name]
            config = row.config.replace("{dataset}", column.dataset)
            written = _with_includes(config)
            layers = {"the file": self.overrides, f"the column {column_name}": column.overrides}
            layers |= {f"the row {row_name}": row.overrides, "the grid": row.point, "tune": tuned}
            layers["folds"] = {"cross_validation.folds": self.folds} if self.folds else {}
            overrides = [(place, key, _as_yaml(v)) for place, layer in layers.items() for key, v in layer.items()]
            settings, own = [], []
            for place, key, text in (*overrides, *(("the command line", *pair) for pair in split_options(options))):
                aimed = _aimed(key, written)
                reached[place, key] = bool(aimed) or reached.get((place, key), False)
                if aimed:
                    settings.append(f"{aimed}={text}")
                    if place == "tune":
                        own.append(settings[-1])
            recipe = f"{written.get('model')}-{written.get('datasets')}-{digest(written, settings)[:10]}"
            for seed, fold in product(self.seeds, range(1, self.folds + 1) if self.folds else [0]):
                run = Run((f"config={config}", *settings), recipe, seed, fold, " ".join(own))
                cells[row_name, column_name].append(run)
        for place, key in sorted(override for override, does in reached.items() if not does):
            raise UserError(f"{key} applies to no run of this sweep. It is set by {place}.")
        # A row that a tuned setting does not reach has the same run for each of its values.
        return {place: list(dict.fromkeys(runs)) for place, runs in cells.items()}


def _as_yaml(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise UserError(f"{key} needs a list of values, not {values!r}.")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


@cache
def _own_models() -> set[str]:
    """These take their inputs' settings from their `model_config`, and every other from `post_inputs`."""
    files = Path(config_file("models/hfn")).parent.glob("*.yaml")
    return {name for file in files for name in _read_yaml(str(file))["model_config"]}


def _rows_over_grid(written: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> dict[str, Row]:
    rows = {}
    for (name, row), point in product(written.items(), _points(grid)):
        settings = (f"{key.rpartition('.')[2]} = {value}" for key, value in point.items())
        rows[", ".join([str(name), *settings])] = _made(Row, row | {"point": point})
    return rows


def _aimed(key: str, config: Mapping[str, Any]) -> str | None:
    """`key` with `*` as the run's model or dataset, or None if it is meant for another one."""
    section, name, *rest = [*key.split("."), ""]
    if key in _SET_BY_THE_SWEEP:
        raise UserError(f"A sweep sets {key} itself: use --out, --seeds, folds, or a row's config.")
    if section == "post_inputs":
        return None if config.get("model") in _own_models() else key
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
