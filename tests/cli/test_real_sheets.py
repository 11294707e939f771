"""Rows in equal rows out, through the commands and from Python."""

import json
import os
import signal
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import mmf_hfn
from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from tests.support import command
from tests.support.tables import delimited, written

REVIEWS = [(f"{('awful', 'lovely')[n % 2]} soup, visit {n}", n % 2) for n in range(120)]
CBOW = ["--model", "cbow_lr"]
HFN = ["--text-encoder", command.TINY_BERT, "training.max_updates=2"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_empty_post_keeps_its_row_and_has_no_label(trained, cli, tmp_path):
    model = mmf_hfn.load(trained.folder / "model")
    frame = pd.DataFrame({"order": [1, 2, 3], "review": ["Awful plum", None, " "], "photos": [None, None, "gone.jpg"]})
    assert [label is None for label in model.predict(frame)] == [False, True, True]
    assert +model.summary.counts == {"empty rows, with no label": 2, "photos masked": 1}
    assert np.isnan(model.predict_proba(frame)).all(axis=1).tolist() == [False, True, True]
    assert model.explain(frame).html().count("<bdi>no label") == 2
    assert len(model.embed(frame)) == 3

    frame.to_parquet("new.parquet")
    done = cli("predict", trained.folder / "model", "new.parquet").succeeded()
    assert (tmp_path / "predictions.csv").read_text().splitlines()[2:] == ["2,,,,", "3,,,,"]
    assert "text: review; images: photos; id: order" in done.output
    assert "empty rows, with no label: 2" in done.output


def test_unknown_words_cut_texts_and_unread_photos_are_counted(trained, tables):
    model, photo = mmf_hfn.load(trained.folder / "model"), next(tables.glob("photos*/*.png"))
    model.predict([Post("1", "ᏣᎳᎩ!"), Post("2", "awful plum " * 200, (photo,) * 6)])
    cut = {"texts cut to 256 tokens": 1} if trained.results["model"] == "hfn" else {}
    assert +model.summary.counts == {"rows with no known word": 1, "photos past a row's first 4, not read": 2, **cut}


def test_a_table_whose_photos_are_all_unreadable_is_refused(light, cli, tmp_path):
    written(tmp_path, "bad.jpg", "a login page")
    written(tmp_path, "new.csv", "order,review,photos\n" + "1,Awful plum,bad.jpg\n" * 5)
    cli("predict", light, "new.csv").refused("5 of the table's 5 images are missing or broken", "it is not a JPEG")
    assert not (tmp_path / "predictions.csv").exists()


@pytest.mark.parametrize("kind", [int, bool])
def test_labels_come_back_as_they_were_given_and_photos_may_be_in_memory(kind):
    frame = pd.DataFrame(REVIEWS, columns=["text", "label"]).astype({"label": kind})
    frame["photo"] = [Image.new("RGB", (8, 8), (n, 0, 0)) for n in range(len(frame))]
    model = mmf_hfn.train(frame, text="text", label="label", images="photo", model="cbow_da_lr")
    assert [(type(label), label) for label in model.classes] == [(kind, 0), (kind, 1)]
    assert (frame.label == model.predict(frame)).all()


def test_the_model_remembers_how_its_table_is_read(cli, tmp_path):
    (tmp_path / "img").mkdir()
    for number in range(len(REVIEWS)):
        Image.new("RGB", (8, 8), (number, 0, 0)).save(tmp_path / f"img/{number}.png")
    rows = [[*text.split(" ", 1), f"{number}.png", label] for number, (text, label) in enumerate(REVIEWS)]
    written(tmp_path, "t.txt", delimited(rows, "@"))
    columns = ["--text", "1", "--text", "2", "--images", "3", "--label", "4", "--image-folder", "img"]
    cli("train", "t.txt", "--no-header", "--separator", "@", *columns, "--model", "cbow_da_lr").succeeded()
    scores = json.loads(cli("evaluate", "run/model", "t.txt", "--json").succeeded().output)
    assert (scores["count"], scores["accuracy"], scores["summary"]["counts"]) == (120, 1, {})
    assert mmf_hfn.load("run/model").explain("t.txt", limit=1).posts[0]["text"] == "awful\nsoup, visit 0"
    assert "--label is given more than once" in cli("evaluate", "run/model", "t.txt", "--label=1", "--label=4").output


def test_a_model_of_targets_needs_them_and_its_heads_fit_any_width(cli, light, tmp_path):
    written(tmp_path, "t.csv", delimited([["text", "label", "about"], *((*row, "soup") for row in REVIEWS)]))
    cli("train", "t.csv", "--text=text", "--label=label", "--target=about", *HFN).succeeded()
    assert json.loads((tmp_path / "run/model/model.json").read_text())["settings"]["heads"] == 8
    model = mmf_hfn.load("run/model", precision="float32")
    first = model.embed("t.csv")[0]
    np.testing.assert_allclose(model.embed(REVIEWS[0][0], target="soup"), first, atol=1e-4)
    assert np.abs(model.embed(REVIEWS[0][0], target="staff") - first).max() > 1e-3
    for source in ("lovely", ["lovely"], iter(["lovely"]), pd.DataFrame({"text": ["lovely"]})):
        with pytest.raises(UserError, match="--target"):
            model.predict(source)
    with pytest.raises(UserError, match="trained without targets"):
        mmf_hfn.load(light).predict("lovely", target="soup")


def test_a_model_that_has_learnt_nothing_says_so(cli, tmp_path):
    written(tmp_path, "t.csv", delimited([["text", "label"], *((f"visit {n}", "ab"[n % 5 == 0]) for n in range(200))]))
    output = cli("train", "t.csv", "--text=text", "--label=label", *CBOW).succeeded().output
    assert "no better than always answering 'a'" in output
    assert "Next:" not in output


def test_a_val_table_is_never_scored_as_test_and_ties_go_to_the_lower_loss(cli, run, tmp_path):
    written(tmp_path, "t.csv", delimited([["text", "label"], *REVIEWS]))
    done = cli("train", "t.csv", "--text=text", "--label=label", "--val=t.csv", *CBOW).succeeded()
    assert "Next:" in done.output
    validations = json.loads((tmp_path / "run/details.json").read_text())["validations"]
    perfect = [(entry["total_loss"], entry["update"]) for entry in validations if entry["accuracy"] == 1]
    best = json.loads((tmp_path / "run/results.json").read_text())["training"]["best_update"]
    assert best == min(perfect)[1] != perfect[0][1]
    run(["config=run/config.yaml", "run_type=test"]).refused("There is no test split")


def test_a_tiny_table_trains_and_one_with_no_text_says_so(cli, tmp_path):
    written(tmp_path, "t.csv", delimited([["text", "label"], *((f"word{n}", n % 2) for n in range(12))]))
    cli("train", "t.csv", "--text=text", "--label=label", *CBOW).succeeded()
    written(tmp_path, "t.csv", delimited([["text", "label", "photo"], *(("", n % 2, f"{n}.jpg") for n in range(12))]))
    cli("train", "t.csv", "--text=text", "--label=label", "--images=photo", *CBOW).refused("texts are empty")


def test_ids_that_gain_an_apostrophe_are_reported_and_other_formats_keep_them(light, cli, tmp_path):
    ids = ["=1+1", "@ann", "007"]
    written(tmp_path, "new.csv", delimited([["order", "review", "photos"], *([id_, "Awful", ""] for id_ in ids)]))
    assert "2 cells, such as '=1+1', gained an apostrophe" in cli("predict", light, "new.csv").succeeded().output
    for name, read in (
        ("p.xlsx", lambda file: pd.read_excel(file, dtype=str, engine="openpyxl")),
        ("p.parquet", pd.read_parquet),
    ):
        cli("predict", light, "new.csv", "--out", name).succeeded()
        assert read(name).id.tolist() == ids


def test_an_output_keeps_its_mode_and_never_replaces_a_table(light, tables, cli, tmp_path, cache):
    written(tmp_path, "predictions.csv", "earlier").chmod(0o600)
    cli("predict", light, tables / "test.csv").succeeded()
    assert (tmp_path / "predictions.csv").stat().st_mode & 0o777 == 0o600
    assert cache.stat().st_mode & 0o777 == 0o700
    content = (tables / "train.csv").read_text()
    for name in ("mine.csv", "mine.txt"):
        written(tmp_path, name, content)
        cli("export", light, "--out", name).refused(f"--out is {name}")
    cli("predict", light, tables / "test.csv", "--out", "mine.csv").refused("a table of posts, which would be lost")
    assert (tmp_path / "mine.csv").read_text() == (tmp_path / "mine.txt").read_text() == content


def test_sigterm_leaves_no_draft(light, tmp_path):
    written(tmp_path, "new.csv", "order,review,photos\n" + "1,Awful plum,\n" * 100_000)
    started = command.Started(["predict", light, "new.csv"], tmp_path, folder=None, program="mmf_hfn")
    while started.process.is_alive() and not any(tmp_path.glob(".predictions*/*")):
        time.sleep(0.002)
    os.kill(started.process.pid, signal.SIGTERM)
    assert started.wait().status == 128 + signal.SIGTERM
    assert sorted(os.listdir(tmp_path)) == [".predictions.csv.progress", "new.csv"]  # what a resume needs


def test_compiled_kernels_are_not_cached_in_the_package():
    from mmf_hfn.features.words.scanner import _scan

    assert not _scan.stats.cache_path.startswith(str(command.ROOT))
