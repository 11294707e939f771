"""The `model/` folder: safetensors and JSON, and all that prediction needs."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from mmf_hfn.blueprints import BLUEPRINTS, Blueprint
from mmf_hfn.corpora.tables.learnt_rows import LEARNT_ROWS
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.encoder_folder import DESCRIPTION
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.inference.manifest import MANIFEST, opened_manifest, write_manifest
from mmf_hfn.utils.files import atomic, digest_files

_WEIGHTS = "weights.safetensors"


def save_model(blueprint: Blueprint, network: nn.Module, folder: Path, learnt_rows: NDArray[Any] | None = None) -> None:
    with atomic(folder) as draft:
        draft.mkdir()
        settings = blueprint.save_parts(network, draft)
        weights = {name: value.cpu().contiguous() for name, value in blueprint.own_weights(network).items()}
        save_file(weights, draft / _WEIGHTS)
        if learnt_rows is not None:
            np.save(draft / LEARNT_ROWS, learnt_rows)
        described = {
            "settings": {name: value for name, value in settings.items() if not isinstance(value, Path)},
            "parts": {name: value.name for name, value in settings.items() if isinstance(value, Path)},
        }
        write_manifest(draft, {"model": blueprint.name, **blueprint.data.for_prediction(), **described})


def load_model(folder: Path, device: torch.device, precision: str | None = None) -> tuple[Blueprint, nn.Module]:
    with opened_manifest(folder) as manifest:
        return open_model(folder, manifest, device, precision)


def open_model(
    folder: Path, manifest: dict[str, Any], device: torch.device, precision: str | None
) -> tuple[Blueprint, nn.Module]:
    if "runtime" in manifest:
        raise UserError(f"{folder} is an exported model, which only predicts. Name the model folder of its run.")
    settings = manifest["settings"] | {name: _part(folder, part) for name, part in manifest["parts"].items()}
    settings |= {"precision": precision} if precision else {}
    blueprint_class = BLUEPRINTS[one_of("model", manifest["model"], BLUEPRINTS)]
    blueprint = blueprint_class(settings, TrainingData.from_json(manifest), Workspace(folder, device))
    with torch.random.fork_rng(devices=[]):
        network = blueprint.network()
    weights = read_weights(folder)
    _check_fit(weights, blueprint.own_weights(network))
    network.load_state_dict(weights, strict=False)
    return blueprint, network.eval().to(device)


def read_weights(folder: Path) -> dict[str, torch.Tensor]:
    try:
        return load_file(folder / _WEIGHTS)
    except SafetensorError:
        raise ValueError(f"{_WEIGHTS} is cut short or altered") from None


def stamp_of(folder: Path) -> str:
    """Changes when another model takes the folder's place."""
    return f"{digest_files([folder / MANIFEST])} {(folder / _WEIGHTS).stat().st_mtime_ns}"


def _part(folder: Path, name: str) -> str:
    part = folder.absolute() / Path(name).name
    if not (part.is_file() or (part / DESCRIPTION).is_file()):
        raise FileNotFoundError(f"{name}/{DESCRIPTION} is missing" if part.is_dir() else f"{name} is missing")
    return str(part)


def _check_fit(stored: dict[str, Any], expected: dict[str, Any]) -> None:
    for name in sorted(stored.keys() | expected.keys()):
        if name not in stored or name not in expected or stored[name].shape != expected[name].shape:
            raise ValueError(f"{_WEIGHTS} does not fit {MANIFEST} at {name}")
