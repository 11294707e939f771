"""Training on a table: a thin front to `mmf_run` and the `posts` dataset."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from mmf_hfn.runs.other_models import OtherModel

if TYPE_CHECKING:
    from mmf_hfn.inference.predictor import Predictor

Names = str | int | Sequence[str | int]
CONFIGS = {"hfn": "posts.yaml", "cbow_lr": "cbow_lr/posts.yaml", "cbow_da_lr": "cbow_da_lr/posts.yaml"}
FINE_TUNING = {"best": "posts.yaml", "fast": "posts_fast.yaml"}
SECONDS = {None: 600, "fast": 120, "best": None}
_TEACHERS_SHARE = {True: 0.85, False: 0.5}
"""Of the time limit, by whether the student is a CBOW model."""
PRESETS: dict[str | None, list[str]] = {
    None: [],
    "fast": [f"training.time_limit={SECONDS['fast']}"],
    "best": [
        "training.time_limit=null",
        "model_config.frozen_hfn={answering_encoder: google/flan-t5-large, max_length: 384}",
    ],
}


def train(table: Any, **settings: Any) -> "Predictor":
    """Train on a file or a table in memory, and return the model. The settings are those of `run_training`."""
    folder = run_training(table, **settings)
    if user_dir := RunFolder(folder).record().get("env", {}).get("user_dir") or os.environ.get("MMF_USER_DIR"):
        from mmf_hfn.launch.configuration import import_user_dir

        import_user_dir(user_dir)  # the caller has named it, and the model may be made of its parts
    from mmf_hfn.inference.predictor import load

    return load(folder / "model")


def run_training(
    table: Any,
    *,
    text: Names | None = None,
    label: str | int | None = None,
    images: Names | None = None,
    target: str | int | None = None,
    id: str | int | None = None,
    classes: Sequence[Any] | None = None,
    no_header: bool | None = None,
    separator: str | None = None,
    image_folder: str | Path | None = None,
    sheet: str | None = None,
    out: str | Path | None = None,
    model: str | None = None,
    start_from: str | Path | None = None,
    teacher: str | Path | None = None,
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
        model: "hfn", which is the default, "cbow_lr" or "cbow_da_lr".
        start_from: a model folder to go on learning from. The columns default to those of its table.
        teacher: a model folder that labels the rows which have no label, for as long as the time limit allows.
        preset: "fast" or "best", for less or more time than the default's 10 minutes.
        text_encoder, epochs: either makes HFN fine-tune its text encoder.
        val, test: tables to choose the best checkpoint by, and to score it on. By default both are held out.
        time_limit: seconds for the whole run, or of training where an encoder is fine-tuned.
        class_weights: "balanced", "softened", or a weight for each label.
        overrides: any of MMF's settings, as "key=value".
    """
    started, other = time.monotonic(), _other_model(start_from, teacher, classes)
    columns = {"text": text, "images": images, "target": target, "label": label, "id": id}
    reading = {
        "no_header": no_header,
        "separator": separator,
        "image_folder": image_folder,
        "sheet": sheet,
        "encoding": encoding,
    }
    model = _model(model, other if start_from else None, text_encoder or image_encoder)
    layout = _layout(columns, reading, other, bool(teacher))
    _check_options(layout, model, preset, text_encoder, image_encoder)
    folder, config, recipe = _folder(out, overrides), FINE_TUNING[preset] if preset else CONFIGS[model], []
    is_frozen = (
        other.name == "frozen_hfn"
        if other and start_from
        else model == "hfn" and not _fine_tunes(folder, text_encoder, epochs, overrides)
    )
    if is_frozen:
        if epochs:
            raise UserError(f"--epochs is for fine-tuning, and the encoders of {start_from} are frozen.")
        model, config, recipe = "frozen_hfn", "frozen_hfn/posts.yaml", PRESETS[preset][: 1 if start_from else None]
    tables = {"table": table, "val": val, "test": test}
    if other and teacher:
        limit = time_limit or SECONDS[preset]
        seconds = limit and limit * _TEACHERS_SHARE[model.startswith("cbow")]
        tables["table"], layout = _taught(other, table, layout, seconds, max(seed or 0, 0), folder)
        time_limit = limit and max(1.0, limit - (time.monotonic() - started))
    files = {name: _as_file(source, layout, folder) for name, source in tables.items() if source is not None}

    weights: Any = class_weights
    if isinstance(class_weights, Mapping):
        weights = {as_text(name): float(weight) for name, weight in class_weights.items()}
    chosen = {
        "env.save_dir": str(folder),
        "dataset_config.posts": files
        | _settings(layout, tables["table"])
        | {"split_seed": max(seed or 0, 0), "classes": classes and [*map(as_text, classes)]}
        | ({"known_classes": other.known_classes, "model_labelled": bool(teacher)} if other else {}),
        **(other.settings_to_go_on() if other and start_from else {}),
        "training.max_epochs": epochs,
        "training.time_limit": time_limit,
        "training.seed": seed,
        f"model_config.{model}.text_encoder": text_encoder,
        f"model_config.{model}.image_encoder": image_encoder,
        f"model_config.{model}.class_weights": weights,
    }
    options = [f"{key}={_as_yaml(value)}" for key, value in chosen.items() if value is not None]
    if model == "hfn" and "images" not in layout.columns and not start_from:
        options.append("model_config.hfn.image_encoder=null")
    run_in_child([f"config=projects/hfn/configs/{config}", *recipe, *options, *overrides])
    return folder


