"""Mends to how long a run trains, when it validates, and at what learning rate."""

import math
import time
import warnings
from typing import Any

from mmf.utils.build import build_scheduler
from mmf.utils.early_stopping import EarlyStopping
from omegaconf import DictConfig, open_dict
from torch import Tensor
from torch.utils.data import IterableDataset

from mmf_hfn.host.patching import Overlay, do_nothing, mend, wrap
from mmf_hfn.host.run.processes import from_first_process
from mmf_hfn.host.version import IS_MAIN, Trainer, loader_of
from mmf_hfn.progress import log


@mend()
def run_length_is_exact() -> None:
    """MMF's rc10 runs one update too many, and with `max_epochs` it crashes or miscounts."""

    @wrap(Trainer, "load_datasets")
    def _(original: Any, trainer: Any) -> None:
        original(trainer)
        loader = loader_of(trainer, "train")
        if not isinstance(loader.dataset, IterableDataset):
            _count_in_updates(trainer.config, len(loader))

    if not IS_MAIN:

        @wrap(Trainer, "_logistics")
        def _(original: Any, trainer: Any, report: Any) -> bool:
            return original(trainer, report) or trainer.num_updates >= trainer.max_updates


def _count_in_updates(config: DictConfig, batches_per_epoch: int) -> None:
    training = config.training
    per_epoch = math.ceil(batches_per_epoch / training.get("update_frequency", 1))
    training.max_updates = min(training.max_updates or math.inf, (training.max_epochs or math.inf) * per_epoch)
    training.max_epochs = None
    training.evaluation_interval = training.evaluation_interval or per_epoch
    training.checkpoint_interval = training.checkpoint_interval or training.evaluation_interval

    if training.lr_scheduler and config.scheduler.type in ("warmup_linear", "warmup_cosine"):
        params = config.scheduler.params
        with open_dict(params):
            params.num_training_steps = params.get("num_training_steps") or training.max_updates
            warmup = params.get("num_warmup_steps") or 0
            params.num_warmup_steps = int(warmup * params.num_training_steps if warmup < 1 else warmup)


@mend()
def last_update_of_an_epoch_is_whole() -> None:
    """With `update_frequency`, main ends an epoch's last update after one batch, then divides a loss by 0."""
    if not IS_MAIN:
        return
    from mmf.trainers.core import training_loop

    class BatchesOfUpdate(int):
        """The loop asks `remaining != this` where it means "has this update more batches to run?"."""

        done = 0

        def __ne__(self, remaining: object) -> bool:
            return self.done < self

    training_loop.min = lambda frequency, remaining: BatchesOfUpdate(min(frequency, remaining))

    @wrap(Trainer, "run_training_batch")
    def _(original: Any, trainer: Any, batch: Any, batches: BatchesOfUpdate) -> Any:
        batches.done += 1
        return original(trainer, batch, int(batches))


@mend()
def stop_at_the_time_limit() -> None:
    """MMF can bound a run only in updates, whose cost a user cannot know beforehand."""

    @wrap(Trainer, "_backward")
    def _(original: Any, trainer: Any, loss: Tensor) -> None:
        if limit := trainer.config.training.time_limit:
            deadline = vars(trainer).setdefault("deadline", time.monotonic() + limit)
            if trainer.num_updates + 1 < trainer.max_updates and from_first_process(time.monotonic() > deadline):
                log.info("The time limit is reached at update %d of %d", trainer.num_updates + 1, trainer.max_updates)
                trainer.max_updates = trainer.num_updates + 1
        original(trainer, loss)


@mend()
def resume_the_learning_rate() -> None:
    """After a resume, rc10 restarts the schedule for a step, and main cannot load what it saved."""
    warnings.filterwarnings("ignore", "The epoch parameter in `scheduler.step")

    @wrap(Trainer, "load")
    def _(original: Any, trainer: Any) -> None:
        original(trainer)
        if not (trainer.config.training.lr_scheduler and trainer.num_updates):
            return
        for group in trainer.optimizer.param_groups:
            group["lr"] = group.get("initial_lr", group["lr"])
        scheduler = build_scheduler(trainer.optimizer, trainer.config)
        with warnings.catch_warnings(action="ignore"):  # that the optimizer has not stepped
            if IS_MAIN:
                for _ in range(trainer.num_updates):
                    scheduler.step()
                trainer.lr_scheduler_callback._scheduler = scheduler
            else:
                scheduler.step(trainer.num_updates - 1)
                trainer.lr_scheduler = scheduler


@mend()
def last_updates_are_eligible() -> None:
    """MMF's main validates the last updates, but never keeps them as the best."""
    if IS_MAIN:

        def after_training_loop(trainer: Any) -> None:
            if trainer.num_updates % trainer.training_config.evaluation_interval:
                report, meter = trainer.evaluation_loop("val")
                trainer.early_stop_callback.on_validation_end(report=report, meter=meter)
                trainer.on_validation_end(report=report, meter=meter)

        Trainer.after_training_loop = after_training_loop


@mend()
def stop_early_in_every_process() -> None:
    """The first process would restore the best weights alone, and hang on a barrier.

    The trainer restores them in all the processes a moment later.
    """

    @wrap(EarlyStopping, "__init__")
    def _(original: Any, stopping: Any, *args: Any, **kwargs: Any) -> None:
        original(stopping, *args, **kwargs)
        stopping.checkpoint = Overlay(stopping.checkpoint, restore=do_nothing, finalize=do_nothing)
