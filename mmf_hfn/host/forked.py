"""Many `mmf_run`s in turn, each forked from one process that has imported MMF, which saves seconds a run."""

import multiprocessing
import os
import sys
import threading
from multiprocessing.connection import Connection

from mmf_hfn.errors import UserError


def run_forked(options: list[str]) -> None:
    """All that the run prints goes to standard error, and its error is raised here."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["mmf_hfn.host.commands", "timm", "transformers.models.bert.modeling_bert"])
    received, sent = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(options, sent))
    process.start()
    process.join()
    if process.exitcode:
        raise UserError(received.recv() if received.poll() else f"The run ended with status {process.exitcode}.")


def _run(options: list[str], errors: Connection) -> None:
    from mmf_hfn.host.commands import run

    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.dup2(2, 1)
    try:
        run(options)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            errors.send(stop.code.removeprefix("error: ")[:4000])  # more would fill the pipe
            sys.exit(1)
        raise


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
