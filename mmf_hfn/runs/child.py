"""An `mmf_run` in a process of its own: a nested one would share MMF's global registry."""

import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from mmf_hfn.errors import UserError
from mmf_hfn.utils.memory import KERNEL_LIMITS

# With these, MMF would join the distributed run that started it, or write into that run's folders.
_NOT_INHERITED = (
    "RANK",
    "LOCAL_RANK",
    "WORLD_SIZE",
    "MASTER_ADDR",
    "MASTER_PORT",
    "TORCHELASTIC_USE_AGENT_STORE",
    "MMF_LOG_DIR",
    "MMF_TENSORBOARD_LOGDIR",
    *KERNEL_LIMITS,  # a prediction sets them, and training needs more
)


def run_in_child(options: list[str], variables: Mapping[str, str] | None = None, stdout: int | None = None) -> None:
    """The child's progress shows as it goes, and its error is raised here."""
    environment = {key: value for key, value in os.environ.items() if key not in _NOT_INHERITED} | dict(variables or {})
    with tempfile.TemporaryDirectory() as folder, FileLock(Path(folder, "parent")):
        command = [sys.executable, "-P", "-m", __name__, folder, *options]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, env=environment) as child:
            try:
                status = child.wait()
            finally:
                child.terminate()
        if (error := Path(folder, "error")).exists():
            raise UserError(_explained(error.read_text("utf-8")))
        if status:
            raise UserError(f"Stopped, because `mmf_run {' '.join(options)}` ended with status {status}.")


def _explained(message: str) -> str:
    known = [getattr(sys.modules.get("mmf_hfn.nn.ablations"), "FUSIONS", {})]
    if module := sys.modules.get("mmf.common.registry"):
        known += [table for name, table in module.registry.mapping.items() if name.endswith("_name_mapping")]
    if (match := re.match(r"Unknown ([\w.]+) '(.+?)'\.", message)) and any(match[2] in table for table in known):
        return (
            f"The {match[1]} '{match[2]}' is defined only in this process, and training runs in another. "
            "Put it in a package, and name that with the override env.user_dir=<folder>."
        )
    return message


def _end_with_parent(folder: str) -> None:
    """The lock ends when the parent dies, even by SIGKILL. An orphan would race the next run."""
    with FileLock(Path(folder, "parent")):
        os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=sys.argv[1:2], daemon=True).start()
    from mmf_hfn.host.commands import run

    try:
        run(sys.argv[2:])
    except SystemExit as stop:
        if isinstance(stop.code, str):
            Path(sys.argv[1], "error").write_text(stop.code.removeprefix("error: "), "utf-8")
            sys.exit(1)
        raise
