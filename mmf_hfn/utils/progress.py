"""What a command tells its user while it works."""

import logging
import sys
from typing import Any

from tqdm import tqdm

log = logging.getLogger("mmf_hfn")


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> tqdm:
    """A bar with the time left. It stays away for quick work, and in a log file is a line now and then."""
    if sys.stderr.isatty():
        style: dict[str, Any] = {"delay": 1, "mininterval": 0.2, "dynamic_ncols": True}
    else:
        style = {"delay": 5, "mininterval": 20, "maxinterval": 60, "file": _Lines()}
    return tqdm(desc=description, total=total, unit=unit, smoothing=0.05, **style, **options)


class _Lines:
    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)

    def flush(self) -> None:
        pass


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


def show_messages() -> None:
    """Print this package's log messages without breaking a progress bar."""
    if not any(isinstance(handler, _AboveTheBar) for handler in log.handlers):
        log.addHandler(_AboveTheBar())
        log.setLevel(logging.INFO)
        log.propagate = False
