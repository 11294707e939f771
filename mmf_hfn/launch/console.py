"""What a safeguarded run prints. MMF's whole log goes to `train.log`."""

import logging
import os
import site
import sys
from contextlib import redirect_stdout
from pathlib import Path

import mmf
from mmf.common.registry import registry
from mmf.utils import logger
from omegaconf import DictConfig

from mmf_hfn.host.version import IS_MAIN
from mmf_hfn.runs.processes import rank
from mmf_hfn.utils.progress import log, show_messages

_warnings = logging.getLogger("py.warnings")


def quieten_console() -> None:
    """Of the warnings, only those from the user's own code are shown."""
    show_messages()
    logging.root.handlers = [h for h in logging.root.handlers if type(h.formatter).__module__ != logger.__name__]
    logging.raiseExceptions = False  # on a full disk, every log line would print a traceback
    logging.captureWarnings(True)
    _warnings.handlers = [logging.StreamHandler()]
    _warnings.handlers[0].addFilter(_is_from_the_users_code)


def start_log_files(config: DictConfig) -> None:
    training = config.training
    with redirect_stdout(sys.stdout if training.logger_level == "debug" else open(os.devnull, "w")):
        if IS_MAIN:
            logger.setup_logger(color=training.colored_logs, disable=training.should_not_log)
        else:
            training.stdout_capture = False
            registry.register("writer", logger.Logger(config, name="mmf.train"))
    if training.logger_level != "debug":
        log.handlers += _warnings.handlers[1:]  # the log files get our messages too
    if rank():
        log.setLevel(logging.ERROR)


def _is_from_the_users_code(record: logging.LogRecord) -> bool:
    libraries = (*site.getsitepackages(), site.getusersitepackages(), str(Path(mmf.__file__).parents[1] / "mmf"))
    return not record.getMessage().startswith((*libraries, str(Path(__file__).parents[1]), "<"))
