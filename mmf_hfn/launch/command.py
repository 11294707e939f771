"""`mmf_run`: a run that names none of our parts goes to MMF's own command as it is."""

import gc
import os
import socket
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import torch
from mmf.common.registry import registry
from mmf.utils.build import build_config, build_trainer
from mmf.utils.distributed import infer_init_method
from mmf.utils.env import setup_imports
from mmf.utils.flags import flags
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException
from torch.multiprocessing import ProcessExitedException

from mmf_hfn.errors import UserError, plain_errors
from mmf_hfn.host.patching import replaced
from mmf_hfn.launch import context
from mmf_hfn.launch.checks import check_numbers, check_parts, is_safeguarded
from mmf_hfn.launch.completion import complete
from mmf_hfn.launch.configuration import RunConfiguration, RunNames
from mmf_hfn.launch.console import quieten_console, start_log_files
from mmf_hfn.launch.prepare import prepare
from mmf_hfn.runs.processes import from_first_process
from mmf_hfn.utils.progress import show_messages


def run(mmfs_run: Callable[..., None], opts: list[str] | None = None, predict: bool = False) -> None:
    context.STARTED = time.monotonic()
    setup_imports()
    args = flags.get_parser().parse_args() if opts is None else Namespace(config_override=None, opts=list(opts))
    with _plain_errors():
        names = RunNames.read(args.opts)
    if not names.include_ours():
        if opts is None:
            sys.argv += names.missing_options
        return mmfs_run(opts and [*opts, *names.missing_options], predict)

    with _plain_errors(), ExitStack() as held:
        configuration = RunConfiguration(args, names)
        config = configuration.get_config()
        check_numbers(config)
        check_parts(config)
        infer_init_method(config)
        if is_safeguarded(config):
            quieten_console()
            config.device_id = _choose_device(config)
            complete(config, prepare(config, configuration.record, predict, held))
            _start_processes(configuration, predict)
        else:
            show_messages()
            _choose_device(config)
            complete(config)
            with replaced(sys.modules["mmf_cli.run"], Configuration=lambda args: configuration):
                mmfs_run(args.opts, predict)


def _plain_errors() -> AbstractContextManager[None]:
    advice = "Interrupted. To continue, add checkpoint.resume=true to the same command."
    return plain_errors(advice, OmegaConfBaseException, ProcessExitedException)


def _choose_device(config: DictConfig, device_id: int = 0) -> int:
    """Under torchrun, MMF would put every process on the first GPU."""
    if config.distributed.no_spawn:
        device_id = int(os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", device_id)))
    if torch.cuda.is_available():
        device_id %= torch.cuda.device_count()  # a scheduler may show each task one GPU
        torch.cuda.set_device(device_id)
    return device_id


def _start_processes(configuration: RunConfiguration, predict: bool) -> None:
    """As MMF starts them, but on CPUs too."""
    options, gpus = configuration.get_config().distributed, torch.cuda.device_count()
    count = 1 if options.no_spawn else max(1, gpus)
    if options.init_method is None:
        count = options.world_size
        if 0 < gpus < count:
            raise UserError(f"distributed.world_size is {count}, but there are {gpus} GPUs.")
        if count > 1:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                options.init_method = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    if count == 1:
        return _work(0, configuration, predict)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // count)))
    torch.multiprocessing.spawn(_work_in_spawned, (configuration, predict), count)


def _work_in_spawned(place: int, configuration: RunConfiguration, predict: bool) -> None:
    quieten_console()
    with _plain_errors():
        setup_imports()
        configuration.import_user_dir()
        _work(place, configuration, predict)


def _work(place: int, configuration: RunConfiguration, predict: bool) -> None:
    config: Any = configuration.get_config()
    options = config.distributed
    options.rank += place
    config.device_id = _choose_device(config, place)
    if options.init_method:
        backend = options.backend if torch.cuda.is_available() else "gloo"
        torch.distributed.init_process_group(
            backend, options.init_method, world_size=options.world_size, rank=options.rank
        )
        config.env.save_dir = from_first_process(config.env.save_dir)
    registry.register("seed", config.training.seed)
    start_log_files(build_config(configuration))
    trainer = build_trainer(config)
    trainer.load()
    gc.freeze()  # MMF collects at each validation, which would walk every object that the imports made
    trainer.inference() if predict else trainer.train()
    if options.init_method:
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