def _other_model(start_from: str | Path | None, teacher: str | Path | None, classes: object) -> OtherModel | None:
    if start_from and teacher:
        raise UserError("Give --from or --teacher, not both.")
    if (folder := start_from or teacher) and classes:
        raise UserError(f"The classes are those of {folder}, so leave out --classes.")
    return OtherModel(folder) if folder else None


def _model(model: str | None, earlier: OtherModel | None, encoder: str | None) -> str:
    if not earlier:
        return one_of("model", model or "hfn", CONFIGS)
    kind = earlier.name if earlier.name in CONFIGS else "hfn"
    if encoder or model not in (None, kind):
        raise UserError(f"--from keeps the model and the encoders of {earlier.folder}. For others, train anew.")
    return kind


def _layout(columns: dict[str, Any], reading: dict[str, Any], other: OtherModel | None, is_teacher: bool) -> Layout:
    """The columns that are not named are the other model's. A teacher's table needs no labels."""
    if other and other.data.layout:
        given = {role: name for role, name in columns.items() if name is not None}
        layout = other.data.layout.without(*["label"] * is_teacher).for_prediction(given, **reading)
    else:
        layout = Layout.of(columns, **reading)
    if "label" not in layout.columns and not is_teacher:
        raise UserError("Name the table's label column, with --label.")
    return layout


def _check_options(
    layout: Layout, model: str, preset: str | None, text_encoder: str | None, image_encoder: str | None
) -> None:
    has_images = "images" in layout.columns
    if "target" in layout.columns and model != "hfn":
        raise UserError(f"{model} cannot read a target. Use hfn.")
    if layout.image_folder and not has_images:
        raise UserError("--image-folder needs a column of images.")
    if preset and model != "hfn":
        raise UserError(f"Only hfn has presets, and the model is {model}.")
    if preset:
        one_of("preset", preset, FINE_TUNING)
    if text_encoder and model != "hfn":
        raise UserError(f"{model} learns its own word vectors, and takes no text encoder.")
    if image_encoder and (model == "cbow_lr" or not has_images):
        raise UserError("An image encoder needs a column of images, and the model hfn or cbow_da_lr.")
    if model == "cbow_da_lr" and not has_images:
        raise UserError("cbow_da_lr needs a column of images. For text alone, use cbow_lr.")


def _taught(
    teacher: OtherModel, source: Any, layout: Layout, seconds: float | None, seed: int, folder: Path
) -> tuple[Path, Layout]:
    """The table with the teacher's labels, and its layout. Their column has the name that later tables will have."""
    table = read_table(source, layout)
    earlier = teacher.data.layout.columns if teacher.data.layout else {}
    name = (table.layout.columns if "label" in layout.columns else earlier).get("label", ("label",))[0]
    name = "label" if name.isdecimal() else name
    photos = layout.image_folder and str(table.image_folder)
    file = teacher.label_rows(table, name, seconds, seed, folder / "tables")
    return file, replace(
        table.layout,
        columns={**table.layout.columns, "label": (name,)},
        no_header=False,
        image_folder=photos,
        sheet=None,
        trained_on=None,
    )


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
    if layout.image_folder or (layout.trained_on and layout.trained_on.image_folder):
        home = Path(table).expanduser().absolute().parent if isinstance(table, str | os.PathLike) else None
        found = layout.photos_from(home or Path.cwd())
        if not home or found != home / (layout.image_folder or ""):
            options["image_folder"] = str(found)
    return layout.plain_columns() | options


def _as_yaml(value: Any) -> str:
    """A user's `${...}` stays text, which OmegaConf would otherwise resolve."""
    return json.dumps(value, ensure_ascii=False, default=str).replace("${", "\\\\${")
