import csv
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn import metrics

import mmf_hfn
from mmf_hfn.reports.table_files import as_plain_text
from tests.support import command

CLASSES = ["-1", "0", "Top Marks"]


def rows_of(file):
    with open(file, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def probabilities(rows):
    return np.array([[float(row[f"p_{name}"]) for name in CLASSES] for row in rows])


def test_training_first_says_what_it_read(trained):
    before = trained.output.partition("epoch 1")[0]
    for line in (r"rows +\d+ +\d+ +40", "labelled Top Marks", r"images found +\d+", r"images missing +0 +0 +0"):
        assert re.search(line, before), before
    assert ("texts cut to 256 tokens" in before) == (trained.results["model"] == "hfn")


def test_predictions_agree_with_mmf_predict_and_the_runs_scores(trained, tables, cli, tmp_path):
    model = shutil.copytree(trained.folder / "model", tmp_path / "moved")
    offline = {"MMF_CACHE_DIR": str(tmp_path / "none"), "HF_HUB_OFFLINE": "1"}
    cli("predict", model, tables / "test.csv", env=offline).succeeded()
    rows = rows_of(tmp_path / "predictions.csv")
    assert list(rows[0]) == ["id", "label", "p_-1", "p_0", "p_Top Marks"]
    assert [row["id"] for row in rows] == [f"{number:04}" for number in range(40)]
    assert not (tmp_path / "none").exists()

    saved = [f"config={trained.folder / 'config.yaml'}"]
    command.run(saved, tmp_path, folder=None, program="mmf_predict").succeeded()
    np.testing.assert_allclose(probabilities(rows), probabilities(trained.predictions), atol=0.01)
    correct = [a["label"] == b["Stars"] for a, b in zip(rows, rows_of(tables / "test.csv"), strict=True)]
    assert np.mean(correct) == pytest.approx(trained.results["test"]["accuracy"], abs=1.1 / 40)


def test_the_saved_config_repeats_the_run(trained_on_table, run):
    first = trained_on_table("cbow_da_lr")
    assert run([f"config={first.folder / 'config.yaml'}"]).succeeded().results["test"] == first.results["test"]


def test_evaluate_matches_scikit_learn(light, tables, cli):
    scores = json.loads(cli("evaluate", light, tables / "test.csv", "--json").succeeded().output)
    truth = np.array([CLASSES.index(row["Stars"]) for row in rows_of(tables / "test.csv")])
    found = mmf_hfn.load(light).predict_proba(tables / "test.csv")
    predicted, confidence = found.argmax(axis=1), found.max(axis=1)
    assert scores["confusion_matrix"] == metrics.confusion_matrix(truth, predicted).tolist()
    expected = np.transpose(metrics.precision_recall_fscore_support(truth, predicted, zero_division=0))
    np.testing.assert_allclose([[*scores["classes"][name].values()] for name in CLASSES], expected)
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))

    from sklearn.calibration import calibration_curve

    accuracy, mean_confidence = calibration_curve(truth == predicted, confidence, n_bins=15)
    sizes = np.histogram(confidence, np.linspace(0, 1, 16))[0]
    expected_error = np.average(np.abs(accuracy - mean_confidence), weights=sizes[sizes > 0])
    assert scores["calibration_error"] == pytest.approx(expected_error, abs=1e-6)
    assert f"{scores['accuracy']:.4f}" in cli("evaluate", light, tables / "test.csv").succeeded().output


def test_a_broken_image_is_listed_and_its_row_is_kept_and_no_id_is_a_formula(trained, cli, tmp_path):
    (tmp_path / "bad.jpg").write_text("not a photo")
    (tmp_path / "new.csv").write_text("order;review;photos\n=1+1;Awful plum;bad.jpg\n-5;Awful plum;\n@x;;gone.png\n")
    done = cli("predict", trained.folder / "model", "new.csv").succeeded()
    rows = rows_of(tmp_path / "predictions.csv")
    assert [row["id"] for row in rows] == ["'=1+1", "-5", "'@x"]
    np.testing.assert_allclose(*probabilities(rows[:2]), atol=1e-5)
    assert "bad.jpg is masked" in done.output
    assert "gone.png is masked" in done.output


@pytest.mark.parametrize(
    ("cell", "written"),
    [("+1", "+1"), ("-1+1", "'-1+1"), (" =A1", "' =A1"), ("a;=A1", "a;'=A1"), ("so-so", "so-so"), ("＝1", "'＝1")],
)
def test_what_a_spreadsheet_would_run_stays_text(cell, written):
    assert as_plain_text(cell) == written


def test_a_failure_leaves_the_earlier_file_and_no_partial_one(light, cli, tmp_path):
    (tmp_path / "predictions.csv").write_text("earlier")
    (tmp_path / "new.csv").write_text("order,review,photos\n" + "1,Awful plum,\n" * 3000)
    cli("predict", light, "new.csv", file_size_limit=20_000).refused("Could not write predictions.csv")
    assert {file.name for file in tmp_path.iterdir()} == {"new.csv", "predictions.csv"}
    assert (tmp_path / "predictions.csv").read_text() == "earlier"


