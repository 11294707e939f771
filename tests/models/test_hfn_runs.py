import shutil

import pytest
from safetensors.torch import load_file

from benchmarks.yelp_stand_in import arrange
from tests.support.command import QUICK, RESNET, SCRIPTS, SHARED_DATA, TINY_BERT, TWO_STAGES, run_script
from tests.support.corpora import agreeing, write_mvsa, write_yelp

SMALL_TEXT = f"model_config.hfn={{text_encoder: {TINY_BERT}, heads: 2, fine_tuning: {{epochs: 1}}}}"
SMALL_MVSA = ["config=projects/hfn/configs/mvsa.yaml", SMALL_TEXT, f"model_config.hfn.image_encoder={RESNET}"]


def stamps(cache):
    return {
        file: file.stat().st_mtime_ns for file in cache.rglob("[!.]*") if file.is_file() and file.parent.name != ".jobs"
    }


def test_the_demo_fuses_what_neither_side_knows(tmp_path):
    test = (
        run_script([SCRIPTS / "mmf_run", "config=projects/hfn/configs/demo.yaml"], tmp_path).succeeded().results["test"]
    )
    assert test["accuracy"] > 0.85
    assert test["text_accuracy"] < 0.72
    assert test["image_accuracy"] < 0.42


def test_yelp_runs_with_table_2_and_reports_each_city(run, tmp_path):
    data = f"dataset_config.yelp.data_dir={write_yelp(tmp_path / 'yelp')}"
    done = run(["config=projects/hfn/configs/yelp.yaml", data, SMALL_TEXT]).succeeded()
    test, config = done.results["test"], done.checkpoint()["config"]
    assert {city: scores["count"] for city, scores in test["groups"].items()} == {"Boston": 4, "New York": 9}
    assert test["accuracy"] == pytest.approx(sum(s["accuracy"] * s["count"] for s in test["groups"].values()) / 13)
    assert "accuracy, New York" in done.output

    hfn = config["model_config"]["hfn"]
    assert config["optimizer"]["params"] == {"lr": 2e-5, "weight_decay": 10, "fused": True}
    assert (config["training"]["batch_size"], hfn["dropout"], hfn["max_length"]) == (128, 0.6, 256)
    assert hfn["losses"][1] == {"type": "hfn_similarity", "params": {"weight": 0.1}}


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the real reviews")
def test_real_yelp_reviews_run_with_stand_in_features(run, tmp_path):
    root = tmp_path / "yelp"
    arrange(SHARED_DATA / "yelp", root, held_out=64)
    options = [f"dataset_config.yelp.data_dir={root}", "model_config.hfn.text_training=frozen", "training.max_epochs=1"]
    results = run(["config=projects/hfn/configs/yelp.yaml", SMALL_TEXT, *options]).succeeded().results
    assert (results["test"]["count"], results["masked_images"]) == (64, {})


def test_a_second_run_repeats_no_work_and_testing_needs_no_cache(run, tmp_path, cold_cache, text_encoder):
    first = run(TWO_STAGES, env=cold_cache).succeeded()
    tuned = load_file(first.folder / "model/text_encoder/model.safetensors")
    pretrained = load_file(text_encoder.folder / "model.safetensors")
    assert all((tuned[name] != pretrained[name]).any() for name in tuned if name.endswith("dense.weight"))

    before = stamps(tmp_path / "cold")
    run([*TWO_STAGES, "training.seed=2", "model_config.hfn.alpha=0.5"], folder="second", env=cold_cache).succeeded()
    assert stamps(tmp_path / "cold") == before

    shutil.rmtree(tmp_path / "cold/mmf_hfn/fine_tuned")
    assert run([*TWO_STAGES, "run_type=test"], env=cold_cache).succeeded().evaluation["test"] == first.results["test"]
    assert not (tmp_path / "cold/mmf_hfn/fine_tuned").exists()


def test_other_fine_tuning_settings_give_another_encoder(run):
    runs = [run([*TWO_STAGES, f"model_config.hfn.fine_tuning.seed={seed}"], folder=str(seed)) for seed in (1, 2)]
    assert len({done.succeeded().checkpoint()["mmf_hfn"]["identity"]["text_encoder"] for done in runs}) == 2


def test_joint_training_keeps_the_encoders_own_rate_and_decay(run):
    done = run([*QUICK, "model_config.hfn.text_training=joint", "optimizer.params.weight_decay=10"]).succeeded()
    groups = done.checkpoint()["optimizer"]["param_groups"]
    assert [(group["lr"], group["weight_decay"]) for group in groups] == [(2e-3, 10), (1e-4, 0.01)]


def test_unstored_states_train_the_same_model(run):
    options = [*QUICK, "model_config.hfn.precision=float32"]
    losses = [
        run([*options, f"model_config.hfn.store_text_states={stored}"], folder=stored).succeeded().results["test"]
        for stored in ("true", "false")
    ]
    assert losses[0]["total_loss"] == pytest.approx(losses[1]["total_loss"], abs=1e-3)


def test_a_small_mvsa_with_a_broken_photo_keeps_every_row(run, tmp_path):
    root = write_mvsa(tmp_path / "mvsa", agreeing(30))
    (root / "data/5.jpg").write_text("404")
    done = run(
        [*SMALL_MVSA, f"dataset_config.mvsa.data_dir={root}", "model_config.hfn.text_training=frozen"]
    ).succeeded()
    assert list(done.results["masked_images"]) == [str(root / "data/5.jpg")]
    assert (done.results["val"]["count"], done.results["test"]["count"]) == (3, 3)


def test_missing_photos_stop_the_run_before_fine_tuning(run, tmp_path):
    root = write_mvsa(tmp_path / "mvsa", agreeing(10))
    for photo in root.glob("data/*.jpg"):
        photo.unlink()
    done = run([*SMALL_MVSA, f"dataset_config.mvsa.data_dir={root}"]).refused("most of them")
    assert "fine-tuning" not in done.output


@pytest.mark.parametrize(
    "config", ["yelp", "mvsa", "twitter17", "mosei", "cbow_lr/semeval2013", "cbow_lr/sentiment140", "mmbt/mosi"]
)
def test_each_dataset_says_where_its_data_goes(run, config):
    run([f"config=projects/hfn/configs/{config}.yaml"]).refused("is missing", "data_dir must name a folder", "publish")
