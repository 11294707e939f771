"""Exported folders."""

import json
import subprocess
import sys

import numpy as np
import pytest

import mmf_hfn
from mmf_hfn.corpora import Post, Split
from mmf_hfn.corpora.demo import Demo
from mmf_hfn.errors import UserError
from tests.support import command

RUNS = {
    "frozen_hfn": (command.FROZEN, [], 0.1),
    "hfn": (command.QUICK, ["--precision=float32"], 1e-3),
    "cbow_da_lr": (
        [*command.CBOW_DA, "model_config.cbow_da_lr={word_pairs: true, pair_buckets: 99, character_ngrams: true}"],
        [],
        1e-4,
    ),
}
WITHOUT_TORCH = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "timm", "mmf", "omegaconf", "scipy", "pyarrow", "onnx"]))
from mmf_hfn.cli.main import main
main()
"""


@pytest.fixture(scope="module", params=RUNS)
def exported(request, tmp_path_factory):
    (options, precision, tolerance), folder = RUNS[request.param], tmp_path_factory.mktemp("export")
    command.run(options, folder).succeeded()
    command.run(
        ["export", "run/model", "--format=onnx", *precision], folder, folder=None, program="mmf_hfn"
    ).succeeded()
    return folder, tolerance


def test_it_predicts_and_reports_as_its_original_does(exported, tmp_path):
    folder, tolerance = exported
    posts = list(Split(Demo(tmp_path, 1, 1, 20, photos_per_food=2), "test"))
    posts += [
        Post("", ""),
        Post("", "", posts[0].images),
        Post("", "汤 " * 900),
        Post("", "?", (tmp_path / "gone.png",)),
    ]
    original, copy = mmf_hfn.load(folder / "run/model", precision="float32"), mmf_hfn.load(folder / "exported")
    expected = original.predict_proba(posts)
    np.testing.assert_allclose(copy.predict_proba(posts), expected, atol=tolerance)
    assert +copy.summary.counts == +original.summary.counts
    for place in (0, 21):
        np.testing.assert_allclose(copy.predict_proba(posts[place]), expected[place], atol=tolerance)
    with pytest.raises(UserError, match="only predicts"):
        copy.explain("Awful plum")


def test_it_is_standard_onnx_and_runs_with_no_torch(exported, tmp_path):
    import onnx

    folder = exported[0] / "exported"
    onnx.checker.check_model(folder / "model.onnx")
    assert {node.domain for node in onnx.load(folder / "model.onnx").graph.node} == {""}
    assert str(command.ROOT).encode() not in (folder / "model.onnx").read_bytes()
    (tmp_path / "t.csv").write_text("text,images\nAwful plum,\n")
    subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, "predict", folder, "t.csv", "--out=p.jsonl"], cwd=tmp_path, check=True
    )
    assert json.loads((tmp_path / "p.jsonl").read_text())["label"] == mmf_hfn.load(folder).predict("Awful plum")


def test_no_other_folder_is_replaced(exported):
    arguments = ["export", "run/model", "--format=onnx", "--out=run/model"]
    command.run(arguments, exported[0], folder=None, program="mmf_hfn").refused("holds something else")
