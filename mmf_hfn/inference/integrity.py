"""The record of a model folder's files, and the check against it."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xxhash

_READ_BY_LOADERS = (".json", ".txt", ".model", ".safetensors")


def file_digests(folder: Path) -> dict[str, str]:
    return {file.relative_to(folder).as_posix(): _digest(file) for file in sorted(folder.rglob("*")) if file.is_file()}


def manifest_digest(manifest: Mapping[str, Any]) -> str:
    """Of its values, so that spacing and line endings do not count."""
    return xxhash.xxh3_128_hexdigest(json.dumps({**manifest, "digest": None}, sort_keys=True).encode())


def check_files(folder: Path, digests: Mapping[str, str]) -> None:
    """A file that was added to an encoder's folder would be loaded with it, so that counts too."""
    parts = {name.partition("/")[0] for name in digests if "/" in name}
    present = (file.relative_to(folder).as_posix() for part in sorted(parts) for file in folder.glob(f"{part}/[!.]*"))
    faults = [f"{name} does not belong" for name in present if name not in digests and name.endswith(_READ_BY_LOADERS)]
    for name, digest in digests.items():
        if not (folder / name).is_file():
            faults.append(f"{name} is missing")
        elif _digest(folder / name) != digest:
            faults.append(f"{name} has been altered or cut short")
    if faults:
        raise ValueError("; ".join(faults))


def _digest(file: Path) -> str:
    """XXH3 keeps up with the page cache. It finds accidents, and is no signature."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
