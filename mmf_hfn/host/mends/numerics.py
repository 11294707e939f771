"""Mends to the arithmetic of a training step."""

from typing import Any

import torch
from mmf.utils.checkpoint import Checkpoint
from torch import Tensor

from mmf_hfn.host.patching import Overlay, do_nothing, mend, wrap
from mmf_hfn.host.run.loss_watch import LossWatch, check_finite
from mmf_hfn.host.version import EVALUATE, IS_MAIN, Trainer

_LOSSES_PER_READ = 25


@mend()
def stop_at_nan() -> None:
    """MMF can train on through a NaN loss, and then report the scores as if nothing had happened."""

    @wrap(Trainer, "_backward")
    def _(original: Any, trainer: Any, loss: Tensor) -> None:
        if not hasattr(trainer, "loss_watch"):
            trainer.loss_watch = LossWatch(1 if loss.is_cpu else _LOSSES_PER_READ)
        trainer.loss_watch.add(trainer.num_updates + 1, loss)
        original(trainer, loss)

    @wrap(Checkpoint, "save")
    def _(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        if hasattr(self.trainer, "loss_watch"):
            self.trainer.loss_watch.check()  # spoilt weights must not replace a good checkpoint
        original(self, *args, **kwargs)

    @wrap(Trainer, EVALUATE)
    def _(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
        report, meter = original(trainer, *args, **kwargs)
        for name, value in meter.meters.items():
            if name.endswith("total_loss") or name == trainer.config.training.early_stop.criteria:
                check_finite(name, float(value.global_avg), trainer.num_updates)
        return report, meter

    if IS_MAIN:
        Trainer._check_nan_losses = do_nothing


@mend()
def no_anomaly_detection() -> None:
    """MMF's rc10 always trains in autograd's debugging mode, which slows every step."""
    if not IS_MAIN:
        from mmf.trainers import base_trainer

        base_trainer.torch = Overlay(torch, autograd=Overlay(torch.autograd, set_detect_anomaly=do_nothing))


@mend()
def fp16_without_cuda() -> None:
    """MMF's main asserts that `training.fp16` has a GPU, so such a config could not be tried without."""
    if not IS_MAIN:
        return

    def on_cpu(trainer: Any) -> bool:
        return trainer.training_config.fp16 and trainer.device.type == "cpu"

    @wrap(Trainer, "load_fp16_scaler")
    def _(original: Any, trainer: Any) -> None:
        if on_cpu(trainer):
            trainer.scaler = torch.amp.GradScaler("cpu")
        else:
            original(trainer)

    @wrap(Trainer, "_forward")
    def _(original: Any, trainer: Any, batch: Any) -> Any:
        with torch.autocast("cpu", torch.float16, enabled=on_cpu(trainer)):
            return original(trainer, batch)
