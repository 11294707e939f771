"""A run's folder: which it is, and whether this run may write there."""

from contextlib import ExitStack
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from omegaconf import OmegaConf

from mmf_hfn.errors import UserError
from mmf_hfn.runs.settings import leaves
from mmf_hfn.utils.files import atomic, writing

RECORD = "config.yaml"
RESULTS = "results.json"
DETAILS = "details.json"
MODEL = "model"
HELD_OUT = "held_out.csv"
TO_CHECK = "to_check.csv"
FIT = "fit.safetensors"

# A resumed run may change these. Its data and encoders may move: checkpoints hold a fingerprint of them.
_FREE_ON_RESUME = (
    "config",
    "run_type",
    "env.*",
    "checkpoint*",
    "distributed.*",
    "dataset_config.*",
    "evaluation.*",
    "*.store_text_states",
    "model_config.*.heads",
    "model_config.*.image_encoder",
    "post_inputs.*_encoder",
    "post_inputs.max_images",
    *(f"training.{name}" for name in ("trainer", "max_epochs", "max_updates", "*_interval", "log*", "tensorboard")),
    *(
        f"training.{name}"
        for name in ("time_limit", "num_workers", "pin_memory", "early_stop.enabled", "early_stop.patience")
    ),
)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def checkpoint(self, *names: str) -> Path | None:
        """The first that exists of `best` and `current`. A model may put a prefix before them."""
        return next((file for name in names for file in sorted(self.path.glob(f"*{name}.ckpt"))), None)

    @property
    def finished(self) -> bool:
        return (self.path / RESULTS).exists()

    @property
    def used(self) -> bool:
        return self.finished or (self.path / MODEL).exists() or self.checkpoint("best", "current") is not None

    def record(self) -> dict[str, Any]:
        file = self.path / RECORD
        if not file.is_file():
            return {}
        try:
            return OmegaConf.to_container(OmegaConf.load(file))  # type: ignore[return-value]
        except yaml.YAMLError as error:
            raise UserError(f"{file} is not valid YAML: {error}") from None

    def write_record(self, record: dict[str, Any]) -> None:
        with atomic(self.path / RECORD) as draft:
            draft.write_text(OmegaConf.to_yaml(record), encoding="utf-8")

    def amend_record(self, settings: dict[str, Any]) -> None:
        if record := self.record():
            self.write_record(OmegaConf.to_container(OmegaConf.merge(record, settings)))  # type: ignore[arg-type]

    def hold(self, held: ExitStack) -> bool:
        """Keep other runs out until `held` closes. False if one is already here."""
        with writing(self.path):
            try:
                held.enter_context(FileLock(self.path / ".run.lock").acquire(timeout=0))
            except Timeout:
                return False
        return True

    def check_same_settings(self, record: dict[str, Any], defaults: dict[str, Any]) -> None:
        """A setting that is newer than the run had its value in `defaults`."""
        before, now = dict(leaves(self.record())), dict(leaves(record))
        before |= {key: value for key, value in leaves(defaults) if before and key in now and key not in before}
        for key in sorted(before.keys() | now.keys()) if before else ():
            if before.get(key) != now.get(key) and not any(fnmatchcase(key, free) for free in _FREE_ON_RESUME):
                raise UserError(
                    f"Cannot resume {self.path}: it was started with {key}={before.get(key, 'the default')}, "
                    f"not {now.get(key, 'the default')}. To resume it as it was, use config={self.path / RECORD}"
                )


class DefaultFolders:
    """`save/<name>`, `save/<name>-2`, and so on: the folders of a config that names none."""

    def __init__(self, name: str, config_file: str | None) -> None:
        self._name = name
        self._config_file = config_file

    def _nth(self, number: int) -> RunFolder:
        return RunFolder(Path("save", self._name if number == 1 else f"{self._name}-{number}"))

    def _is_ours(self, folder: RunFolder) -> bool:
        return folder.record().get("config", self._config_file) == self._config_file

    def _existing(self) -> dict[int, RunFolder]:
        suffixes = (path.name.removeprefix(self._name) for path in Path("save").glob("*"))
        numbers = {1} | {int(suffix[1:]) for suffix in suffixes if suffix[:1] == "-" and suffix[1:].isdecimal()}
        return {number: self._nth(number) for number in sorted(numbers) if self._nth(number).path.is_dir()}

    def newest(self, trained: bool) -> RunFolder | None:
        folders = reversed(self._existing().values())
        return next((f for f in folders if self._is_ours(f) and (not trained or f.checkpoint("best"))), None)

    def hold_unused(self, held: ExitStack) -> RunFolder:
        folders = map(self._nth, count(max(self._existing(), default=1)))
        return next(folder for folder in folders if not folder.used and self._is_ours(folder) and folder.hold(held))
