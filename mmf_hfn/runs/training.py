"""Training on a table: a thin front to `mmf_run` and the `posts` dataset."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmf_hfn.corpora.sources import read_table
from mmf_hfn.corpora.tables.cells import as_text
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.corpora.tables.saving import save_table
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.runs.child import run_in_child
from mmf_hfn.runs.folder import RunFolder

if TYPE_CHECKING:
    from mmf_hfn.inference.predictor import Predictor

Names = str | int | Sequence[str | int]
CONFIGS = {"hfn": "posts.yaml", "cbow_lr": "cbow_lr/posts.yaml", "cbow_da_lr": "cbow_da_lr/posts.yaml"}
FINE_TUNING = {"best": "posts.yaml", "fast": "posts_fast.yaml"}
PRESETS: dict[str | None, list[str]] = {
    None: [],
    "fast": ["training.time_limit=120"],
    "best": [
        "training.time_limit=null",
        "model_config.frozen_hfn={answering_encoder: google/flan-t5-large, max_length: 384}",
    ],
}


def train(table: Any, *, text: Names, label: str | int, **settings: Any) -> "Predictor":
    """Train on a file or a table in memory, and return the model. The settings are those of `run_training`."""
    folder = run_training(table, text=text, label=label, **settings)
    if user_dir := RunFolder(folder).record().get("env", {}).get("user_dir") or os.environ.get("MMF_USER_DIR"):
        from mmf_hfn.launch.configuration import import_user_dir

        import_user_dir(user_dir)  # the caller has named it, and the model may be made of its parts
    from mmf_hfn.inference.predictor import load

    return load(folder / "model")


def run_training(
    table: Any,
    *,
    text: Names,
    label: str | int,
    images: Names | None = None,
    target: str | int | None = None,
    id: str | int | None = None,
    classes: Sequence[Any] | None = None,
    no_header: bool | None = None,
    separator: str | None = None,
    image_folder: str | Path | None = None,
    sheet: str | None = None,
    out: str | Path | None = None,
    model: str = "hfn",
    preset: str | None = None,
    val: Any = None,
    test: Any = None,
    text_encoder: str | None = None,
    image_encoder: str | None = None,
    epochs: int | None = None,
    time_limit: float | None = None,
    seed: int | None = None,
    class_weights: str | Mapping[Any, float] | None = None,
    encoding: str = "utf-8",
    overrides: Sequence[str] = (),
) -> Path:
    """Returns the run's folder: `out`, or else the first of run, run-2, ... that is free.

    Args:
        text, label, images, target, id: the table's columns, by name or by position from 1.
        no_header, separator, image_folder, sheet, encoding: how the table is read.
        classes: the labels from the lowest to the highest, if they have an order.
        preset: "fast" or "best", for less or more time than the default's 10 minutes.
        text_encoder, epochs: either makes HFN fine-tune its text encoder.
        val, test: tables to choose the best checkpoint by, and to score it on. By default both are held out.
        time_limit: seconds for the whole run, or of training where an encoder is fine-tuned.
        class_weights: "balanced", "softened", or a weight for each label.
        overrides: any of MMF's settings, as "key=value".
    """
    config = CONFIGS[one_of("model", model, CONFIGS)]
    columns = {"text": text, "images": images, "target": target, "label": label, "id": id}
    reading = {"no_header": no_header, "separator": separator, "image_folder": image_folder, "sheet": sheet}
    layout = Layout.of(columns, **reading, encoding=encoding)
    has_images = "images" in layout.columns
    if target is not None and model != "hfn":
        raise UserError(f"{model} cannot read a target. Use hfn.")
    if image_folder and not has_images:
        raise UserError("--image-folder needs a column of images.")
    if preset and model != "hfn":
        raise UserError(f"Only hfn has presets, and the model is {model}.")
    if preset:
        config = FINE_TUNING[one_of("preset", preset, FINE_TUNING)]
    if text_encoder and model != "hfn":
        raise UserError(f"{model} learns its own word vectors, and takes no text encoder.")
    if image_encoder and (model == "cbow_lr" or not has_images):
        raise UserError("An image encoder needs a column of images, and the model hfn or cbow_da_lr.")
    if model == "cbow_da_lr" and not has_images:
        raise UserError("cbow_da_lr needs a column of images. For text alone, use cbow_lr.")
    folder, recipe = _folder(out, overrides), []
    if model == "hfn" and not _fine_tunes(folder, text_encoder, epochs, overrides):
        model, config, recipe = "frozen_hfn", "frozen_hfn/posts.yaml", PRESETS[preset]
    tables = {"table": table, "val": val, "test": test}
    files = {name: _as_file(source, layout, folder) for name, source in tables.items() if source is not None}

    weights: Any = class_weights
    if isinstance(class_weights, Mapping):
        weights = {as_text(name): float(weight) for name, weight in class_weights.items()}
    chosen = {
        "env.save_dir": str(folder),
        "dataset_config.posts": files
        | _settings(layout, table)
        | {"split_seed": max(seed or 0, 0), "classes": classes and [*map(as_text, classes)]},
        "training.max_epochs": epochs,
        "training.time_limit": time_limit,
        "training.seed": seed,
        f"model_config.{model}.text_encoder": text_encoder,
        f"model_config.{model}.image_encoder": image_encoder,
        f"model_config.{model}.class_weights": weights,
    }
    options = [f"{key}={_as_yaml(value)}" for key, value in chosen.items() if value is not None]
    if model == "hfn" and not has_images:
        options.append("model_config.hfn.image_encoder=null")
    run_in_child([f"config=projects/hfn/configs/{config}", *recipe, *options, *overrides])
    return folder


def _folder(out: str | Path | None, overrides: Sequence[str]) -> Path:
    if any(option.startswith("env.save_dir=") for option in overrides):
        raise UserError("Name the run's folder with out, not with env.save_dir.")
    if out is not None:
        return Path(out).expanduser()
    if any(option.lower() == "checkpoint.resume=true" for option in overrides):
        raise UserError("To resume a run, name its folder with out.")
    folders = (Path("run" if number == 1 else f"run-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _fine_tunes(folder: Path, text_encoder: str | None, epochs: int | None, overrides: Sequence[str]) -> bool:
    """Whether a setting is given that only the fine-tuned HFN has, or the folder holds a run of it."""
    keys = ("model_config.hfn", "model=", "training.max_epochs")
    named = text_encoder or epochs or any(option.startswith(keys) for option in overrides)
    return bool(named) or (RunFolder(folder).used and RunFolder(folder).record().get("model") == "hfn")


def _as_file(source: Any, layout: Layout, folder: Path) -> str:
    """A table in memory is saved in the run's folder, so that the run can be repeated."""
    if isinstance(source, str | os.PathLike):
        return str(Path(source).expanduser().absolute())
    return str(save_table(read_table(source, layout), folder / "tables"))


def _settings(layout: Layout, table: Any) -> dict[str, Any]:
    """An image folder that is not beside the table is made absolute, so that the run repeats from any folder."""
    options = layout.remembered_options() | {"sheet": layout.sheet, "encoding": layout.encoding}
    if layout.image_folder:
        home = Path(table).expanduser().absolute().parent if isinstance(table, str | os.PathLike) else None
        found = layout.photos_from(home or Path.cwd())
        if not home or found != home / layout.image_folder:
            options["image_folder"] = str(found)
    return layout.plain_columns() | options


def _as_yaml(value: Any) -> str:
    """A user's `${...}` stays text, which OmegaConf would otherwise resolve."""
    return json.dumps(value, ensure_ascii=False, default=str).replace("${", "\\\\${")
