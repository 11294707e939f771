"""The overrides that both versions of MMF share. `rc10.py` and `rc12.py` tie them to each version's loop."""

import random
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmf.common.registry import registry
from mmf.utils.build import build_scheduler
from torch import Tensor
from torch.utils.data import DataLoader

from mmf_hfn.corpora import SPLITS
from mmf_hfn.launch.completion import complete, count_in_updates
from mmf_hfn.reports.held_out import HeldOut, write_held_out, write_rows_to_check
from mmf_hfn.runs.folder import HELD_OUT, MODEL, TO_CHECK
from mmf_hfn.runs.processes import from_first_process, process_count, rank
from mmf_hfn.runs.run_type import trains
from mmf_hfn.trainer.batches import TrainingBatches
from mmf_hfn.trainer.details import record_test, record_validation
from mmf_hfn.trainer.loaders import reordered, safeguarded_reporter
from mmf_hfn.trainer.loss_watch import LossWatch, check_finite
from mmf_hfn.trainer.results import split_scores, write_results
from mmf_hfn.trainer.selection import Selection
from mmf_hfn.utils.progress import log, progress_bar
from mmf_hfn.utils.scores import best_temperature

_LOSSES_PER_READ = 25
MmfsTrainer: Any = object
"""Stands for the class that follows `Safeguards` among a trainer's bases."""


