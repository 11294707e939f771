"""The `model/` folder: safetensors and JSON, and all that prediction needs."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from mmf_hfn import __version__
from mmf_hfn.blueprints import BLUEPRINTS, Blueprint
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.encoder_folder import DESCRIPTION
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.files import atomic, write_json

FORMAT_VERSION = 2
_MANIFEST = "model.json"
_WEIGHTS = "weights.safetensors"


def save_model(blueprint: Blueprint, network: nn.Module, folder: Path) -> None:
    with atomic(folder) as draft:
        draft.mkdir()
        settings = blueprint.save_parts(network, draft)
        weights = {name: value.cpu().contiguous() for name, value in blueprint.own_weights(network).items()}
        save_file(weights, draft / _WEIGHTS)
        manifest = {
            "format_version": FORMAT_VERSION,
            "written_by": f"mmf-hfn {__version__}",
            "model": blueprint.name,
            "classes": blueprint.classes,
            "table_columns": blueprint.table_columns,
            "settings": {name: value for name, value in settings.items() if not isinstance(value, Path)},
            "parts": {name: value.name for name, value in settings.items() if isinstance(value, Path)},
        }
        write_json(draft / _MANIFEST, manifest)


def load_model(folder: Path, device: torch.device, precision: str | None = None) -> tuple[Blueprint, nn.Module]:
    if not (folder / _MANIFEST).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / _MANIFEST).is_file() else ""
        raise UserError(f"{folder} is not a model folder: it has no {_MANIFEST}.{hint}")
    try:
        manifest = json.loads((folder / _MANIFEST).read_text("utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(f"{folder} was written by {manifest['written_by']}. Upgrade mmf-hfn to read it.")
        settings = manifest["settings"] | {name: _part(folder, part) for name, part in manifest["parts"].items()}
        settings |= {"precision": precision} if precision else {}
        blueprint_class = BLUEPRINTS[one_of("model", manifest["model"], BLUEPRINTS)]
        blueprint = blueprint_class(settings, manifest["classes"], Workspace(folder, device))
        blueprint.table_columns = manifest["table_columns"]
        with torch.random.fork_rng(devices=[]):
            network = blueprint.network()
        weights = load_file(folder / _WEIGHTS)
        _check_fit(weights, blueprint.own_weights(network))
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise UserError(f"The model folder {folder} is damaged: {error}") from error
    network.load_state_dict(weights, strict=False)
    return blueprint, network.eval().to(device)


def _part(folder: Path, name: str) -> str:
    part = folder.absolute() / Path(name).name
    if not (part.is_file() or (part / DESCRIPTION).is_file()):
        raise FileNotFoundError(f"{name} is missing")
    return str(part)


def _check_fit(stored: dict[str, Any], expected: dict[str, Any]) -> None:
    for name in sorted(stored.keys() | expected.keys()):
        if name not in stored or name not in expected or stored[name].shape != expected[name].shape:
            raise ValueError(f"{_WEIGHTS} does not fit {_MANIFEST} at {name}")
