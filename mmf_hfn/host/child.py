"""An `mmf_run` in a process of its own: a nested one would share MMF's global registry."""

import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from mmf_hfn.errors import UserError

# With these, MMF would try to join the distributed run that started it.
_LAUNCH_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")
_FOLDER_VARIABLES = ("MMF_LOG_DIR", "MMF_TENSORBOARD_LOGDIR")


def run_in_child(options: list[str]) -> None:
    """The child's progress shows as it goes, and its error is raised here."""
    environment = {key: value for key, value in os.environ.items() if key not in _LAUNCH_VARIABLES + _FOLDER_VARIABLES}
    with tempfile.TemporaryDirectory() as folder:
        error_file = Path(folder, "error")
        command = [sys.executable, "-P", "-m", __name__, str(error_file), *options]
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as child:
            status = child.wait()
        if error_file.exists():
            raise UserError(error_file.read_text("utf-8"))
        if status:
            raise UserError(f"Stopped, because `mmf_run {' '.join(options)}` ended with status {status}.")


def _end_with_parent() -> None:
    """The pipe closes when the parent dies, even by SIGKILL. An orphan would race the next run."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from mmf_hfn.host.commands import run

    try:
        run(sys.argv[2:])
    except SystemExit as stop:
        if isinstance(stop.code, str):
            Path(sys.argv[1]).write_text(stop.code.removeprefix("error: "), "utf-8")
            sys.exit(1)
        raise
