"""A checkpoint on disk: MMF's dictionary, with a stamp of what its weights belong to."""

import os
import pickle
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mmf_hfn.errors import UserError
from mmf_hfn.runs.folder import MODEL
from mmf_hfn.utils.files import atomic

FORMAT_VERSION = 1
STAMP = "mmf_hfn"


def write_checkpoint(content: dict[str, Any], files: list[Path]) -> None:
    """Write once, and give the result each name in turn."""
    with atomic(files[0]) as draft, draft.open("wb") as stream:
        torch.save(content, stream)
    for file in files[1:]:
        with atomic(file) as draft:
            try:
                os.link(files[0], draft)
            except OSError:  # a file system without hard links
                shutil.copyfile(files[0], draft)


def read_checkpoint(file: Path) -> dict[str, Any]:
    """Never runs code from the file."""
    try:
        content = torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise UserError(f"{file} is not a checkpoint of tensors and plain values, so it was not loaded.") from None
    except (RuntimeError, EOFError, OSError, KeyError, IndexError) as error:
        raise UserError(f"{file} is damaged, or is not a checkpoint: {str(error).partition('.')[0]}.") from None
    if not isinstance(content, dict):
        raise UserError(f"{file} is not a checkpoint.")
    if content.get(STAMP, {}).get("format_version", 0) > FORMAT_VERSION:
        raise UserError(f"{file} was written by a later mmf-hfn. Upgrade to read it.")
    return content if "model" in content else {"model": content.get("state_dict", content)}


def part_of_checkpoint(checkpoint: Path, setting: str, exported_name: str) -> Path:
    """What a checkpoint's run prepared before it trained: in the cache, or else in its `model/`."""
    recorded = read_checkpoint(checkpoint).get("config", {})
    cached = recorded.get("model_config", {}).get(recorded.get("model"), {}).get(setting)
    if not cached:
        raise UserError(
            f"{checkpoint} comes from another kind of model: it has no {setting}. "
            f"Load it with the settings of its own run: config={checkpoint.parent / 'config.yaml'}"
        )
    exported = checkpoint.absolute().parent / MODEL / exported_name
    for part in (Path(cached), exported):
        if part.exists():
            return part
    raise UserError(f"{checkpoint} needs its {setting}, which is neither at {exported} nor at {cached}.")


def check_identity(file: Path, stored: Mapping[str, Any], current: Mapping[str, Any]) -> None:
    for name, value in stored.items():
        if current.get(name) != value:
            raise UserError(
                f"{file} was trained with another {name}: {value}, where this run has {current.get(name)}. "
                f"Load it with the settings of its own run: config={file.parent / 'config.yaml'}"
            )


def check_weights(file: Path, stored: Mapping[str, Any], expected: Mapping[str, Tensor]) -> None:
    """MMF loads whatever fits, and leaves the rest random."""
    faults = {
        "lacks": expected.keys() - stored.keys(),
        "has the unexpected": stored.keys() - expected.keys(),
        "has another shape for": {n for n in stored.keys() & expected.keys() if stored[n].shape != expected[n].shape},
    }
    for fault, names in faults.items():
        if names:
            raise UserError(f"{file} does not fit this model: it {fault} {len(names)} weights, such as {min(names)}.")
