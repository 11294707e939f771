"""An `mmf_run` in a process of its own: a nested one would share MMF's global registry."""

import os
import subprocess
import sys
import threading

from mmf_hfn.errors import UserError

# With these, MMF would try to join the distributed run that started it.
_LAUNCH_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")
_FOLDER_VARIABLES = ("MMF_LOG_DIR", "MMF_TENSORBOARD_LOGDIR")


def run_in_child(options: list[str]) -> None:
    environment = {key: value for key, value in os.environ.items() if key not in _LAUNCH_VARIABLES + _FOLDER_VARIABLES}
    command = [sys.executable, "-P", "-m", __name__, *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as child:
        if status := child.wait():
            raise UserError(f"Stopped, because `mmf_run {' '.join(options)}` ended with status {status}.")


def _end_with_parent() -> None:
    """The pipe closes when the parent dies, even by SIGKILL. An orphan would race the next run."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from mmf_cli.run import run

    run()
