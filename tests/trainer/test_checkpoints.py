import os
import time

import pytest
import torch
from omegaconf import OmegaConf

from tests.support.command import QUICK, TEXT_ONLY, TOY, Started, assert_same_weights


def contents(folder):
    names = ("results.json", "config.yaml", "best.ckpt", "current.ckpt", "model/weights.safetensors")
    return {name: (folder / name).read_bytes() for name in names}


@pytest.mark.parametrize("how", [{"program": "mmf_predict"}, {}])
def test_untrained_weights_are_never_scored(run, how):
    run([*QUICK, "run_type=test"], **how).refused("no trained model")


@pytest.mark.parametrize("resume", ["true", "false"])
def test_testing_uses_the_best_checkpoint_and_leaves_the_run_as_it_was(run, copy_of_finished, resume):
    latest = copy_of_finished.checkpoint()
    latest["model"] = {name: weight + 1 for name, weight in latest["model"].items()}
    torch.save(latest, copy_of_finished.folder / "current.ckpt")
    before = contents(copy_of_finished.folder)
    done = run([*QUICK, "run_type=test", f"checkpoint.resume={resume}"]).succeeded()
    assert done.evaluation["test"] == copy_of_finished.results["test"]
    assert contents(done.folder) == before


def test_a_checkpoint_of_anything_else_is_refused(run, finished, tmp_path):
    named = ["run_type=test", f"checkpoint.resume_file={finished.folder / 'best.ckpt'}"]
    run([*TEXT_ONLY, *named]).refused("another model: hfn")
    run([*QUICK, *named, "model_config.hfn.heads=2"]).refused("another heads: 4, where this run has 2")
    torch.save({"linear.weight": torch.zeros(2, 4)}, tmp_path / "part.pth")
    run([*TOY, "run_type=test", "checkpoint.resume_file=part.pth"]).refused("lacks 1 weights, such as linear.bias")


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_a_bad_checkpoint_file_is_named_and_never_run(run, finished, tmp_path):
    torch.save({"model": Payload()}, tmp_path / "code.ckpt")
    (tmp_path / "cut.ckpt").write_bytes((finished.folder / "best.ckpt").read_bytes()[:9000])
    torch.save({"model": {}, "mmf_hfn": {"format_version": 99}}, tmp_path / "later.ckpt")
    for name, cause in {"code": "not loaded", "cut": "damaged", "later": "Upgrade", "absent": "must be a file"}.items():
        run([*TOY, "run_type=test", f"checkpoint.resume_file={name}.ckpt"]).refused(f"{name}.ckpt", cause)
    assert not (tmp_path / "ran").exists()


def test_a_warm_start_takes_the_weights_and_trains_in_full(run, finished):
    start = [*QUICK, f"checkpoint.resume_file={finished.folder / 'current.ckpt'}"]
    still = run([*start, "optimizer.params.lr=0"], folder="still").succeeded()
    assert_same_weights(still.checkpoint()["model"], finished.checkpoint()["model"])
    assert still.checkpoint()["optimizer"]["state"][0]["step"] == 10
    trained = run(start).succeeded()
    assert run([*start, "run_type=test"]).succeeded().evaluation["test"] == trained.results["test"]


def test_a_finished_run_is_never_overwritten(run, copy_of_finished):
    before = contents(copy_of_finished.folder)
    run(QUICK).refused("already holds a finished run")
    run([*QUICK, "checkpoint.resume=false"]).refused("already holds a finished run")
    resume = [*QUICK, "checkpoint.resume=true"]
    run([*resume, "optimizer.params.lr=1"]).refused("started with optimizer.params.lr=0.002, not 1")
    run([*resume, "dataset_config.hfn_demo.train_posts=71"]).refused("data has changed")
    run([*resume, "training.max_epochs=1"]).refused("has already made 10 updates")
    assert contents(copy_of_finished.folder) == before


