"""Which posts each step sees. Every process scores the whole of a split, so counts are exact."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmf.common import test_reporter
from omegaconf import DictConfig
from torch.utils.data import BatchSampler, DataLoader, IterableDataset, Sampler

from mmf_hfn.host.patching import replaced
from mmf_hfn.runs.processes import process_count, rank
from mmf_hfn.trainer.batches import TrainingBatches
from mmf_hfn.utils.files import atomic
from mmf_hfn.utils.progress import log, progress_bar


def reordered(loader: Any, split: str, config: DictConfig) -> DataLoader[Any]:
    """MMF's loader, with batches that follow from the seed. One that brings its own batches is left as it is."""
    dataset, training = loader.dataset, config.training
    if isinstance(dataset, IterableDataset) or loader.batch_size is None:
        return loader
    lengths = getattr(dataset, "lengths", None) if training.group_by_length else None
    batches: Sampler[list[int]]
    if split == "train":
        size = loader.batch_size * process_count()
        batches = TrainingBatches(len(dataset), size, training.seed % 2**32, rank(), process_count(), lengths)
    else:
        in_order = lengths is None or config.evaluation.predict
        order = range(len(dataset)) if in_order else np.argsort(np.asarray(lengths), kind="stable").tolist()
        batches = BatchSampler(order, loader.batch_size, drop_last=False)
    kept = {name: getattr(loader, name) for name in ("collate_fn", "num_workers", "pin_memory", "persistent_workers")}
    seeds_of_workers = torch.Generator().manual_seed(training.seed + rank())
    return DataLoader(dataset, batch_sampler=batches, generator=seeds_of_workers, **kept)


def scoring_bar(batches: Any, disable: bool = False) -> Any:
    return progress_bar("Scoring", None, " batches", iterable=batches, leave=False, disable=rank() > 0)


def safeguarded_reporter(reporter: Any, loader: DataLoader[Any]) -> Any:
    """`reporter`, of whichever class the config names, made to predict each post of `loader` once."""

    class Reporter(type(reporter)):  # type: ignore[misc]
        def get_dataloader(self) -> DataLoader[Any]:
            self.current_dataloader = loader
            return loader

        def add_to_report(self, *args: Any, **kwargs: Any) -> None:
            rows: list[Any] = self.report
            self.report: list[Any] = []  # MMF copies all the predictions so far at every batch
            with replaced(test_reporter, gather_tensor=lambda tensor: tensor):
                super().add_to_report(*args, **kwargs)
            rows += self.report
            self.report = rows

        def json_dump(self, file: str) -> None:
            self._write(super().json_dump, file)

        def csv_dump(self, file: str) -> None:
            self._write(super().csv_dump, file)

        def _write(self, dump: Any, file: str) -> None:
            with atomic(Path(file)) as draft:
                dump(str(draft))
            log.info("Wrote %d predictions to %s", len(self.report), file)

    reporter.__class__ = Reporter
    return reporter
