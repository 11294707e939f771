"""Every pretrained encoder, whatever its source, is used from a plain folder of the same kind."""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open

from mmf_hfn.errors import UserError
from mmf_hfn.utils.cache import claim
from mmf_hfn.utils.files import atomic, digest, digest_files, locked, write_json, writing
from mmf_hfn.utils.progress import log

DESCRIPTION = "encoder.json"


def _digest(files: Iterable[Path]) -> str:
    """A dataset and its model each open the encoder, which is read once."""
    return _digest_once(*((file, file.stat().st_mtime_ns, file.stat().st_size) for file in files))


@cache
def _digest_once(*files: tuple[Path, int, int]) -> str:
    return digest_files(file for file, _, _ in files)


class EncoderFolder(ABC):
    """Safetensors and JSON, which load offline and are identified by their content."""

    kind: str
    import_version = ""
    """Changes when an import would describe the same source in another way."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.description: dict[str, Any] = json.loads((folder / DESCRIPTION).read_text("utf-8"))
        except ValueError:
            raise UserError(
                f"{folder} is damaged: {DESCRIPTION} is cut short or altered. Copy the folder again."
            ) from None
        if self.description["kind"] != self.kind:
            raise UserError(f"{folder} holds a {self.description['kind']}, not a {self.kind}.")
        self.width: int = self.description["width"]

    @classmethod
    def obtain(cls, source: str, cache: Path) -> Self:
        """The encoder at a local path or with a published name, which is imported on first use."""
        local = Path(source).expanduser()
        if (local / DESCRIPTION).is_file():
            (encoder := cls(local)).check()
            return encoder
        if local.exists():
            source = str(local)
            key = _digest(file for file in (local.iterdir() if local.is_dir() else [local]) if file.is_file())
        elif local.is_absolute() or source.startswith(".") or local.suffix in (".txt", ".vec"):
            raise UserError(f"The {cls.kind} {local} does not exist.")
        else:
            key = digest(source)
        key += cls.import_version
        folder = cache / "encoders" / f"{cls.kind.replace(' ', '_')}-{key}"
        claim(cache, folder)
        if not folder.exists():
            with locked(folder):
                if not folder.exists():
                    cls._import_into(folder, source)
        return cls(folder)

    @classmethod
    def _import_into(cls, folder: Path, source: str) -> None:
        log.info("Fetching the %s %s", cls.kind, source)
        with atomic(folder) as draft, torch.random.fork_rng(devices=[]):
            draft.mkdir()
            try:
                parts = cls._read_source(source)
            except UserError:
                raise
            except Exception as error:  # each library has its own types for a wrong name or no network
                cause = str(error).strip().partition("\n")[0]
                raise UserError(f"Could not load the {cls.kind} '{source}': {cause}") from error
            write_json(draft / DESCRIPTION, {"kind": cls.kind, **cls._write_parts(parts, draft)})

    @classmethod
    @abstractmethod
    def _read_source(cls, source: str) -> Any:
        """Load the encoder with its own library."""

    @classmethod
    @abstractmethod
    def _write_parts(cls, parts: Any, folder: Path) -> dict[str, Any]:
        """Save what `_read_source` gave, and return the description, with its `width`."""

    @abstractmethod
    def check(self) -> None:
        """Refuse a folder that lacks a part, or has one that is cut short."""

    def _check_files(self, *needed: str) -> None:
        faults = [f"{name.replace('*', '')} is missing" for name in needed if not any(self.folder.glob(name))]
        for file in self.files():
            try:
                if file.suffix == ".safetensors":
                    safe_open(file, "np")  # compares the header with the file's size
                elif file.suffix == ".json":
                    json.loads(file.read_bytes())
            except (SafetensorError, ValueError):
                faults.append(f"{file.name} is cut short or altered")
        if faults:
            raise UserError(f"{self.folder} is damaged: {'; '.join(faults)}. Copy the folder again.")

    def files(self) -> list[Path]:
        return [file for file in self.folder.iterdir() if file.is_file() and not file.name.startswith(".")]

    @cached_property
    def digest(self) -> str:
        return _digest(self.files())

    def copy_to(self, folder: Path, files: list[Path] | None = None) -> None:
        with writing(folder):
            folder.mkdir()
            for file in files or self.files():
                shutil.copyfile(file, folder / file.name)
