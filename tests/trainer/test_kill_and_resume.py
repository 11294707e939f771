"""SIGKILL at seeded moments, in each phase of a run with a cold cache."""

import random
import signal
import time

import pytest
from safetensors.torch import load_file

from tests.support import command

RUN = [
    *command.TWO_STAGES,
    "dataset_config.hfn_demo={train_posts: 400, photos_per_food: 12}",
    "model_config.hfn.fine_tuning.epochs=3",
    "training={max_epochs: 4, checkpoint_interval: 7}",
]
# What shows that a phase has begun, and for how many seconds after it the kill may come.
PHASES = {
    "fine-tuning": ("cold/mmf_hfn/fine_tuned/*.unfinished/current.ckpt", 0.8),
    "encoding texts": ("cold/mmf_hfn/features/text-*/index", 0.02),
    "training": ("run/current.ckpt", 0.5),
    "encoding images": ("cold/mmf_hfn/features/images-*/index", 0.3),
    "saving a checkpoint": ("run/.*.ckpt.draft", 0.004),
    "saving stage one": ("cold/mmf_hfn/fine_tuned/*.unfinished/.*.ckpt.draft", 0.05),
    "saving the model": ("run/.model.draft", 0.02),
}
MOMENTS = 20


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return command.run(RUN, folder, env={"MMF_CACHE_DIR": str(folder / "cache")}).succeeded()


def assert_equals_unbroken(done, unbroken):
    command.assert_same_weights(done.succeeded().checkpoint()["model"], unbroken.checkpoint()["model"])
    for file in ("model/weights.safetensors", "model/text_encoder/model.safetensors"):
        command.assert_same_weights(load_file(done.folder / file), load_file(unbroken.folder / file))
    assert done.results["test"] == unbroken.results["test"]


@pytest.mark.parametrize("moment", range(MOMENTS))
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(moment, request, tmp_path):
    if moment >= 3 and not request.config.getoption("--all-kills"):
        pytest.skip("needs --all-kills")
    unbroken, cold_cache = request.getfixturevalue("unbroken"), request.getfixturevalue("cold_cache")
    sign, span = list(PHASES.values())[moment % len(PHASES)]

    started = command.Started(RUN, tmp_path, env=cold_cache)
    while started.process.is_alive() and not any(tmp_path.glob(sign)):
        time.sleep(0.001)
    time.sleep(random.Random(moment).uniform(0, span))
    started.process.kill()
    killed = started.wait()
    assert killed.status == -signal.SIGKILL, killed.output
    assert not (killed.folder / "results.json").exists()

    assert_equals_unbroken(command.run([*RUN, "checkpoint.resume=true"], tmp_path, env=cold_cache), unbroken)


def test_two_runs_fill_one_cache_at_the_same_time(tmp_path, cold_cache, unbroken):
    both = [command.Started(RUN, tmp_path, folder=name, env=cold_cache) for name in ("first", "second")]
    outcomes = [started.wait() for started in both]
    for done in outcomes:
        assert_equals_unbroken(done, unbroken)
    assert sum("Stage 1 of 2: fine-tuning" in done.output for done in outcomes) == 1
