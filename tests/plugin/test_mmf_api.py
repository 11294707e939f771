"""Building, loading and feeding our models as MMF's own documentation shows."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from mmf.common.registry import registry
from mmf.common.sample import Sample, SampleList
from mmf.utils.build import build_dataset, build_model, build_processors
from mmf.utils.configuration import load_yaml
from omegaconf import OmegaConf
from PIL import Image

import mmf_hfn
from mmf_hfn.errors import UserError
from tests.support.command import QUICK, RESNET, ROOT, SMALL_DEMO, TINY_BERT, USER_DIR, assert_same_weights
from tests.support.corpora import write_photo

SMALL = {"text_encoder": TINY_BERT, "image_encoder": RESNET}
MEMES = ["model=hfn", "dataset=memes", USER_DIR, f"model_config.hfn={json.dumps(SMALL | {'dropout': 0})}"]
MEMES += [
    "optimizer.params={lr: 3e-3, weight_decay: 0}",
    "training={batch_size: 8, max_epochs: 40, evaluation_interval: 20}",
]


@pytest.fixture(autouse=True)
def no_run():
    registry.unregister("config")


@pytest.mark.parametrize("name", ["hfn", "text_classifier", "vistanet", "cbow_lr", "cbow_da_lr"])
def test_a_model_is_built_from_its_yaml_and_learns(name):
    config = load_yaml(registry.get_model_class(name).config_path()).model_config[name]
    config.update({} if name.startswith("cbow") else {key: value for key, value in SMALL.items() if key in config})
    config.model = name
    with pytest.raises(UserError, match="num_labels"):
        build_model(config)
    config.num_labels = 4
    model = build_model(config).eval()
    photos = [[Image.new("RGB", (8, 8), "red")], []]
    batch = SampleList({"targets": torch.tensor([3, 0]), "text": ["lovely warm soup", "awful soup"], "images": photos})
    batch.update(dataset_type="train", dataset_name="mine")
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(30):
        optimizer.zero_grad()
        sum(model(batch)["losses"].values()).backward()
        optimizer.step()
    assert model(batch)["scores"].shape == (2, 4)
    assert model(batch)["scores"].argmax(dim=1).tolist() == [3, 0]


@pytest.mark.parametrize("part", [".", "model", "best.ckpt"])
def test_from_pretrained_gives_what_predict_gives_from_raw_posts_and_from_our_processors(finished, tmp_path, part):
    model = registry.get_model_class("hfn").from_pretrained(str(finished.folder / part))
    photo = Image.open(write_photo(tmp_path / "photo.png", 0))
    expected = mmf_hfn.load(finished.folder / "model").predict_proba("awful plum", photo)
    settings = {
        "text": {"type": "hfn_tokenizer", "params": {"text_encoder": TINY_BERT, "max_length": 32}},
        "photo": {"type": "hfn_photo", "params": {"image_encoder": RESNET}},
    }
    processors = build_processors(OmegaConf.create(settings))
    processed = Sample(processors["text"]({"text": "awful plum"}) | {"image": processors["photo"](photo)})
    assert (model.training, model.classes) == (False, ["negative", "neutral", "positive"])
    for sample in (Sample({"text": "awful plum", "images": [photo]}), processed):
        np.testing.assert_allclose(model(SampleList([sample]))["scores"].exp().detach()[0], expected, atol=0.01)


def test_another_model_or_another_tokenizer_is_refused(finished):
    with pytest.raises(UserError, match="holds the model hfn, not cbow_lr"):
        registry.get_model_class("cbow_lr").from_pretrained(finished.folder)
    fields = {"input_ids": torch.tensor([[101, 7, 102]]), "input_mask": torch.ones(1, 3, dtype=torch.long)}
    with pytest.raises(UserError, match="tokenizer is not the text_encoder's"):
        registry.get_model_class("hfn").from_pretrained(finished.folder)(
            SampleList(fields | {"text": [["[CLS]", "soup", "[SEP]"]]})
        )


def test_outside_a_run_a_dataset_gives_the_posts_themselves(tmp_path):
    sizes = {"data_dir": str(tmp_path), "train_posts": 5, "val_posts": 3, "test_posts": 3, "photos_per_food": 1}
    dataset = build_dataset("hfn_demo", OmegaConf.create(sizes), "val")
    assert (len(dataset), type(dataset[0].text), dataset[0].images[0].is_file()) == (3, str, True)
    assert pickle.loads(pickle.dumps(dataset))[2].text == dataset[2].text


@pytest.mark.parametrize("text_training", ["two_stage", "joint"])
def test_hfn_learns_a_dataset_written_by_mmfs_tutorial(run, text_training):
    done = run([*MEMES, f"model_config.hfn.text_training={text_training}"]).succeeded()
    assert done.results["test"]["accuracy"] == 1
    model, photos = (
        mmf_hfn.load(done.folder / "model"),
        [Image.new("RGB", (48, 32), name) for name in ("navy", "yellow")],
    )
    assert [model.predict("lovely warm soup", photo) for photo in photos] == ["0", "1"]


def test_train_returns_a_model_made_of_the_users_parts_and_explains_those_it_cannot_see(tmp_path, monkeypatch):
    from mmf_hfn.nn.ablations import FUSIONS

    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"text": [f"soup {n}" for n in range(20)], "label": [0, 1] * 10})
    settings = {"text": "text", "label": "label", "text_encoder": TINY_BERT, "epochs": 1}
    own = [f"env.user_dir={ROOT / 'examples/my_parts'}", "model_config.hfn.fusion=gated"]
    assert mmf_hfn.train(frame, **settings, overrides=own).predict("soup") in (0, 1)
    monkeypatch.setitem(FUSIONS, "notebook", FUSIONS["add"])
    with pytest.raises(UserError, match="'notebook' is defined only in this process.*env.user_dir"):
        mmf_hfn.train(frame, **settings, overrides=["model_config.hfn.fusion=notebook"])


@pytest.mark.parametrize(
    "options",
    [
        ["config=projects/hfn/configs/concat_bert/demo.yaml", *SMALL_DEMO],
        [*QUICK, "model_config.hfn.store_text_states=false"],
    ],
    ids=["plain inputs", "unstored states"],
)
def test_spawned_workers_change_nothing(run, options):
    options = [*options, "training.max_epochs=1", "run_type=train_val"]
    spawned = run([*options, "training.num_workers=1"], folder="spawned", env={"WORKERS_START": "spawn"})
    assert_same_weights(spawned.succeeded().checkpoint()["model"], run(options).succeeded().checkpoint()["model"])