class Safeguards(MmfsTrainer):
    selection: Selection

    def load(self) -> None:
        self.seconds_aside, self.has_trained, self.deadline = 0.0, False, None
        self.latest_scores: dict[str, dict[str, Any]] = {}
        self.bar: Any = None
        self.temperature = 1.0
        self.held_out: dict[str, HeldOut] = {}
        complete(self.config)
        self.config.training.seed = from_first_process(self.config.training.seed)
        _seed(self.config.training.seed)  # MMF leaves seed 0 unseeded
        super().load()
        self.loss_watch = LossWatch(1 if self.device.type == "cpu" else _LOSSES_PER_READ)
        if hasattr(self.loaders["test"].dataset, "summarize"):
            self.metrics.required_params.update(("id", "scores", "targets"))
        if self.config.training.lr_scheduler and self.num_updates:
            for group in self.optimizer.param_groups:
                group["lr"] = group.get("initial_lr", group["lr"])
            with warnings.catch_warnings(action="ignore"):  # that the optimizer has not stepped
                self.replay_schedule(build_scheduler(self.optimizer, self.config))
        self.loaded_at = time.perf_counter(), self.num_updates

    def choose_device(self, mmfs_choice: Callable[[], None]) -> None:
        """MMF takes any distributed run to be on CUDA."""
        options = self.config.distributed
        if torch.cuda.is_available() or options.init_method is None:
            return mmfs_choice()
        method, options.init_method = options.init_method, None
        mmfs_choice()
        options.init_method, self.distributed = method, True

    def load_datasets(self) -> None:
        """MMF cannot resume within an epoch, and across processes it pads every split with repeats."""
        super().load_datasets()
        self.loaders: dict[str, DataLoader[Any]] = {}
        for split in SPLITS:
            several = getattr(self, f"{split}_loader")
            key = next(iter(several.loaders)) if isinstance(several.loaders, dict) else 0
            several.loaders[key] = self.loaders[split] = reordered(several.first_loader, split, self.config)
        self.batches = self.loaders["train"].batch_sampler
        if isinstance(self.batches, TrainingBatches):
            count_in_updates(self.config, len(self.batches))
            self.dataset_loader.seed_sampler = self._start_epoch
        mmfs_reporter = self.dataset_loader.get_test_reporter
        self.dataset_loader.get_test_reporter = lambda split: safeguarded_reporter(
            mmfs_reporter(split), self.loaders[split]
        )

    def _start_epoch(self, split: str, epoch: int) -> None:
        assert isinstance(self.batches, TrainingBatches)
        self.batches.done = self.current_iteration
        self.current_epoch = self.batches.done // self.batches.per_epoch + 1
        registry.register("current_epoch", self.current_epoch)

    def parallelize_model(self) -> None:
        """Over processes, on CPUs too. Never over threads: `DataParallel` cannot split a ragged batch."""
        if self.distributed and self.device.type == "cuda":
            return super().parallelize_model()
        registry.register("data_parallel", False)
        registry.register("distributed", self.distributed)
        if self.distributed:
            unused = self.config.training.find_unused_parameters
            self.model: Any = torch.nn.parallel.DistributedDataParallel(self.model, find_unused_parameters=unused)

    @property
    def bare_model(self) -> Any:
        return self.model if hasattr(self.model, "init_losses") else self.model.module

    def seed_step(self) -> None:
        """MMF saves no random state, so a resumed run would drop out other units than an unbroken one."""
        place = [self.config.training.seed % 2**32, self.current_iteration, rank()]
        _seed(int(np.random.SeedSequence(place).generate_state(1)[0]))

    def _backward(self, loss: Tensor) -> None:
        update = self.num_updates + 1
        self._watch_the_clock(update)
        self.loss_watch.add(update, loss)
        if process_count() > 1 and isinstance(self.batches, TrainingBatches):
            loss = loss * self.batches.weight(self.current_iteration - 1)
        super()._backward(loss)
        if self.bar is None:
            self.bar = progress_bar("Training", self.max_updates, " updates", initial=update - 1, disable=rank() > 0)
        self.bar.set_postfix_str(f"epoch {self.current_epoch}, loss {self.loss_watch.latest:.3f}", refresh=False)
        self.bar.update(update - self.bar.n)

    def _watch_the_clock(self, update: int) -> None:
        if limit := self.config.training.time_limit:
            self.deadline = self.deadline or time.monotonic() + limit
            if update < self.max_updates and from_first_process(time.monotonic() > self.deadline):
                log.info("The time limit is reached at update %d of %d", update, self.max_updates)
                self.max_updates: int = update

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Time that is spent on validation and checkpoints."""
        started = time.perf_counter()
        yield
        self.seconds_aside += time.perf_counter() - started

    def scored(self, report: Any, meter: Any) -> tuple[Any, Any]:
        """Check and record what an evaluation gave."""
        for name, value in meter.meters.items():
            if name.endswith("total_loss") or name == self.config.training.early_stop.criteria:
                check_finite(name, float(value.global_avg), self.num_updates)
        dataset: Any = self.loaders[report.dataset_type].dataset
        self.latest_scores[report.dataset_type] = scores = split_scores(dataset, report, meter)
        if hasattr(dataset, "held_out"):
            self.held_out[report.dataset_type] = held_out = dataset.held_out(report)
            if self.config.training.calibrate and trains(self.run_type) and not self.has_trained:
                self.temperature = best_temperature(held_out.scores, held_out.truth)
        if rank() == 0 and trains(self.run_type):
            if not self.has_trained:
                record_validation(Path(self.config.env.save_dir), self.num_updates, scores)
            elif report.dataset_type == "test" and hasattr(dataset, "summarize") and hasattr(dataset, "index"):
                record_test(Path(self.config.env.save_dir), report, dataset.index.fingerprint)
        return report, meter

    def inference(self) -> None:
        """MMF leaves its scores only in the log, and its model only in a form that needs the run's config."""
        if self.bar is not None:
            self.bar.close()
        training = self._training_summary() if trains(self.run_type) else None
        if hasattr(self.bare_model, "calibrate"):
            self.bare_model.calibrate(self.temperature)
        if training and rank() == 0 and hasattr(self.bare_model, "export"):
            self.bare_model.export(Path(self.config.env.save_dir, MODEL))
        self.latest_scores, self.held_out, self.has_trained = {}, {}, True
        super().inference()
        if rank() == 0 and training and self.held_out:
            self._record_held_out()
        if rank() == 0 and (training or self.latest_scores):
            write_results(
                self.config,
                {split: loader.dataset for split, loader in self.loaders.items()},
                self.latest_scores,
                training,
            )

    def _record_held_out(self) -> None:
        folder = Path(self.config.env.save_dir)
        write_held_out(self.held_out, folder / HELD_OUT)
        if self.config.datasets == "posts":
            write_rows_to_check(self.held_out.values(), folder / TO_CHECK)
        if self.config.training.start_from:
            for name, held_out in self.held_out.items():
                earlier = self.bare_model.earlier_labels(held_out.split)
                self.latest_scores[name]["earlier_accuracy"] = float((earlier == held_out.truth).mean())

    def _training_summary(self) -> dict[str, Any]:
        started, first_update = self.loaded_at
        return {
            "updates": self.num_updates,
            "resumed_at_update": first_update,
            "seconds": round(time.perf_counter() - started, 3),
            "seconds_validating_and_saving": round(self.seconds_aside, 3),
            "best_update": self.selection.best_monitored_update,
            "selected_by": self.selection.early_stop_criteria,
        }


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_available():
        torch.cuda.manual_seed(seed)
