"""Mends to how `mmf_run` and `mmf_predict` start and end."""

import logging
import random
import sys
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from omegaconf.errors import OmegaConfBaseException
from torch.multiprocessing import ProcessExitedException

from mmf_hfn.errors import plain_errors
from mmf_hfn.host.patching import mend, wrap
from mmf_hfn.host.run.prepare import prepare
from mmf_hfn.host.run.processes import from_first_process
from mmf_hfn.progress import show_messages


@mend(after="mmf_cli.run")
def prepare_before_running() -> None:
    """MMF starts long work on a config that nothing has checked, in a folder that may hold a run."""
    cli: Any = sys.modules["mmf_cli.run"]
    read_configuration = cli.Configuration

    @wrap(cli, "run")
    def _(original: Any, opts: list[str] | None = None, predict: bool = False) -> None:
        def prepared(args: Any) -> Any:
            configuration = read_configuration(args)
            prepare(configuration.get_config(), configuration.record, predict, held)
            return configuration

        show_messages()
        with ExitStack() as held:
            cli.Configuration = prepared
            held.callback(setattr, cli, "Configuration", read_configuration)
            original(opts, predict)


@mend(after="mmf_cli.run")
def errors_are_plain() -> None:
    """A fault that the user can put right deserves one message, not a traceback."""
    for name in ("run", "main"):  # spawned processes enter at `main`

        @wrap(sys.modules["mmf_cli.run"], name)
        def _(original: Any, *args: Any, **kwargs: Any) -> None:
            show_messages()
            logging.raiseExceptions = False  # on a full disk, every log line would print a traceback
            advice = "Interrupted. To continue, add checkpoint.resume=true to the same command."
            with plain_errors(advice, OmegaConfBaseException, ProcessExitedException):
                original(*args, **kwargs)


@mend(after="mmf_cli.run")
def every_seed_seeds() -> None:
    """MMF leaves a run with seed 0 unseeded, and gives its processes different data orders."""

    @wrap(sys.modules["mmf_cli.run"], "set_seed")
    def _(original: Any, seed: int) -> int:
        seed = from_first_process(seed)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        torch.manual_seed(seed)
        return seed


@mend(after="mmf_cli.predict")
def predict_takes_options() -> None:
    """Called from Python, MMF's `predict` drops its options and reads `sys.argv`."""
    cli: Any = sys.modules["mmf_cli.predict"]

    @wrap(cli, "predict")
    def _(original: Any, opts: list[str] | None = None) -> None:
        if opts is None:
            original()
        else:
            cli.run([*opts, "evaluation.predict=true"], predict=True)
