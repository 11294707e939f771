"""How a checkpoint is written and checked. MMF still decides when, and what it holds."""

import io
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from mmf.utils import checkpoint

from mmf_hfn.errors import UserError
from mmf_hfn.host.patching import Overlay, replaced
from mmf_hfn.host.version import IS_MAIN
from mmf_hfn.runs.checkpoint_file import (
    FORMAT_VERSION,
    STAMP,
    check_identity,
    check_weights,
    read_checkpoint,
    write_checkpoint,
)
from mmf_hfn.runs.folder import RECORD


class AtomicCheckpoint(checkpoint.Checkpoint):
    def __init__(self, trainer: Any) -> None:
        super().__init__(trainer)
        self.max_to_keep = 0  # MMF's main would prune as well
        self._restoring_best = False

    def save_config(self) -> None:
        """`mmf_run` has written the folder's config already, and scoring must not replace it."""
        if not Path(self.ckpt_foldername, RECORD).exists() and "train" in self.config.run_type:
            super().save_config()

    def save(self, update: int, iteration: int | None = None, update_best: bool = False) -> None:
        """A routine checkpoint just before a validation is left out: resumed from it, a run would skip that."""
        if update % self.config.training.evaluation_interval:
            self.write(update, iteration, update_best)

    def write(self, update: int, iteration: int | None = None, update_best: bool = False) -> None:
        """MMF writes each checkpoint in place, up to three times, and keeps them all."""
        self.trainer.loss_watch.check()  # spoilt weights must not replace a good checkpoint
        saved: list[dict[str, Any]] = []
        no_files = {"open_if_main": lambda path, mode: io.BytesIO()} if IS_MAIN else {}
        wandb: Any = IS_MAIN and self.trainer.logistics_callback.wandb_logger
        uploads: list[str] = []
        with (
            replaced(checkpoint, torch=Overlay(torch, save=lambda content, file: saved.append(content)), **no_files),
            replaced(wandb, log_model_checkpoint=uploads.append) if wandb else nullcontext(),  # there is no file yet
        ):
            super().save(update, iteration, update_best)
        if not saved:  # in every process but the first
            return
        stamp = {"format_version": FORMAT_VERSION, "best_loss": self.trainer.selection.best_loss, **self._stamp()}
        stamp["temperature"] = self.trainer.temperature
        saved[0].pop("lr_scheduler", None)  # it can hold code; a resume replays it instead
        # The best goes first: a latest checkpoint must never name a best one that was not written.
        names = ["best", "current"] if update_best else ["current"]
        files = [Path(self.ckpt_foldername, f"{self.ckpt_prefix}{name}.ckpt") for name in names]
        numbered, keep = Path(self.models_foldername), self.config.checkpoint.max_to_keep
        with self.trainer.aside():
            write_checkpoint(saved[0] | {STAMP: stamp}, [*files, numbered / f"model_{update}.ckpt"] if keep else files)
        for file in uploads:
            wandb.log_model_checkpoint(file)
        if keep > 0:
            for old in sorted(numbered.glob("model_*.ckpt"), key=lambda file: int(file.stem[6:]))[:-keep]:
                old.unlink()

    def restore(self) -> None:
        self._restoring_best = True
        with self.trainer.aside():
            super().restore()

    def finalize(self) -> None:
        """`<model>_final.pth` would be a third copy of the best weights."""

    def _torch_load(self, file: str) -> dict[str, Any]:
        """MMF loads any weights that happen to fit, and restores counters even for a warm start."""
        content, options = read_checkpoint(Path(file)), self.config.checkpoint
        stamp, current = content.get(STAMP, {}), self._stamp()
        if not (options.resume_pretrained and options.pretrained_state_mapping):
            model = self.trainer.bare_model
            weights = {model.format_state_key(k.removeprefix("module.")): v for k, v in content["model"].items()}
            check_identity(Path(file), stamp.get("identity", {}), current["identity"])
            check_weights(Path(file), weights, model.state_dict())
        self.trainer.temperature = stamp.get("temperature", 1.0)
        if self._restoring_best or not options.resume:
            return {"model": content["model"]}
        if stamp.get("data", current["data"]) != current["data"]:
            raise UserError(f"Cannot resume from {file}: the training or validation data has changed since.")
        if content.get("num_updates", 0) > self.config.training.max_updates:
            raise UserError(
                f"{file} has already made {content['num_updates']} updates, which is more than are asked for."
            )
        return content

    def _stamp(self) -> dict[str, Any]:
        model, loaders = self.trainer.bare_model, self.trainer.loaders
        of_inputs = getattr(loaders["train"].dataset, "identity", {})
        return {
            "identity": {"model": self.config.model, **(model.identity() if hasattr(model, "identity") else of_inputs)},
            "data": [getattr(loaders[split].dataset, "fingerprint", None) for split in ("train", "val")],
        }
