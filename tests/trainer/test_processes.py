"""Two real gloo processes on loopback."""

import socket

import pytest

from tests.support.command import CBOW_DA, LOOPBACK, QUICK, SCRIPTS, TOY, TWO_STAGES, assert_same_weights, run_script

# SGD, because Adam magnifies the rounding of a gradient that is nearly zero. 65 posts leave a last
# batch of one, which one process has no share of.
EXACT = [
    "model_config.hfn={dropout: 0, precision: float32}",
    "optimizer={type: SGD, params: {lr: 0.02}}",
    "dataset_config.hfn_demo.train_posts=65",
]


def torchrun(program):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    addresses = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    return [SCRIPTS / "torchrun", "--nproc-per-node=2", *addresses, "--no-python", SCRIPTS / program]


def test_two_processes_under_torchrun_train_as_one_and_build_caches_once(run, tmp_path, cold_cache):
    two = run_script([*torchrun("mmf_run"), *TWO_STAGES, *EXACT], tmp_path, "two", cold_cache | LOOPBACK).succeeded()
    assert two.output.count("Stage 1 of 2: fine-tuning") == 1
    [images] = tmp_path.glob("cold/mmf_hfn/features/images-*/index")
    assert images.stat().st_size == 24 * 32  # a record for each of the 24 photos

    one = run([*TWO_STAGES, *EXACT], env=cold_cache).succeeded()
    assert_same_weights(two.checkpoint()["model"], one.checkpoint()["model"], tolerance=1e-5)
    assert two.results["test"]["count"] == 81
    assert two.results["test"] == pytest.approx(one.results["test"], abs=1e-4)


def test_two_processes_started_by_mmf_predict_81_rows_in_order(copy_of_finished, tmp_path):
    command = [SCRIPTS / "mmf_predict", *QUICK, "distributed.world_size=2"]
    rows = run_script(command, tmp_path, env=LOOPBACK).succeeded().predictions
    assert [row["id"] for row in rows] == [f"test-{number}" for number in range(81)]


def test_two_processes_stop_early_together(tmp_path):
    stop = ["evaluation.metrics=[constant]", "training.early_stop={enabled: true, patience: 2, criteria: constant}"]
    done = run_script(
        [SCRIPTS / "mmf_run", *TOY, *stop, "optimizer.params.lr=0", "distributed.world_size=2"], tmp_path, env=LOOPBACK
    )
    assert done.succeeded().results["training"]["updates"] == 8


def test_sparse_gradients_cross_processes(tmp_path):
    done = run_script([SCRIPTS / "mmf_run", *CBOW_DA, "distributed.world_size=2"], tmp_path, env=LOOPBACK).succeeded()
    assert done.results["test"]["count"] == 81
    assert done.checkpoint()["model"]["network.cbow.centres.weight"].abs().sum(dim=1).all()
