"""What every model promises."""

import shutil

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf

import mmf_hfn
from mmf_hfn.corpora import Split
from mmf_hfn.corpora.demo import Demo
from mmf_hfn.inference.model_folder import load_model
from tests.support import command
from tests.support.corpora import write_vectors

MODELS = {
    "hfn in two stages": [*command.TWO_STAGES, "model_config.hfn.precision=float32"],
    "hfn joint": [*command.QUICK, "model_config.hfn={text_training: joint, pooling: avg, precision: float32}"],
    "hfn with two views in regions": [
        *command.QUICK,
        "model_config.hfn={image_views: [whole, centre], text_summary: mean, image_dropout: 0.3, precision: float32}",
        "model_config.hfn={classifier_start: prior, classifier_lr: 0.01, image_classifier_abstains: true}",
        "model_config.hfn={image_grid: 2, mark_target: true}",
        "training.group_by_length=true",
    ],
    "frozen_hfn": [*command.FROZEN, "model_config.frozen_hfn.precision=float32"],
    "cbow_lr": [
        *command.CBOW,
        "model_config.cbow_lr={word_pairs: true, pair_buckets: 999, character_ngrams: true, scoring: vote}",
    ],
    "cbow_da_lr": command.CBOW_DA,
    "text_classifier": [*command.TEXT_ONLY, "model_config.text_classifier.precision=float32"],
    "hfn concat": [*command.QUICK, "model_config.hfn={fusion: concat, precision: float32}"],
    "hfn on word vectors": [*command.TWO_STAGES, "model_config.hfn={text_encoder: {vectors}, precision: float32}"],
    "text_classifier on word vectors": [*command.TEXT_ONLY, "model_config.text_classifier.text_encoder={vectors}"],
    **{
        model: [
            f"config=projects/hfn/configs/{model}/demo.yaml",
            *command.SMALL_DEMO,
            f"model_config.{model}={{{more}}}",
        ]
        for model, more in {
            "tfn": "precision: float32, pooling: avg",
            "bigru": "precision: float32, text_training: joint",
            "han": "precision: float32",
            "vistanet": "precision: float32, text_encoder: {vectors}",
            "memnet": "precision: float32, text_encoder: {vectors}",
            "ram": "precision: float32",
            "estr": "precision: float32, text_training: joint",
            "mimn": "precision: float32",
            "esafn": "precision: float32, text_encoder: {vectors}",
            "tombert": "precision: float32, pooling: both",
        }.items()
    },
}


@pytest.fixture(scope="module", params=MODELS)
def options(request, tmp_path_factory):
    write_vectors(file := tmp_path_factory.mktemp("vectors") / "vectors.txt")
    return [option.replace("{vectors}", str(file)) for option in MODELS[request.param]]


@pytest.fixture(scope="module")
def trained(options, tmp_path_factory):
    yield command.run(options, folder := tmp_path_factory.mktemp("contract")).succeeded()
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def posts(trained):
    task = OmegaConf.load(trained.folder / "config.yaml").dataset_config.hfn_demo.task
    return list(Split(Demo(trained.folder.parent, 1, 1, 81, photos_per_food=2, task=task), "test"))


def test_the_moved_folder_and_mmf_predict_give_the_runs_scores(trained, options, posts, tmp_path):
    rows = command.run(options, trained.folder.parent, program="mmf_predict").succeeded().predictions
    model = mmf_hfn.load(shutil.copytree(trained.folder / "model", tmp_path / "moved"))
    assert [row["id"] for row in rows] == [post.id for post in posts]
    expected = [[row[f"p_{name}"] for name in model.classes] for row in rows]
    np.testing.assert_allclose(model.predict_proba(posts), expected, atol=1e-4)
    correct = [label == model.classes[post.label] for label, post in zip(model.predict(posts), posts, strict=True)]
    assert np.mean(correct) == trained.results["test"]["accuracy"]
    assert {file.suffix for file in (tmp_path / "moved").rglob("*.*")} <= {".json", ".safetensors"}


def test_a_post_scores_the_same_alone_and_in_a_batch(trained, posts):
    model = mmf_hfn.load(trained.folder / "model")
    alone = np.concatenate([model.predict_proba([post]) for post in posts[:6]])
    np.testing.assert_allclose(model.predict_proba(posts[:6]), alone, atol=1e-4)


def test_every_parameter_gets_a_gradient(trained, posts):
    blueprint, network = load_model(trained.folder / "model", torch.device("cpu"))
    batch = blueprint.encode(posts[:8])
    output = network(batch | {"targets": torch.tensor([post.label for post in posts[:8]])})
    sum([output["scores"][:, 0].sum(), *(cost for name, cost in output.items() if name.endswith("_cost"))]).backward()
    assert [name for name, weight in network.named_parameters() if weight.requires_grad and weight.grad is None] == []
    optimizer = trained.checkpoint()["optimizer"]
    assert len(optimizer["state"]) == sum(len(group["params"]) for group in optimizer["param_groups"])


def test_it_embeds_and_explains(trained, posts):
    model = mmf_hfn.load(trained.folder / "model")
    assert len(np.unique(model.embed(posts[:6]), axis=0)) > 1
    explanation = model.explain(posts[:6])
    assert [post["label"] for post in explanation.posts] == model.predict(posts[:6])
    assert explanation.html().count("<article>") == 6 + len(explanation.mistakes)
    assert all(any(effect for _, effect in post["words"]) for post in explanation.posts)
