"""`model.json`: what a model folder holds, and the check of its files against that."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

from mmf_hfn import __version__
from mmf_hfn.errors import UserError
from mmf_hfn.utils.files import write_json

FORMAT_VERSION = 4
MANIFEST = "model.json"
_READ_BY_LOADERS = (".json", ".txt", ".model", ".safetensors")


def write_manifest(folder: Path, content: Mapping[str, Any]) -> None:
    """After all of the folder's other files."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "written_by": f"mmf-hfn {__version__}",
        **content,
        "files": _file_digests(folder),
    }
    write_json(folder / MANIFEST, manifest | {"digest": _manifest_digest(manifest)})


@contextmanager
def opened_manifest(folder: Path) -> Iterator[dict[str, Any]]:
    """The manifest of a whole folder. Within it, a failure to read any part is reported as damage."""
    if not (folder / MANIFEST).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / MANIFEST).is_file() else ""
        raise UserError(f"{folder} is not a model folder: it has no {MANIFEST}.{hint}")
    try:
        manifest = _read(folder / MANIFEST)
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(f"{folder} was written by {manifest['written_by']}. Upgrade mmf-hfn to read it.")
        is_recorded = manifest["format_version"] >= 3
        if is_recorded:
            _check_files(folder, manifest["files"])
        yield manifest
        if is_recorded and manifest["digest"] != _manifest_digest(manifest):
            raise ValueError(f"{MANIFEST} has been altered")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"The model folder {folder} is damaged: {error}. Copy it again from its run.") from error


def _read(file: Path) -> dict[str, Any]:
    try:
        return json.loads(file.read_text("utf-8"))
    except ValueError:
        raise ValueError(f"{MANIFEST} is cut short or altered") from None


def _file_digests(folder: Path) -> dict[str, str]:
    return {file.relative_to(folder).as_posix(): _digest(file) for file in sorted(folder.rglob("*")) if file.is_file()}


def _manifest_digest(manifest: Mapping[str, Any]) -> str:
    """Of its values, so that spacing and line endings do not count."""
    return xxhash.xxh3_128_hexdigest(json.dumps({**manifest, "digest": None}, sort_keys=True).encode())


def _check_files(folder: Path, digests: Mapping[str, str]) -> None:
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
