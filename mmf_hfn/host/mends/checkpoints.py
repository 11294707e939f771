"""Mends to how MMF saves and loads. MMF still decides when, and what a checkpoint holds."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from mmf.utils import checkpoint as checkpoints
from mmf.utils.checkpoint import Checkpoint
from mmf.utils.early_stopping import EarlyStopping

from mmf_hfn.errors import UserError
from mmf_hfn.host.patching import Overlay, do_nothing, mend, wrap
from mmf_hfn.host.run.checkpoint_file import (
    FORMAT_VERSION,
    STAMP,
    check_identity,
    check_weights,
    read_checkpoint,
    write_checkpoint,
)
from mmf_hfn.host.version import IS_MAIN, bare_model, loader_of


@mend()
def checkpoints_are_atomic() -> None:
    """MMF writes each checkpoint in place, up to three times, and keeps them all."""

    @wrap(Checkpoint, "save")
    def _(original: Any, self: Any, update: int, iteration: int | None = None, update_best: bool = False) -> None:
        with _intercepted_saves() as saved:
            original(self, update, iteration, update_best)
        if not saved:  # in every process but the first
            return
        content = saved[0] | {STAMP: {"format_version": FORMAT_VERSION, **_stamp(self.trainer)}}
        content[STAMP]["best_loss"] = getattr(self.trainer, "best_loss", math.inf)
        content.pop("lr_scheduler", None)  # it can hold code; a resume replays it instead
        # The best goes first: a latest checkpoint must never name a best one that was not written.
        names = ["best", "current"] if update_best else ["current"]
        files = [Path(self.ckpt_foldername, f"{self.ckpt_prefix}{name}.ckpt") for name in names]
        numbered, keep = Path(self.models_foldername), self.config.checkpoint.max_to_keep
        write_checkpoint(content, [*files, numbered / f"model_{update}.ckpt"] if keep else files)
        if keep > 0:
            for old in sorted(numbered.glob("model_*.ckpt"), key=lambda file: int(file.stem[6:]))[:-keep]:
                old.unlink()

    @wrap(Checkpoint, "__init__")
    def _(original: Any, self: Any, trainer: Any) -> None:
        original(self, trainer)
        self.max_to_keep = 0  # MMF's main would prune as well

    Checkpoint.finalize = do_nothing  # a third copy of the best weights
    Checkpoint.save_config = do_nothing  # the folder has its config already, which scoring must not replace


@contextmanager
def _intercepted_saves() -> Iterator[list[dict[str, Any]]]:
    saved: list[dict[str, Any]] = []
    changes: dict[str, Any] = {"torch": Overlay(torch, save=lambda content, file: saved.append(content))}
    if IS_MAIN:
        changes["open_if_main"] = lambda path, mode: io.BytesIO()
    before = {name: getattr(checkpoints, name) for name in changes}
    vars(checkpoints).update(changes)
    try:
        yield saved
    finally:
        vars(checkpoints).update(before)


def _stamp(trainer: Any) -> dict[str, Any]:
    model = bare_model(trainer)
    of_inputs = getattr(loader_of(trainer, "train").dataset, "identity", {})
    return {
        "identity": {"model": trainer.config.model, **(model.identity() if hasattr(model, "identity") else of_inputs)},
        "data": [getattr(loader_of(trainer, split).dataset, "fingerprint", None) for split in ("train", "val")],
    }


@mend()
def checkpoints_load_strictly() -> None:
    """MMF loads any weights that happen to fit, and restores counters even for a warm start."""

    def load(self: Any, file: str) -> dict[str, Any]:
        content, options = read_checkpoint(Path(file)), self.config.checkpoint
        stamp, current = content.get(STAMP, {}), _stamp(self.trainer)
        continuing = options.resume and not getattr(self, "restoring_best", False)
        if not (options.resume_pretrained and options.pretrained_state_mapping):
            model = bare_model(self.trainer)
            weights = {model.format_state_key(k.removeprefix("module.")): v for k, v in content["model"].items()}
            check_identity(Path(file), stamp.get("identity", {}), current["identity"])
            check_weights(Path(file), weights, model.state_dict())
        if continuing and stamp.get("data", current["data"]) != current["data"]:
            raise UserError(f"Cannot resume from {file}: the training or validation data has changed since.")
        if continuing and content.get("num_updates", 0) > self.config.training.max_updates:
            raise UserError(
                f"{file} has already made {content['num_updates']} updates, which is more than are asked for."
            )
        return content if continuing else {"model": content["model"]}

    Checkpoint._torch_load = load

    @wrap(Checkpoint, "restore")
    def _(original: Any, self: Any) -> None:
        self.restoring_best = True
        original(self)


@mend()
def resume_the_selection() -> None:
    """MMF forgets which update was best, so a resumed run may stop early at once.

    It also saves a routine checkpoint just before it validates. Resumed from that one, a run would
    skip the validation, so the checkpoint that validation saves takes its place.
    """

    @wrap(EarlyStopping, "init_from_checkpoint")
    def _(original: Any, stopping: Any, content: dict[str, Any]) -> None:
        original(stopping, content)
        stopping.best_monitored_update = content.get("best_update", stopping.best_monitored_update)
        stopping.checkpoint.trainer.best_loss = content.get(STAMP, {}).get("best_loss", -math.inf)

    @wrap(EarlyStopping, "__call__")
    def _(original: Any, stopping: Any, update: int, iteration: int, meter: Any) -> bool:
        trainer = stopping.checkpoint.trainer
        trainer.validated_update = update
        value, loss = (
            float(meter.meters[name].global_avg) for name in (stopping.early_stop_criteria, "val/total_loss")
        )
        sign, best = 1 if stopping.minimize else -1, getattr(trainer, "best_loss", math.inf)
        if (sign * value, loss) < (sign * stopping.best_monitored_value, best):  # a tie goes to the lower loss
            stopping.best_monitored_value, trainer.best_loss = sign * math.inf, loss
        return original(stopping, update, iteration, meter)

    @wrap(Checkpoint, "save")
    def _(original: Any, self: Any, update: int, *args: Any, **kwargs: Any) -> None:
        due = update % self.config.training.evaluation_interval == 0
        if not due or getattr(self.trainer, "validated_update", None) == update:
            original(self, update, *args, **kwargs)
