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
from mmf_hfn.blueprints.training_data import TrainingData
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.encoder_folder import DESCRIPTION
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.inference.integrity import check_files, file_digests, manifest_digest
from mmf_hfn.utils.files import atomic, write_json

FORMAT_VERSION = 3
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
            **blueprint.data.for_prediction(),
            "settings": {name: value for name, value in settings.items() if not isinstance(value, Path)},
            "parts": {name: value.name for name, value in settings.items() if isinstance(value, Path)},
            "files": file_digests(draft),
        }
        write_json(draft / _MANIFEST, manifest | {"digest": manifest_digest(manifest)})


def load_model(folder: Path, device: torch.device, precision: str | None = None) -> tuple[Blueprint, nn.Module]:
    if not (folder / _MANIFEST).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / _MANIFEST).is_file() else ""
        raise UserError(f"{folder} is not a model folder: it has no {_MANIFEST}.{hint}")
    try:
        manifest = _read_manifest(folder)
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(f"{folder} was written by {manifest['written_by']}. Upgrade mmf-hfn to read it.")
        is_recorded = manifest["format_version"] >= 3
        if is_recorded:
            check_files(folder, manifest["files"])
        settings = manifest["settings"] | {name: _part(folder, part) for name, part in manifest["parts"].items()}
        settings |= {"precision": precision} if precision else {}
        blueprint_class = BLUEPRINTS[one_of("model", manifest["model"], BLUEPRINTS)]
        blueprint = blueprint_class(settings, TrainingData.from_json(manifest), Workspace(folder, device))
        with torch.random.fork_rng(devices=[]):
            network = blueprint.network()
        weights = load_file(folder / _WEIGHTS)
        _check_fit(weights, blueprint.own_weights(network))
        if is_recorded and manifest["digest"] != manifest_digest(manifest):
            raise ValueError(f"{_MANIFEST} has been altered")
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        cause = f"{_WEIGHTS} is cut short or altered" if isinstance(error, SafetensorError) else error
        raise UserError(f"The model folder {folder} is damaged: {cause}. Copy it again from its run.") from error
    network.load_state_dict(weights, strict=False)
    return blueprint, network.eval().to(device)


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / _MANIFEST).read_text("utf-8"))
    except ValueError:
        raise ValueError(f"{_MANIFEST} is cut short or altered") from None


def _part(folder: Path, name: str) -> str:
    part = folder.absolute() / Path(name).name
    if not (part.is_file() or (part / DESCRIPTION).is_file()):
        raise FileNotFoundError(f"{name}/{DESCRIPTION} is missing" if part.is_dir() else f"{name} is missing")
    return str(part)


def _check_fit(stored: dict[str, Any], expected: dict[str, Any]) -> None:
    for name in sorted(stored.keys() | expected.keys()):
        if name not in stored or name not in expected or stored[name].shape != expected[name].shape:
            raise ValueError(f"{_WEIGHTS} does not fit {_MANIFEST} at {name}")
