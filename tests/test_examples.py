import subprocess
import sys

import pytest

from tests.support.command import QUICK, ROOT
from tests.support.corpora import write_photo

USER_DIR = f"env.user_dir={ROOT / 'examples/my_parts'}"


@pytest.fixture
def folders(tmp_path):
    for split in ("train", "val", "test"):
        for seed, label in enumerate(("bad", "good")):
            (folder := tmp_path / "folders" / split / label).mkdir(parents=True)
            for post in range(4):
                (folder / f"{post}.txt").write_text(f"a {label} meal, number {post}")
                write_photo(folder / f"{post}-1.jpg", seed)
    return f"dataset_config.folders.data_dir={tmp_path / 'folders'}"


def test_the_model_loss_and_corpus_train_and_the_folder_loads(run, folders):
    outcome = run([USER_DIR, "model=vote", "dataset=folders", folders]).succeeded()
    assert outcome.results["test"]["accuracy"] == 1
    assert "confidence_penalty" in (outcome.folder / "train.log").read_text()
    script = "import mmf_hfn, my_parts, sys; print(mmf_hfn.load(sys.argv[1]).predict('good', images=sys.argv[2:]))"
    arguments = [outcome.folder / "model", outcome.folder.parent / "folders/test/good/0-1.jpg"]
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=ROOT / "examples", text=True)
    assert printed == "good\n"


def test_the_fusion_step_takes_the_place_of_hfns(run):
    weights = run([*QUICK, USER_DIR, "model_config.hfn.fusion=gated"]).succeeded().checkpoint()["model"]
    assert [name for name in weights if ".fusion." in name] == [
        f"network.head.fusion.gate.{n}" for n in ("weight", "bias")
    ]


def test_hfn_can_read_the_targets_mask_and_the_regions(run):
    sizes = "train_posts: 1200, val_posts: 100, test_posts: 200, photos_per_food: 50"
    settings = "model_config.hfn={fusion: target_looks, mark_target: true, image_grid: 2, standardize_images: true}"
    done = run(
        [*QUICK, USER_DIR, f"dataset_config.hfn_demo={{task: region, {sizes}}}", settings, "training.max_epochs=8"]
    )
    assert done.succeeded().results["test"]["accuracy"] > 0.7  # without the target, the best rule scores 0.59
