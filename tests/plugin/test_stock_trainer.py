"""Our parts under MMF's own trainer, and other people's runs left as MMF documents them."""

import subprocess
import sys

import pytest
import torch
from mmf.common.registry import registry
from mmf.common.sample import SampleList

from mmf_hfn.host.version import IS_MAIN, STOCK_TRAINER
from tests.support.command import CBOW, CBOW_DA, PLAIN_TOY, QUICK, TOY, TWO_STAGES, assert_same_weights

STOCK = f"training.trainer={STOCK_TRAINER}"
LONGER = "dataset_config.hfn_demo={train_posts: 640, photos_per_food: 2}"
# MMF's own start-up, with none of `mmf_run`'s.
BY_HAND = """
import argparse, sys
from mmf.utils.configuration import Configuration
from mmf.utils.env import setup_imports
from mmf_cli.run import main
setup_imports()
configuration = Configuration(argparse.Namespace(opts=sys.argv[1:], config_override=None))
configuration.get_config().device_id = 0
main(configuration)
"""


def logged_accuracy(done, split):
    return float((done.folder / "train.log").read_text().rpartition(f"{split}/hfn_demo/accuracy: ")[2][:6])


def steps(checkpoint):
    return int(checkpoint["optimizer"]["state"][0]["step"])


@pytest.mark.parametrize(("model", "options"), {"hfn": QUICK, "cbow_lr": CBOW, "cbow_da_lr": CBOW_DA}.items())
def test_a_model_trains_resumes_and_is_scored_under_the_stock_trainer(run, model, options):
    options = [*options, LONGER, STOCK, "training.lr_scheduler=false"]
    first = run([*options, "training.max_epochs=1"]).succeeded()
    assert (first.folder / f"{model}_final.pth").exists()
    assert not (first.folder / "results.json").exists()
    resumed = run([*options, "training.max_epochs=3", "checkpoint.resume=true"]).succeeded()
    assert {file.name for file in (resumed.folder / "models").iterdir()} >= {"model_80.ckpt", "model_120.ckpt"}
    accuracy = logged_accuracy(resumed, "test")
    assert accuracy > 0.5

    named = f"checkpoint.resume_file={resumed.folder / 'best.ckpt'}"
    assert logged_accuracy(run([*options, "run_type=test", named], folder="test").succeeded(), "test") == accuracy
    opened = registry.get_model_class(model).from_pretrained(resumed.folder)
    assert_same_weights(opened.state_dict(), resumed.checkpoint("best")["model"])
    assert opened(SampleList({"text": ["awful plum"]}))["scores"].shape == (1, 3)


@pytest.mark.parametrize("options", [TWO_STAGES, CBOW_DA], ids=["hfn", "cbow_da_lr"])
def test_our_parts_need_nothing_from_mmf_run(tmp_path, options):
    model = "hfn" if options is TWO_STAGES else "cbow_da_lr"
    sizes = {"train_posts": 70, "val_posts": 24, "test_posts": 81, "photos_per_food": 2}
    words = [word for word in options if "{" not in word and "batch_size" not in word]
    words += [f"dataset_config.hfn_demo.{name}={size}" for name, size in sizes.items()]
    command = [sys.executable, "-c", BY_HAND, *words, f"model={model}", "dataset=hfn_demo", "env.save_dir=run"]
    subprocess.run(command, cwd=tmp_path, check=True)
    checkpoint = torch.load(tmp_path / "run/current.ckpt")
    assert (checkpoint["config"]["training"]["trainer"], checkpoint["num_updates"]) == (
        STOCK_TRAINER,
        4 if model == "hfn" else 10,
    )
    assert (tmp_path / f"run/{model}_final.pth").exists()


def test_a_run_that_names_none_of_our_parts_is_mmfs_own(run):
    options = [*PLAIN_TOY, "training.lr_scheduler=True"]
    first = run(options).succeeded()
    assert {"toy_linear_final.pth", "models"} <= {file.name for file in first.folder.iterdir()}
    assert len(list((first.folder / "models").iterdir())) == 3
    assert not {"mmf_hfn", "post_inputs"} & {*first.checkpoint(), *first.checkpoint()["config"]}

    start = f"checkpoint.resume_file={first.folder / 'current.ckpt'}"
    further = run([*options, start, "training.max_updates=16"], folder="further").succeeded().checkpoint()
    assert (further["num_updates"], steps(further)) == (16, 16)
    assert (
        run([*TOY, start, "training.max_updates=16"], folder="ours")
        .succeeded()
        .results["training"]["resumed_at_update"]
        == 0
    )


def test_such_a_run_can_use_several_datasets(run):
    done = run([*PLAIN_TOY, "dataset=toy,toy_too", "training.log_interval=1", "run_type=train"]).succeeded()
    log = (done.folder / "train.log").read_text()
    assert "toy_too/cross_entropy" in log
    assert sum("val/toy_too/cross_entropy" in line for line in log.splitlines()) >= 3


def test_mmfs_trainer_and_its_helpers_keep_their_own_methods():
    from mmf.utils.checkpoint import Checkpoint
    from mmf.utils.configuration import Configuration
    from mmf.utils.early_stopping import EarlyStopping

    trainer = registry.get_trainer_class(STOCK_TRAINER)
    assert issubclass(registry.get_trainer_class("safeguarded"), trainer)
    methods = [
        item for part in (*trainer.__mro__, Checkpoint, EarlyStopping, Configuration) for item in vars(part).items()
    ]
    ours = {
        name
        for name, method in methods
        if hasattr(method, "__code__") and "mmf_hfn/host/patching" in method.__code__.co_filename
    }
    assert ours == {"_build_user_config"} | (set() if IS_MAIN else {"_update_specific", "_calculate_time_left"})


def test_where_a_colon_is_forbidden_no_file_has_one(copy_of_finished, tmp_path):
    program = "import sys, mmf_cli.predict as cli, mmf_hfn.host.fixes as fixes; fixes.keep_colons_out_of_file_names()"
    before = set(copy_of_finished.folder.rglob("*"))
    subprocess.run(
        [sys.executable, "-c", f"{program}; cli.predict()", *QUICK, "env.save_dir=run"], cwd=tmp_path, check=True
    )
    names = [file.name for file in set(copy_of_finished.folder.rglob("*")) - before]
    assert {name.rpartition(".")[2] for name in names} >= {"log", "json"}
    assert [name for name in names if ":" in name] == []
