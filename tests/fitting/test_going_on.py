"""The rows to check, `--from` and `--teacher`."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import mmf_hfn
from tests.support import command

WORDS = {"poor": "awful", "fair": "okay", "good": "lovely"}
SLANG = {"poor": "zorbly", "good": "quenth"}
MODELS = {
    "frozen_hfn": [command.SMALL_VOTERS],
    "cbow_lr": ["--model=cbow_lr"],
    "hfn": ["--text-encoder", command.TINY_BERT, "--epochs=6", "model_config.hfn.fine_tuning.lr=1e-3"],
}


def table(words, count, seed):
    generator, labels = np.random.default_rng(seed), list(words) * (count // len(words))
    texts = [f"Table {generator.integers(999)} found dish {generator.integers(999)} {words[label]}" for label in labels]
    return pd.DataFrame({"review": texts, "verdict": labels})


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: command.run(words, tmp_path, folder=None, program="mmf_hfn")


def first_run(cli, rows, options):
    rows.to_csv("t.csv", index=False)
    cli(
        "train", "t.csv", "--text=review", "--label=verdict", "--classes=poor,fair,good", "--out=first", *options
    ).succeeded()


def test_flipped_labels_are_the_first_to_check(cli):
    rows, flipped = table(WORDS, 150, 0), [0, 30, 60, 90]
    rows.loc[flipped, "verdict"] = "good"
    first_run(cli, rows, MODELS["frozen_hfn"])
    first = pd.read_csv("first/to_check.csv")[:4].sort_values("id")
    assert first.to_numpy()[:, :4].tolist() == [[n + 1, rows.review[n], "good", "poor"] for n in flipped]
    held_out = pd.read_csv("first/held_out.csv")
    assert (held_out.id.tolist(), held_out.label.tolist()) == (list(range(1, 151)), rows.verdict.tolist())
    assert held_out.p_poor[flipped].tolist() == first.confidence.tolist()


@pytest.mark.parametrize("model", MODELS)
def test_learning_goes_on_and_keeps_the_class_that_the_new_rows_lack(cli, tmp_path, model):
    first_run(cli, old := table(WORDS, 300, 0), MODELS[model])
    shutil.move("first/model", "moved")
    cli("train", "t.csv", "--from=moved", "--model=cbow_da_lr").refused("keeps the model")
    pd.concat([table(SLANG, 300, 1), old[:60].query("verdict != 'fair'")]).to_csv("new.csv", index=False)
    output = cli("train", "new.csv", "--from=moved", *MODELS[model][2:] * (model == "hfn")).succeeded().output
    assert re.search(r"already learnt from, skipped: [2-4]\d", output)
    assert "The model that it started from scores" in output

    new, scores = mmf_hfn.load("run/model"), json.loads((tmp_path / "run/results.json").read_text())["val"]
    rows = pd.read_csv("new.csv").iloc[pd.read_csv("run/held_out.csv").query("split == 'val'").id - 1]
    assert scores["earlier_accuracy"] == pytest.approx(mmf_hfn.load("moved").evaluate(rows)["accuracy"], abs=0.035)
    assert scores["accuracy"] >= max(0.9, scores["earlier_accuracy"])
    assert (new.classes, new.scale) == (list(WORDS), [1, 2, 3])
    assert new.evaluate(table(WORDS, 90, 2))["accuracy"] > 0.85
    if model == "frozen_hfn":
        cli("train", "t.csv", "--from=run/model").refused("already learnt from")


def test_a_student_learns_from_its_teachers_labels(cli):
    first_run(cli, table(WORDS, 90, 0), MODELS["frozen_hfn"])
    table(WORDS, 900, 1)[["review"]].to_csv("big.csv", index=False)
    output = cli("train", "big.csv", "--teacher=first/model", "--model=cbow_lr").succeeded().output
    assert "labelled 900 of the 900 rows" in output
    assert "against the teacher's labels" in output
    student = mmf_hfn.load("run/model")
    assert (student.classes, student.evaluate(table(WORDS, 90, 2))["accuracy"]) == (list(WORDS), 1)