def test_other_columns_must_be_named_and_the_input_is_never_overwritten(light, cli, tmp_path):
    (tmp_path / "new.csv").write_text("order,comment\n1,Awful plum\n")
    cli("predict", light, "new.csv").refused("no text column 'review'. Its columns are: order, comment")
    cli("predict", light, "new.csv", "--text", "comment").refused("no images column 'photos'")
    cli("predict", light, "new.csv", "--text", "comment", "--no-images", "--out", "new.csv").refused("the table itself")
    cli("predict", light, "new.csv", "--text", "comment", "--no-images", "--out", "p.jsonl").succeeded()
    assert json.loads((tmp_path / "p.jsonl").read_text())["id"] == "1"


def test_a_table_moved_away_from_its_photos_is_refused(light, tables, cli, tmp_path):
    cli("predict", light, shutil.copy(tables / "test.csv", tmp_path)).refused("images are missing")


def test_a_wrong_column_stops_training_with_one_message(tables, cli):
    done = cli("train", tables / "train.csv", "--text", "reviews", "--label", "stars", "--model", "cbow_lr")
    assert done.refused("Its columns are: Order, Review, Photos, Stars").output.count("error:") == 1


def test_text_alone_with_a_val_table_and_a_time_limit(tables, cli, tmp_path):
    options = ["--text-encoder", command.TINY_BERT, "model_config.hfn={heads: 4, max_length: 12}", "--epochs", "9999"]
    columns = ["--text", "review", "--label", "stars", "--class-weights", "balanced"]
    done = cli("train", tables / "train.csv", *columns, "--val", tables / "test.csv", "--time-limit", "1s", *options)
    assert "time limit is reached" in done.succeeded().output
    assert re.search(r"texts cut to 12 tokens +[1-9]", done.output)
    results = json.loads((tmp_path / "run/results.json").read_text())
    assert (results["val"]["count"], "test" in results) == (40, False)
    assert len(mmf_hfn.load(tmp_path / "run/model").predict(tables / "test.csv")) == 40


@pytest.mark.parametrize("kind", ["word2vec", "word2vec-binary"])
def test_gensim_loads_the_exported_vectors(light, cli, tmp_path, kind):
    from gensim.models import KeyedVectors

    cli("export", light, "--format", kind, "--out", "vectors").succeeded()
    theirs, ours = (
        KeyedVectors.load_word2vec_format(tmp_path / "vectors", binary=kind != "word2vec"),
        mmf_hfn.load(light).words,
    )
    assert theirs.index_to_key == ours.words
    np.testing.assert_array_equal(theirs.vectors, ours.vectors)
    assert dict(ours.nearest("awful", 3)) == pytest.approx(dict(theirs.most_similar("awful", topn=3)), abs=1e-5)


def test_the_word_space_is_plotted(light, trained_on_table, cli, tmp_path):
    cli("export", light, "--format", "plot", "--out", "words.svg").succeeded()
    assert "log-odds of Top Marks against -1" in (tmp_path / "words.svg").read_text()
    cli("export", trained_on_table("hfn").folder / "model").refused("Only cbow_lr and cbow_da_lr")


@pytest.mark.parametrize(("arguments", "unwanted"), [(["--help"], "torch"), (["predict", "{model}", "{table}"], "mmf")])
def test_a_command_loads_no_more_than_it_needs(light, tables, tmp_path, arguments, unwanted):
    program = f"import atexit, sys; atexit.register(lambda: print({unwanted!r} in sys.modules))\n"
    program += "from mmf_hfn.cli.main import main; main()"
    words = [word.format(model=light, table=tables / "test.csv") for word in arguments]
    assert subprocess.check_output([sys.executable, "-c", program, *words], cwd=tmp_path, text=True).endswith("False\n")


def test_the_fast_preset_trains_each_part_at_its_own_rate(cli, tables, tmp_path):
    table = ["train", tables / "train.csv", "--text=review", "--label=stars", "--preset=fast"]
    cli(*table, "--model=cbow_lr").refused("Only hfn has presets")
    cli(*table, "--text-encoder", command.TINY_BERT, "model_config.hfn.heads=4", "training.max_updates=2").succeeded()
    groups = torch.load(tmp_path / "run/current.ckpt")["optimizer"]["param_groups"]
    assert [group["initial_lr"] for group in groups] == [1e-4, 1e-3, 1e-4]
    [post] = mmf_hfn.load(tmp_path / "run/model").explain("Lovely soup").posts
    assert post["classifiers"]["image"]["weight"] == 0


def test_a_teacher_does_not_label_from_the_text_alone_when_the_photos_are_missing(light, tables, cli, tmp_path):
    (tmp_path / "moved.csv").write_bytes((tables / "test.csv").read_bytes())
    cli("train", "moved.csv", f"--teacher={light}", "--model=cbow_lr").refused("images are missing or broken")