def test_each_config_has_its_own_folders_and_testing_finds_the_newest(run, tmp_path):
    for options in (QUICK, TEXT_ONLY, [*QUICK, "training.seed=2"], [*QUICK, "run_type=test"]):
        run(options, folder=None).succeeded()
    assert sorted(path.name for path in (tmp_path / "save").iterdir()) == ["demo", "demo-2", "text_classifier_demo"]
    assert [path.parent.name for path in tmp_path.glob("save/*/evaluations")] == ["demo-2"]


def test_two_runs_cannot_use_one_folder(run, tmp_path):
    first = Started([*TOY, "training.max_updates=1000000"], tmp_path)
    while first.process.is_alive() and not (tmp_path / "run/config.yaml").exists():
        time.sleep(0.01)
    second = run([*TOY, "checkpoint.resume=true"])
    first.process.kill()
    first.wait()
    second.refused("Another run is using")


def test_only_the_best_and_the_latest_are_kept_unless_asked(run, finished):
    assert sorted(file.name for file in finished.folder.rglob("*.[cp][kt][ph]*")) == ["best.ckpt", "current.ckpt"]
    done = run([*TOY, "checkpoint.max_to_keep=2"]).succeeded()
    assert {file.name for file in (done.folder / "models").iterdir()} == {"model_8.ckpt", "model_12.ckpt"}


@pytest.mark.parametrize("first_part", ["training.max_epochs=3", "training={max_epochs: null, max_updates: 7}"])
def test_a_run_that_is_extended_equals_an_unbroken_one(run, first_part):
    options = [*QUICK, "training={lr_scheduler: true, lr_steps: [4, 18], lr_ratio: 0.5, max_epochs: 6}"]
    unbroken = run(options, folder="unbroken").succeeded()
    run([*options, first_part]).succeeded()
    resumed = run([*options, "checkpoint.resume=true"]).succeeded()
    assert resumed.results["training"]["resumed_at_update"] in (7, 15)
    assert resumed.checkpoint()["num_updates"] == 30
    assert_same_weights(resumed.checkpoint()["model"], unbroken.checkpoint()["model"])


def test_a_resumed_run_keeps_its_patience(run):
    options = [*TOY, "evaluation.metrics=[constant]", "training.max_updates=100", "optimizer.params.lr=0"]
    options.append("training.early_stop={enabled: true, patience: 14, criteria: constant}")
    run([*options, "training.max_updates=8"]).succeeded()
    training = run([*options, "checkpoint.resume=true"]).succeeded().results["training"]
    assert (training["best_update"], training["updates"]) == (4, 20)


def test_a_full_disk_gives_a_clear_error_and_spoils_nothing(run, copy_of_finished):
    before = contents(copy_of_finished.folder)
    longer = [*QUICK, "checkpoint.resume=true", "training.max_epochs=3"]
    run(longer, file_size_limit=1_000_000).refused("Could not write", ".ckpt", "File too large")
    assert contents(copy_of_finished.folder) == before
    assert not list(copy_of_finished.folder.glob(".*.draft"))
    assert run(longer).succeeded().checkpoint()["num_updates"] == 15


def test_a_full_disk_spoils_no_cache(run, cold_cache, finished):
    run(QUICK, env=cold_cache, file_size_limit=200_000).refused("Could not write", "features")
    assert_same_weights(run(QUICK, env=cold_cache).succeeded().checkpoint()["model"], finished.checkpoint()["model"])


def test_a_run_resumes_after_a_release_that_added_a_setting(run, copy_of_finished):
    record = OmegaConf.load(file := copy_of_finished.folder / "config.yaml")
    del record.model_config.hfn.image_dropout
    OmegaConf.save(record, file)
    longer = [*QUICK, "checkpoint.resume=true", "training.max_epochs=3"]
    run([*longer, "model_config.hfn.image_dropout=0.5"]).refused("image_dropout=0.0, not 0.5")
    assert run(longer).succeeded().results["training"]["resumed_at_update"] == 10
