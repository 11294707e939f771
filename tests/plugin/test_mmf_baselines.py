"""MMF's own models on the plugin's datasets."""

import pytest
import torch
from transformers import AutoModel

from mmf_hfn.datasets.mmf_baselines import READS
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
