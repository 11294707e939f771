"""MMF's own models on the plugin's datasets."""

from importlib.util import find_spec

import pytest
import torch
from transformers import AutoModel

from mmf_hfn.datasets.mmf_baselines import READS
from mmf_hfn.host.version import IS_MAIN
from tests.support import command, corpora
from tests.support.command import SMALL_DEMO, TINY_BERT


def options(model):
    return [f"config=projects/hfn/configs/{model}/demo.yaml", *SMALL_DEMO]


@pytest.mark.parametrize("model", [model for model, reads in READS.items() if "text" in reads])
def test_every_pretrained_weight_is_really_loaded_with_no_second_download(model, run, cache):
    weights = (
        run([*options(model), "optimizer.params.lr=0.0", "training.max_updates=1"]).succeeded().checkpoint()["model"]
    )
    for name, pretrained in AutoModel.from_pretrained(TINY_BERT).state_dict().items():
        assert any(key.endswith(name) and torch.equal(weight, pretrained) for key, weight in weights.items()), name
    assert not list(cache.parent.glob("distributed_*/*"))


@pytest.mark.parametrize("model", READS)
def test_scores_do_not_depend_on_batch_mates(model, run):
    run(options(model)).succeeded()
    rows = [
        run([*options(model), f"training.batch_size={size}"], program="mmf_predict").succeeded().predictions
        for size in (2, 81)
    ]
    assert len(rows[0]) == 81
    assert all(small == pytest.approx(large, abs=1e-4) for small, large in zip(*rows, strict=True))


def test_an_encoder_is_never_swapped_in_silence(run):
    run([*options("mmbt"), "model_config.mmbt.bert_model_name=bert-large-uncased"]).refused("post_inputs")
    run(options("mmbt"), folder="trained").succeeded()
    run([*options("mmbt"), "run_type=test", "post_inputs.max_images=1"], folder="trained").refused("max_images")


def test_a_plain_model_gets_images_only_if_it_uses_them(run, tmp_path):
    yelp = ["model=toy_words", "dataset=yelp", f"dataset_config.yelp.data_dir={tmp_path / 'yelp'}", command.USER_DIR]
    options = [*yelp, f"post_inputs.text_encoder={command.TINY_BERT}", "training={max_updates: 2, batch_size: 4}"]
    corpora.write_yelp(tmp_path / "yelp")
    done = run([*options, "post_inputs.image_encoder=./none"]).succeeded()
    assert done.results["masked_images"] == {}
    run([*options, "post_inputs.image_encoder=./none", "run_type=test"]).succeeded()
    options.append("model_config.toy_words.likes_images=true")
    run([*options, f"post_inputs.image_encoder={command.RESNET}"], folder="b").refused("image_encoder=null")
    identity = (
        run([*options, "post_inputs.image_encoder=null"], folder="c").succeeded().checkpoint()["mmf_hfn"]["identity"]
    )
    assert identity["max_images"] == 1


def test_weights_and_biases_logs_offline_on_main_and_is_refused_elsewhere(run, tmp_path):
    options = [*command.CBOW, "training.wandb.enabled=true"]
    if not IS_MAIN:
        run(options).refused("needs MMF's GitHub main")
    elif not find_spec("wandb"):
        run(options).refused("pip install wandb")
    else:
        offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "WANDB_DATA_DIR": str(tmp_path)}
        offline |= {f"WANDB_{name}": str(tmp_path) for name in ("DIR", "CACHE_DIR", "CONFIG_DIR")}
        run([*options, "training.wandb.log_checkpoint=true"], env=offline).succeeded()
        logged = next(tmp_path.rglob("offline-run-*/*.wandb")).read_bytes()
        assert b"val/hfn_demo/accuracy" in logged and b"current.pt" in logged
