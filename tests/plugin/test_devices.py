"""Each family of models on pretend devices, which refuse what real ones would."""

import os
import subprocess
import sys

import numpy as np
import pytest

import mmf_hfn
from mmf_hfn.host.version import STOCK_TRAINER
from tests.support import command
from tests.support.command import SMALL_DEMO, on_pretend

FAMILIES = {
    "hfn": command.TWO_STAGES,
    "cbow": [*command.CBOW_DA, "model_config.cbow_da_lr={word_pairs: true, pair_buckets: 99}"],
    "paper's baselines": ["config=projects/hfn/configs/vistanet/demo.yaml", *SMALL_DEMO],
    "mmf's baselines": ["config=projects/hfn/configs/visual_bert/demo.yaml", *SMALL_DEMO],
}
GLOO = "distributed.backend=gloo"
PREDICT = """
import json, sys, mmf_hfn
model = mmf_hfn.load(sys.argv[1], device=sys.argv[2], precision="float32")
model.explain("awful plum", sys.argv[3]).html()
model.embed("awful plum")
print(*model.predict_proba("awful plum. fine lemon", sys.argv[3]))
"""


@pytest.fixture(autouse=True)
def downloaded(text_encoder, image_encoder):
    """The runs are offline."""


def assert_predicts_as_on_the_cpu(folder, device, cache):
    photo = next(cache.parent.rglob("hfn_demo/**/*.png"))
    program = [sys.executable, "-c", PREDICT, folder, device, photo]
    printed = subprocess.check_output(program, env=os.environ | on_pretend(device), text=True)
    expected = mmf_hfn.load(folder, precision="float32").predict_proba("awful plum. fine lemon", photo)
    np.testing.assert_allclose([*map(float, printed.split())], expected, atol=1e-4)


@pytest.mark.parametrize("gpus", [1, 2])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_trains_resumes_scores_and_predicts_on_gpus(run, family, gpus, cache):
    options, env = [*FAMILIES[family], GLOO, "training.lr_scheduler=false"], on_pretend("cuda", gpus)
    run([*options, "training.max_epochs=1"], env=env).succeeded()
    done = run([*options, "checkpoint.resume=true"], env=env).succeeded()
    config = done.checkpoint()["config"]
    assert (config["training"]["device"], config["distributed"]["world_size"]) == ("cuda", gpus)
    assert (done.results["training"]["resumed_at_update"], done.results["test"]["count"]) == (5, 81)
    rows = run(options, program="mmf_predict", env=env).succeeded().predictions
    assert [row["id"] for row in rows] == [f"test-{number}" for number in range(81)]
    if gpus == 1 and (done.folder / "model").exists():
        assert_predicts_as_on_the_cpu(done.folder / "model", "cuda", cache)


def test_frozen_hfn_fits_and_predicts_on_a_gpu(run, cache):
    done = run(command.FROZEN, env=on_pretend("cuda", 2)).succeeded()
    assert done.checkpoint()["config"]["training"]["device"] == "cuda"
    assert_predicts_as_on_the_cpu(done.folder / "model", "cuda", cache)


def test_stage_one_uses_every_gpu(run, cold_cache, tmp_path):
    run([*command.TWO_STAGES, GLOO], env=cold_cache | on_pretend("cuda", 2)).succeeded()
    [config] = tmp_path.glob("cold/mmf_hfn/fine_tuned/*/stage_one.yaml")
    assert "world_size: 2" in config.read_text()


def test_the_stock_trainer_validates_our_model_on_two_gpus(run):
    done = run([*command.QUICK, GLOO, f"training.trainer={STOCK_TRAINER}"], env=on_pretend("cuda", 2)).succeeded()
    assert "val/hfn_demo/weighted_f1" in (done.folder / "train.log").read_text()


def test_cbow_predicts_on_a_device_with_no_float64(run, cache):
    assert_predicts_as_on_the_cpu(run(command.CBOW_DA).succeeded().folder / "model", "mps", cache)


@pytest.mark.parametrize("misuse", ["x + torch.ones(2)", "x.numpy()", "torch.stack([x, x.cpu()])", "x.double()"])
def test_the_pretend_device_refuses_what_a_real_one_would(misuse):
    import torch

    from tests.support.pretend.pretend_device import PretendDevice

    with PretendDevice("mps"):
        x = torch.ones(2).to("mps")
        assert ((x + x).device.type, x.cpu().numpy().tolist()) == ("mps", [1, 1])
        with pytest.raises((RuntimeError, TypeError), match="(?i)mps"):
            eval(misuse)
