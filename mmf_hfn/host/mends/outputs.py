"""Mends to what a run measures and leaves behind."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmf.common.registry import registry
from mmf.modules.metrics import Metrics
from mmf.utils.checkpoint import Checkpoint

from mmf_hfn.host.patching import mend, wrap
from mmf_hfn.host.run.details import record_test, record_validation
from mmf_hfn.host.run.folder import MODEL
from mmf_hfn.host.run.processes import rank
from mmf_hfn.host.run.results import split_scores, write_results
from mmf_hfn.host.run.run_type import trains
from mmf_hfn.host.version import EVALUATE, IS_MAIN, Trainer, bare_model, early_stopping_of, loader_of


@mend()
def metrics_get_their_params() -> None:
    """MMF's rc10 discards a metric's `params`."""
    if IS_MAIN:
        return

    @wrap(Metrics, "_init_metrics")
    def _(original: Any, self: Any, entries: Any) -> dict[str, Any]:
        metrics = original(self, [entry for entry in entries if not isinstance(entry, Mapping)])
        for entry in entries:
            if isinstance(entry, Mapping):
                metric = registry.get_metric_class(entry["type"])(**(entry.get("params") or {}))
                metrics[entry.get("key") or entry["type"]] = metric
                self.required_params.update(metric.required_params)
        return metrics


@mend()
def leave_results_and_model() -> None:
    """MMF leaves its scores only in the log, and its model only in a form that needs the run's config."""

    @wrap(Trainer, "load")
    def _(original: Any, trainer: Any) -> None:
        original(trainer)
        trainer.latest_scores, trainer.seconds_aside, trainer.has_trained = {}, 0.0, False
        trainer.loaded_at = (time.perf_counter(), trainer.num_updates)
        if hasattr(loader_of(trainer, "test").dataset, "summarize"):
            trainer.metrics.required_params.update(("id", "scores", "targets"))

    @wrap(Trainer, EVALUATE)
    def _(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
        report, meter = original(trainer, *args, **kwargs)
        dataset = loader_of(trainer, report.dataset_type).dataset
        trainer.latest_scores[report.dataset_type] = scores = split_scores(dataset, report, meter)
        if rank() == 0 and trains(trainer.run_type):
            if not trainer.has_trained:
                record_validation(Path(trainer.config.env.save_dir), trainer.num_updates, scores)
            elif report.dataset_type == "test" and hasattr(dataset, "summarize") and hasattr(dataset, "index"):
                record_test(Path(trainer.config.env.save_dir), report, dataset.index.fingerprint)
        return report, meter

    for owner, name in ((Trainer, EVALUATE), (Checkpoint, "save"), (Checkpoint, "restore")):

        @wrap(owner, name)
        def _(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
            started, result = time.perf_counter(), original(self, *args, **kwargs)
            getattr(self, "trainer", self).seconds_aside += time.perf_counter() - started
            return result

    @wrap(Trainer, "inference")
    def _(original: Any, trainer: Any) -> None:
        training = _training_summary(trainer) if trains(trainer.run_type) else None
        model = bare_model(trainer)
        if training and rank() == 0 and hasattr(model, "export"):
            model.export(Path(trainer.config.env.save_dir, MODEL))
        trainer.latest_scores, trainer.has_trained = {}, True
        original(trainer)
        if rank() == 0 and (training or trainer.latest_scores):
            write_results(trainer, trainer.latest_scores, training)


def _training_summary(trainer: Any) -> dict[str, Any]:
    stopping, (started, first_update) = early_stopping_of(trainer), trainer.loaded_at
    return {
        "updates": trainer.num_updates,
        "resumed_at_update": first_update,
        "seconds": round(time.perf_counter() - started, 3),
        "seconds_validating_and_saving": round(trainer.seconds_aside, 3),
        "best_update": stopping.best_monitored_update,
        "selected_by": stopping.early_stop_criteria,
    }
