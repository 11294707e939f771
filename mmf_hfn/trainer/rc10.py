"""The safeguarded trainer on MMF 1.0.0rc10."""

import warnings
from collections.abc import Mapping
from typing import Any

import torch
from mmf.common.registry import registry
from mmf.trainers import base_trainer

from mmf_hfn.host.patching import replaced
from mmf_hfn.trainer.checkpoint import AtomicCheckpoint
from mmf_hfn.trainer.loaders import scoring_bar
from mmf_hfn.trainer.metrics import MetricsOnDevice
from mmf_hfn.trainer.safeguards import Safeguards
from mmf_hfn.trainer.selection import Selection


class _Metrics(MetricsOnDevice):
    def _init_metrics(self, entries: Any) -> dict[str, Any]:
        """rc10 discards a metric's `params`."""
        metrics = super()._init_metrics([entry for entry in entries if not isinstance(entry, Mapping)])
        for entry in entries:
            if isinstance(entry, Mapping):
                metric = registry.get_metric_class(entry["type"])(**(entry.get("params") or {}))
                metrics[entry.get("key") or entry["type"]] = metric
                self.required_params.update(metric.required_params)
        return metrics


@registry.register_trainer("safeguarded")
class SafeguardedTrainer(Safeguards, base_trainer.BaseTrainer):
    def load(self) -> None:
        warnings.filterwarnings("ignore", "The epoch parameter in `scheduler.step")
        with replaced(base_trainer, Checkpoint=AtomicCheckpoint, EarlyStopping=Selection, Metrics=_Metrics):
            super().load()

    def _set_device(self) -> None:
        self.choose_device(super()._set_device)

    def replay_schedule(self, scheduler: Any) -> None:
        scheduler.step(self.num_updates - 1)
        self.lr_scheduler = scheduler

    def _forward_pass(self, batch: Any) -> Any:
        if self.model.training:
            torch.autograd.set_detect_anomaly(False)  # rc10 always trains in this slow debugging mode
            self.seed_step()
        return super()._forward_pass(batch)

    def _logistics(self, report: Any) -> bool:
        """rc10 would run one update too many."""
        return super()._logistics(report) or self.num_updates >= self.max_updates

    def evaluate(self, loader: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        with self.aside(), replaced(base_trainer, tqdm=scoring_bar):
            return self.scored(*super().evaluate(loader.first_loader, *args, **kwargs))

    def predict(self, dataset_type: str) -> None:
        with replaced(base_trainer, tqdm=scoring_bar):
            super().predict(dataset_type)
