"""Mends to what a run prints. MMF's whole log still goes to `train.log`."""

import gc
import importlib
import logging
import os
import site
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import mmf
from mmf.common.registry import registry
from mmf.common.test_reporter import TestReporter
from mmf.utils.early_stopping import EarlyStopping
from torch import Tensor

from mmf_hfn.files import atomic
from mmf_hfn.host.patching import Overlay, do_nothing, mend, wrap
from mmf_hfn.host.run.processes import rank
from mmf_hfn.host.version import EVALUATION_MODULE, IS_MAIN, MAKE_LOGGER, Trainer
from mmf_hfn.progress import log, progress_bar


@mend(after="mmf_cli.run")
def keep_the_log_off_the_console() -> None:
    """MMF prints the model and every metric and deprecation, or (rc10) captures stdout and prints nothing."""
    cli: Any = sys.modules["mmf_cli.run"]
    cli.print = do_nothing
    logging.root.handlers = [h for h in logging.root.handlers if type(h.formatter).__module__ != "mmf.utils.logger"]
    warnings_log = logging.getLogger("py.warnings")
    own_warnings = logging.StreamHandler()
    own_warnings.addFilter(_is_from_the_users_code)
    warnings_log.addHandler(own_warnings)

    @wrap(cli, "run")
    def _(original: Any, *args: Any, **kwargs: Any) -> None:
        logging.captureWarnings(True)
        original(*args, **kwargs)

    @wrap(cli, MAKE_LOGGER)
    def _(original: Any, *args: Any, **kwargs: Any) -> Any:
        training = registry.get("config").training
        if not IS_MAIN:
            training.stdout_capture = False
        if training.logger_level == "debug":
            return original(*args, **kwargs)
        with redirect_stdout(open(os.devnull, "w")):
            logger = original(*args, **kwargs)
        for handler in warnings_log.handlers:  # the log files get our messages too
            if handler is not own_warnings:
                log.addHandler(handler)
        if rank():
            log.setLevel(logging.ERROR)
        return logger


def _is_from_the_users_code(record: logging.LogRecord) -> bool:
    libraries = (*site.getsitepackages(), site.getusersitepackages(), str(Path(mmf.__file__).parents[1] / "mmf"))
    return not record.getMessage().startswith((*libraries, str(Path(__file__).parents[2]), "<"))


@mend()
def show_progress() -> None:
    """MMF shows no progress between its log lines, and does not say where predictions went."""

    @wrap(Trainer, "_backward")
    def _(original: Any, trainer: Any, loss: Tensor) -> None:
        if not hasattr(trainer, "bar"):
            trainer.bar = progress_bar(
                "Training", trainer.max_updates, " updates", initial=trainer.num_updates, disable=rank() > 0
            )
        done = trainer.num_updates + 1
        original(trainer, loss)
        latest = trainer.loss_watch.latest if hasattr(trainer, "loss_watch") else loss.item()
        trainer.bar.set_postfix_str(f"epoch {trainer.current_epoch}, loss {latest:.3f}", refresh=False)
        trainer.bar.update(done - trainer.bar.n)

    @wrap(Trainer, "inference")
    def _(original: Any, trainer: Any) -> None:
        if hasattr(trainer, "bar"):
            trainer.bar.close()
        original(trainer)

    @wrap(EarlyStopping, "__call__")
    def _(original: Any, stopping: Any, update: int, iteration: int, meter: Any) -> bool:
        stop = original(stopping, update, iteration, meter)
        if rank() == 0:
            name, epoch = stopping.early_stop_criteria, stopping.checkpoint.trainer.current_epoch
            note = ", the best so far" if stopping.best_monitored_update == update else ", stopping early" * stop
            score = meter.meters[name].global_avg
            log.info("epoch %d, update %d: val %s %.4f%s", epoch, update, name.rpartition("/")[2], score, note)
        return stop

    for dump in ("json_dump", "csv_dump"):

        @wrap(TestReporter, dump)
        def _(original: Any, reporter: Any, file: str) -> None:
            with atomic(Path(file)) as draft:
                original(reporter, str(draft))
            log.info("Wrote %d predictions to %s", len(reporter.report), file)

    def bar(batches: Any, disable: bool = False) -> Any:
        return progress_bar("Scoring", None, " batches", iterable=batches, leave=False, disable=rank() > 0)

    module: Any = importlib.import_module(EVALUATION_MODULE)
    module.tqdm = Overlay(module.tqdm, tqdm=bar) if IS_MAIN else bar


@mend()
def collect_garbage_quickly() -> None:
    """MMF collects garbage at each validation, which walks every object that the imports made."""

    @wrap(Trainer, "load")
    def _(original: Any, trainer: Any) -> None:
        original(trainer)
        gc.freeze()
