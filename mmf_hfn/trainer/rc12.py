"""The safeguarded trainer on MMF's main, 1.0.0rc12."""

import math
from collections.abc import Iterator
from itertools import islice
from types import SimpleNamespace
from typing import Any

import torch
from mmf.common.registry import registry
from mmf.trainers import mmf_trainer
from mmf.trainers.callbacks import checkpoint, early_stopping
from mmf.trainers.core import evaluation_loop
from omegaconf import OmegaConf

from mmf_hfn.host.patching import replaced
from mmf_hfn.trainer.checkpoint import AtomicCheckpoint
from mmf_hfn.trainer.loaders import scoring_bar
from mmf_hfn.trainer.metrics import MetricsOnDevice
from mmf_hfn.trainer.safeguards import Safeguards
from mmf_hfn.trainer.selection import Selection


class _Updates:
    """The rest of an epoch, as the batches of each update."""

    def __init__(self, batches: Any, frequency: int) -> None:
        self._batches, self._frequency = batches, frequency

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batches, name)

    def __len__(self) -> int:
        return math.ceil(len(self._batches.first_loader) / self._frequency)

    def __iter__(self) -> Iterator[list[Any]]:
        batches = (batch for batch in self._batches)  # MMF's loader starts again whenever it is asked to iterate
        return iter(lambda: list(islice(batches, self._frequency)), [])


@registry.register_trainer("safeguarded")
class SafeguardedTrainer(Safeguards, mmf_trainer.MMFTrainer):
    def load(self) -> None:
        with (
            replaced(checkpoint, Checkpoint=AtomicCheckpoint),
            replaced(early_stopping, EarlyStopping=Selection),
            replaced(mmf_trainer, Metrics=MetricsOnDevice),
        ):
            super().load()
        # MMF's loop ends an epoch's last update after one batch, and then divides a loss by 0.
        # So it is handed a whole update at a time, and `run_training_batch` accumulates.
        self.train_loader: Any = _Updates(self.train_loader, self.config.training.update_frequency)
        self.training_config = OmegaConf.merge(self.config.training, {"update_frequency": 1})

    def configure_device(self) -> None:
        self.choose_device(super().configure_device)

    def replay_schedule(self, scheduler: Any) -> None:
        for _ in range(self.num_updates):
            scheduler.step()
        self.lr_scheduler_callback._scheduler = scheduler

    def load_fp16_scaler(self) -> None:
        """MMF asserts that `training.fp16` has a GPU, so such a config could not be tried without."""
        self._fp16_on_cpu = self.config.training.fp16 and self.device.type == "cpu"
        if self._fp16_on_cpu:
            self.scaler = torch.amp.GradScaler("cpu")
        else:
            super().load_fp16_scaler()

    def run_training_batch(self, batches: list[Any], loss_divisor: int) -> Any:
        combined = super().run_training_batch(batches[0], len(batches)).detach()
        for batch in batches[1:]:
            self.current_iteration += 1
            report = super().run_training_batch(batch, len(batches)).detach()
            combined.accumulate_tensor_fields_and_loss(report, self.metrics.required_params)
            combined.batch_size += report.batch_size
        return combined

    def _forward(self, batch: Any) -> Any:
        self.seed_step()
        with torch.autocast("cpu", torch.float16, enabled=self._fp16_on_cpu):
            return super()._forward(batch)

    def _check_nan_losses(self, report: Any) -> None:
        """The loss watch does this, without making each step wait for the GPU."""

    def after_training_loop(self) -> None:
        """MMF validates the last updates, but never keeps them as the best."""
        if self.num_updates % self.config.training.evaluation_interval:
            report, meter = self.evaluation_loop("val")
            self.early_stop_callback.on_validation_end(report=report, meter=meter)
            self.on_validation_end(report=report, meter=meter)

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        with self.aside(), replaced(evaluation_loop, tqdm=SimpleNamespace(tqdm=scoring_bar)):
            return self.scored(*super().evaluation_loop(*args, **kwargs))

    def finalize(self) -> None:
        """MMF ends a Weights & Biases run only when its logger is collected, which a worker process never waits for."""
        super().finalize()
        if logger := self.logistics_callback.wandb_logger:
            logger._wandb.finish()

    def prediction_loop(self, dataset_type: str) -> None:
        with replaced(evaluation_loop, tqdm=SimpleNamespace(tqdm=scoring_bar)):
            super().prediction_loop(dataset_type)
