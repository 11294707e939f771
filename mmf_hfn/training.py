"""Training on a table: a thin front to `mmf_run` and the `posts` dataset."""

import json
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmf_hfn.corpora.tables.table import Columns, Table
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.files import atomic, content_key
from mmf_hfn.host.child import run_in_child

if TYPE_CHECKING:
    from mmf_hfn.inference.predictor import Predictor

CONFIGS = {"hfn": "posts.yaml", "cbow_lr": "cbow_lr/posts.yaml", "cbow_da_lr": "cbow_da_lr/posts.yaml"}
PRESETS = {"best": "posts.yaml", "fast": "posts_fast.yaml"}


def train(table: Any, *, text: str, label: str, **settings: Any) -> "Predictor":
    """Train on a file or a DataFrame, and return the model. The settings are those of `run_training`."""
    folder = run_training(table, text=text, label=label, **settings)
    from mmf_hfn.inference.predictor import load

    return load(folder / "model")


def run_training(
    table: Any,
    *,
    text: str,
    label: str,
    images: str | None = None,
    id: str | None = None,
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
        text, label, images, id: the table's columns.
        preset: HFN's recipe, "best" (the default) or "fast".
        val, test: tables to choose the best checkpoint by, and to score it on. By default both are held out.
        time_limit: seconds of training.
        class_weights: "balanced", or a weight for each label.
        overrides: any of MMF's settings, as "key=value".
    """
    config = CONFIGS[one_of("model", model, CONFIGS)]
    if preset:
        if model != "hfn":
            raise UserError(f"Only hfn has presets, and the model is {model}.")
        config = PRESETS[one_of("preset", preset, PRESETS)]
    if text_encoder and model != "hfn":
        raise UserError(f"{model} learns its own word vectors, and takes no text encoder.")
    if image_encoder and (model == "cbow_lr" or not images):
        raise UserError("An image encoder needs a column of images, and the model hfn or cbow_da_lr.")
    if model == "cbow_da_lr" and not images:
        raise UserError("cbow_da_lr needs a column of images. For text alone, use cbow_lr.")
    folder = _folder(out, overrides)
    columns = Columns(text, images, label, id)
    tables = {"table": table, "val": val, "test": test}
    files = {name: _as_file(source, columns, folder) for name, source in tables.items() if source is not None}

    chosen = {
        "env.save_dir": str(folder),
        "dataset_config.posts": files | columns.named() | {"encoding": encoding, "split_seed": max(seed or 0, 0)},
        "training.max_epochs": epochs,
        "training.time_limit": time_limit,
        "training.seed": seed,
        f"model_config.{model}.text_encoder": text_encoder,
        f"model_config.{model}.image_encoder": image_encoder,
        f"model_config.{model}.class_weights": class_weights,
    }
    options = [f"{key}={_as_yaml(value)}" for key, value in chosen.items() if value is not None]
    if model == "hfn" and not images:
        options.append("model_config.hfn.image_encoder=null")
    run_in_child([f"config=projects/hfn/configs/{config}", *options, *overrides])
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


def _as_file(source: Any, columns: Columns, folder: Path) -> str:
    """A DataFrame is saved in the run's folder, so that the run can be repeated."""
    if not hasattr(source, "itertuples"):
        return str(Path(source).expanduser().absolute())
    table, lines = Table(source, columns), []
    for row in table:
        if not all(isinstance(image, Path) for image in row.images):
            raise table.malformed(row.place, "training needs the paths of images, not the images themselves")
        cells = row._asdict() | {"images": [*map(str, row.images)]}
        lines.append(json.dumps({name: cells[role] for role, name in ({"id": "id"} | columns.named()).items()}) + "\n")
    content = "".join(lines).encode()
    file = folder.absolute() / "tables" / f"{content_key(content).hex()}.jsonl"
    with atomic(file) as draft:
        draft.write_bytes(content)
    return str(file)


def _as_yaml(value: Any) -> str:
    """A user's `${...}` stays text, which OmegaConf would otherwise resolve."""
    return json.dumps(value, ensure_ascii=False, default=str).replace("${", "\\\\${")
