"""Mends to which posts a step sees, and to the randomness within it."""

import random
from typing import Any

import numpy as np
import torch
from mmf.common.registry import registry
from mmf.common.test_reporter import TestReporter
from mmf.datasets import multi_dataset_loader
from mmf.utils import build
from torch import Tensor
from torch.utils.data import BatchSampler

from mmf_hfn.host.patching import mend, wrap
from mmf_hfn.host.run.batches import TrainingBatches
from mmf_hfn.host.run.processes import process_count, rank
from mmf_hfn.host.version import FORWARD, IS_MAIN, Trainer, loader_of


@mend()
def batches_follow_the_seed() -> None:
    """MMF cannot resume within an epoch, and across processes it pads every split with repeats."""

    @wrap(build, "_add_extra_args_for_dataloader")
    def _(original: Any, dataset: Any, arguments: dict[str, Any]) -> dict[str, Any]:
        return _with_our_batches(dataset, original(dataset, arguments))

    if not IS_MAIN:

        @wrap(TestReporter, "_add_extra_args_for_dataloader")
        def _(original: Any, reporter: Any) -> dict[str, Any]:
            return _with_our_batches(reporter.current_dataset, original(reporter))

    loaders = multi_dataset_loader.MultiDataLoader if IS_MAIN else multi_dataset_loader.MultiDatasetLoader
    loaders.__len__ = lambda loader: len(loader.first_loader)

    @wrap(Trainer, "load_datasets")
    def _(original: Any, trainer: Any) -> None:
        original(trainer)
        batches = loader_of(trainer, "train").batch_sampler

        def start_epoch(split: str, epoch: int) -> None:
            batches.done = trainer.current_iteration
            trainer.current_epoch = batches.done // batches.per_epoch + 1
            registry.register("current_epoch", trainer.current_epoch)

        if isinstance(batches, TrainingBatches):
            trainer.dataset_loader.seed_sampler = start_epoch

    @wrap(Trainer, "_backward")
    def _(original: Any, trainer: Any, loss: Tensor) -> None:
        batches = loader_of(trainer, "train").batch_sampler
        shared = process_count() > 1 and isinstance(batches, TrainingBatches)
        original(trainer, loss * batches.weight(trainer.current_iteration - 1) if shared else loss)


def _with_our_batches(dataset: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    config = registry.get("config")
    training = config.training
    size = arguments.pop("batch_size")
    arguments.pop("shuffle", None)
    arguments.pop("sampler", None)
    lengths = getattr(dataset, "lengths", None) if training.group_by_length else None
    if dataset.dataset_type == "train":
        arguments["batch_sampler"] = TrainingBatches(
            len(dataset), size * process_count(), training.seed % 2**32, rank(), process_count(), lengths
        )
    else:
        in_order = lengths is None or config.evaluation.predict
        order = range(len(dataset)) if in_order else np.argsort(np.asarray(lengths), kind="stable").tolist()
        arguments["batch_sampler"] = BatchSampler(order, size, drop_last=False)
    arguments["generator"] = torch.Generator().manual_seed(training.seed + rank())  # seeds the workers
    return arguments


@mend()
def each_step_has_its_own_seed() -> None:
    """MMF saves no random state, so a resumed run would drop out other units than an unbroken one."""

    @wrap(Trainer, FORWARD)
    def _(original: Any, trainer: Any, batch: Any) -> Any:
        if trainer.model.training:
            place = [trainer.config.training.seed % 2**32, trainer.current_iteration, rank()]
            seed = int(np.random.SeedSequence(place).generate_state(1)[0])
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            torch.default_generator.manual_seed(seed)
            if trainer.device.type == "cuda":
                torch.cuda.manual_seed(seed)
        return original(trainer, batch)
