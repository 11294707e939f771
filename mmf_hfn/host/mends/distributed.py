"""Mends to MMF's path over torch.distributed, which assumes CUDA and an old torch."""

import os
import sys
from typing import Any

import torch
from mmf.common import test_reporter
from mmf.common.registry import registry
from mmf.utils import distributed
from omegaconf import DictConfig
from torch.nn.parallel import DistributedDataParallel

from mmf_hfn.errors import UserError
from mmf_hfn.host.patching import Overlay, mend, wrap
from mmf_hfn.host.run.processes import from_first_process
from mmf_hfn.host.version import SET_DEVICE, Trainer


@mend(after="mmf_cli.run")
def start_processes_on_any_device() -> None:
    """MMF joins processes only over NCCL, and under torchrun puts them all on the first GPU."""
    cli: Any = sys.modules["mmf_cli.run"]

    @wrap(cli, "infer_init_method")
    def _(original: Any, config: DictConfig) -> None:
        original(config)
        wanted, gpus = config.distributed.world_size, torch.cuda.device_count()
        if config.distributed.init_method is None and wanted > max(1, gpus):
            if gpus:
                raise UserError(f"distributed.world_size is {wanted}, but there are {gpus} GPUs.")
            # MMF is about to spawn the processes, and first asserts that each has a GPU.
            cli.torch = Overlay(torch, cuda=Overlay(torch.cuda, device_count=lambda: wanted))
            os.environ.setdefault("OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // wanted)))

    @wrap(cli, "distributed_main")
    def _(original: Any, device_id: int, configuration: Any, predict: bool = False) -> None:
        if configuration.get_config().distributed.no_spawn:
            device_id = int(os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", device_id)))
            device_id %= max(1, torch.cuda.device_count())  # a scheduler may show each task one GPU
        original(device_id, configuration, predict)
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()

    cli.distributed_init = _join


def _join(config: DictConfig) -> None:
    options = config.distributed
    backend = options.backend if torch.cuda.is_available() else "gloo"
    torch.distributed.init_process_group(backend, options.init_method, world_size=options.world_size, rank=options.rank)
    config.env.save_dir = from_first_process(config.env.save_dir)


@mend()
def train_across_processes() -> None:
    """MMF wraps the model only on CUDA, with an argument that torch has removed."""
    # Without NCCL in the torch build, every process would take itself for the only one.
    distributed.dist = Overlay(torch.distributed, is_nccl_available=torch.distributed.is_available)

    @wrap(Trainer, SET_DEVICE)
    def _(original: Any, trainer: Any) -> None:
        options = trainer.config.distributed
        if torch.cuda.is_available() or options.init_method is None:
            return original(trainer)
        method, options.init_method = options.init_method, None  # so that MMF chooses the CPU
        original(trainer)
        options.init_method, trainer.distributed = method, True

    def parallelize_model(trainer: Any) -> None:
        registry.register("data_parallel", False)
        registry.register("distributed", trainer.distributed)
        if trainer.distributed:
            trainer.model = DistributedDataParallel(
                trainer.model,
                device_ids=[trainer.local_rank] if trainer.device.type == "cuda" else None,
                find_unused_parameters=trainer.config.training.find_unused_parameters,
            )

    Trainer.parallelize_model = parallelize_model


@mend()
def predict_each_post_once() -> None:
    """Every process sees all of an evaluated split, so there is nothing to gather.

    MMF also copies all the predictions so far at every batch.
    """
    test_reporter.gather_tensor = lambda tensor: tensor

    @wrap(test_reporter.TestReporter, "add_to_report")
    def _(original: Any, reporter: Any, *args: Any, **kwargs: Any) -> None:
        rows, reporter.report = reporter.report, []
        original(reporter, *args, **kwargs)
        rows.extend(reporter.report)
        reporter.report = rows
