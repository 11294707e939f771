import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmf_hfn.host.version import IS_MAIN
from mmf_hfn.trainer.batches import TrainingBatches
from tests.support.command import PLAIN_TOY, QUICK, SCRIPTS, TOY, assert_same_weights, run_script

only_on_main = pytest.mark.skipif(not IS_MAIN, reason="needs MMF's GitHub main")


def steps(done):
    """As the optimizer counted them."""
    return int(done.succeeded().checkpoint()["optimizer"]["state"][0]["step"])


def test_the_safeguards_add_only_their_order_and_their_seeds_to_mmfs_training(run):
    """MMF's own trainer, handed the same batches and dropout masks, reaches the same weights. Else it does not."""
    options = ["training.lr_scheduler=True", "training.lr_steps=[5]", "training.checkpoint_interval=12"]
    ours = run([*TOY, *options]).succeeded().checkpoint()["model"]
    same = []
    for order, seeds in ((True, True), (True, False), (False, True)):
        replay = [f"dataset_config.toy.replay_order={order}", f"model_config.toy_linear.replay_seeds={seeds}"]
        stock = run([*PLAIN_TOY, *options, *replay], folder=f"{order}{seeds}").succeeded()
        theirs = torch.load(stock.folder / "models/model_12.ckpt")["model"]
        same.append(all(torch.equal(ours[name], theirs[name]) for name in ours))
    assert same == [True, False, False]


@pytest.mark.parametrize(
    ("options", "updates"),
    [
        (["training.max_epochs=3", "training.log_interval=1"], 15),
        (["training.max_epochs=null", "training.max_updates=7"], 7),
        (["training.max_epochs=1", "training.max_updates=7"], 5),
        (["training.batch_size=500"], 2),
        (["training.batch_size=23", "dataset_config.hfn_demo.test_posts=24"], 8),
    ],
    ids=["epochs", "updates", "both", "corpus smaller than a batch", "last batches of one"],
)
def test_the_length_of_a_run_is_exact(run, options, updates):
    done = run([*QUICK, *options])
    assert steps(done) == done.results["training"]["updates"] == updates


def test_max_updates_on_the_command_line_outranks_the_configs_epochs(run):
    options = [option for option in QUICK if "max_epochs" not in option]
    assert steps(run([*options, "training.max_updates=63"])) == 63


def test_every_seed_seeds(run, tmp_path):
    first, other = (run([*QUICK, f"training.seed={seed}"], folder=str(seed)) for seed in (0, 1))
    again = run_script([SCRIPTS / "mmf_run", *QUICK, "training.seed=0"], tmp_path)  # forks share a random state
    assert_same_weights(first.succeeded().checkpoint()["model"], again.checkpoint()["model"])
    assert first.results["test"]["total_loss"] != other.results["test"]["total_loss"]


def test_a_random_seed_is_recorded_so_that_the_run_repeats(run):
    first = run([*QUICK, "training.seed=-1"]).succeeded()
    again = run([f"config={first.folder / 'config.yaml'}"], folder="again").succeeded()
    assert again.results["seed"] == first.results["seed"] >= 0
    assert again.results["test"] == first.results["test"]


def test_workers_change_nothing(run, finished):
    done = run([*QUICK, "training.num_workers=2"]).succeeded()
    assert_same_weights(done.checkpoint()["model"], finished.checkpoint()["model"])


@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_a_nan_loss_stops_the_run(run, split):
    done = run([*TOY, f"model_config.toy_linear.nan_in={split}"]).refused("is NaN at update")
    assert not (done.folder / "results.json").exists()


@pytest.mark.parametrize(("criteria", "best"), [("accuracy", max), ("total_loss", min), ("val/hfn_demo/macro_f1", max)])
def test_the_best_checkpoint_is_the_best_and_is_the_one_scored(run, criteria, best):
    done = run([*QUICK, f"training.early_stop.criteria={criteria}", "training.evaluation_interval=1"]).succeeded()
    name = criteria.rpartition("/")[2]
    seen = [float(score) for score in re.findall(rf"val {name} (\d\.\d+)", done.output)]
    assert len(seen) == 10
    assert min(seen) < max(seen)
    assert done.results["val"][name] == pytest.approx(best(seen), abs=1e-4)


def test_the_last_updates_can_be_the_best(run):
    assert run([*TOY, "training.max_updates=6"]).succeeded().checkpoint("best")["num_updates"] == 6


def test_training_pays_for_no_debugging_and_no_long_collections(run):
    assert run([*TOY, "evaluation.metrics=[probe_error]"]).succeeded().results["val"]["probe_error"] == 0


@only_on_main
@pytest.mark.parametrize(("posts", "frequency"), [(64, 2), (56, 4)])
def test_accumulated_batches_make_the_same_update_as_one(run, posts, frequency):
    exact = [*QUICK, "model_config.hfn={dropout: 0, precision: float32}", "optimizer.type=SGD"]
    exact += [f"dataset_config.hfn_demo.train_posts={posts}", "optimizer.params.lr=0.01"]
    parts = run([*exact, f"training.batch_size={16 // frequency}", f"training.update_frequency={frequency}"])
    assert parts.succeeded().results["training"]["updates"] == 8
    whole = run(exact, folder="whole").succeeded()
    assert_same_weights(parts.checkpoint()["model"], whole.checkpoint()["model"], tolerance=1e-5)


@only_on_main
@pytest.mark.parametrize("text_training", ["frozen", "joint"])
def test_fp16_scales_the_loss_and_trains(run, text_training):
    options = [*QUICK, f"model_config.hfn.text_training={text_training}", "training.max_epochs=4"]
    half, usual = run([*options, "training.fp16=true"]), run(options, folder="usual")
    assert 12 < steps(half) <= steps(usual)  # the scaler skips the steps that overflow
    assert half.checkpoint()["fp16_scaler"]["scale"] > 1
    assert half.results["val"]["total_loss"] < 6


@given(
    posts=st.integers(1, 60),
    per_process=st.integers(1, 8),
    processes=st.integers(1, 3),
    grouped=st.booleans(),
    done=st.integers(0, 40),
)
def test_processes_share_each_batch_and_an_epoch_resumes_anywhere(posts, per_process, processes, grouped, done):
    def batches(rank, count, start):
        lengths = [post * 7 % 11 for post in range(posts)] if grouped else None
        sampler = TrainingBatches(posts, per_process * processes, 5, rank, count, lengths)
        sampler.done = start
        return sampler

    skipped = done % batches(0, 1, 0).per_epoch
    epoch = list(batches(0, 1, done - skipped))
    assert sorted(post for batch in epoch for post in batch) == list(range(posts))
    samplers = [batches(rank, processes, done) for rank in range(processes)]
    assert len(samplers[0]) == len(epoch) - skipped
    for number, (whole, *shares) in enumerate(zip(epoch[skipped:], *samplers, strict=True), done):
        means = [s.weight(number) * sum(share) / len(share) for s, share in zip(samplers, shares, strict=True)]
        assert sum(means) / processes == pytest.approx(sum(whole) / len(whole))


def test_grouping_fills_a_batch_with_like_lengths():
    lengths = [post % 4 for post in range(64)]
    assert all(len({lengths[post] for post in batch}) == 1 for batch in TrainingBatches(64, 8, 0, 0, 1, lengths))


def test_a_time_limit_ends_training_and_the_run_finishes(run):
    training = run([*TOY, "training={max_updates: 3000, evaluation_interval: 3000, time_limit: 0.001}"])
    assert training.succeeded().results["training"]["updates"] == training.checkpoint("best")["num_updates"] < 3000
