"""`mmf_hfn train` with no recipe named, and `mmf_hfn label`.

Every test of the real encoders is in this file, so that only one worker keeps copies of them.
"""

import functools
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf
from PIL import Image

import mmf_hfn
from mmf_hfn.corpora.demo import Demo
from mmf_hfn.errors import UserError
from mmf_hfn.fitting import plan
from tests.support import command

DISHES = ["soup", "bread", "curry", "salad", "pie", "stew", "tart", "rice"]
WORDS = {"poor": ["awful", "rotten"], "fair": ["average", "okay"], "good": ["lovely", "superb"]}
ROWS = [(f"The {dish} was {word}.", label) for dish in DISHES for label, words in WORDS.items() for word in words]
TRAIN = ["train", "t.csv", "--text=text", "--label=label"]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(ROWS, columns=["text", "label"]).to_csv("t.csv", index=False)
    return lambda *words: command.run(words, tmp_path, folder=None, program="mmf_hfn")


def results(folder="run"):
    with open(f"{folder}/results.json") as stream:
        return json.load(stream)


def test_the_real_default_learns_from_48_rows_what_no_word_of_theirs_shows(cli):
    output = cli(*TRAIN, "--classes=poor,fair,good").succeeded().output
    assert f"voters: google/flan-t5-base, {plan.MEANING}, n-grams" in output
    assert "on 48 rows by cross-validation" in output
    assert (results()["val"]["within_one_accuracy"], "test" in results()) == (1, False)

    model, filler = mmf_hfn.load("run/model"), "We sat by the window and read the menu. " * 40
    texts = ["Disgusting food and rude staff.", "A wonderful evening!", f"{filler}Best meal of my life, I loved it!"]
    assert model.predict([*texts, "汤很好喝"])[:3] == ["poor", "good", "good"]
    assert sorted((+model.summary.counts).values()) == [1, 1]  # one is cut, and one cannot be read
    [post] = model.explain("Our table had a dreadful view").posts
    assert max(post["words"], key=lambda pair: pair[1])[0] == "dreadful"


def test_label_needs_no_training_rows_and_says_whose_labels_they_are(cli):
    texts = ["Disgusting food and rude staff.", "The company is based in Helsinki.", "太好吃了，非常满意", ""]
    pd.DataFrame({"review": texts}).to_csv("new.csv", index=False)
    assert "a model's" in cli("label", "new.csv", "--text=review").succeeded().output
    assert pd.read_csv("labelled.csv").model_label.fillna("").tolist() == ["negative", "neutral", "positive", ""]
    cli("label", "new.csv", "--text=review").refused("labels that you corrected")
    assert mmf_hfn.label([texts[0], "Perfect in every way!"], classes=[5, 4, 3, 2, 1]) == [1, 5]
    assert mmf_hfn.label(["I am furious with them.", texts[2]], classes=["joy", "anger"]) == ["anger", None]
    for name in ("red", "blue"):
        Image.new("RGB", (64, 64), name).save(f"{name}.png")
    photos = {"text": ["", ""], "photo": ["blue.png", "red.png"]}
    assert mmf_hfn.label(photos, images="photo", classes=["red", "blue"]) == ["blue", "red"]
    with pytest.raises(UserError, match="different English words"):
        mmf_hfn.label(texts, classes=["very good", "very bad"])


def test_the_saved_plan_repeats_the_run_and_resumes(cli, tmp_path):
    cli(*TRAIN, command.SMALL_VOTERS).succeeded()
    saved = OmegaConf.load("run/config.yaml").model_config.frozen_hfn
    assert (saved.encoded_rows, saved.ngram_buckets, saved.image_encoder) == (48, 2**18, None)
    again = functools.partial(command.run, cwd=tmp_path, folder="again")
    assert again(["config=run/config.yaml"]).succeeded().results["val"] == results()["val"]
    cli(*TRAIN, command.SMALL_VOTERS, "--out=run", "checkpoint.resume=true", "training.max_updates=130").succeeded()
    assert results()["training"]["resumed_at_update"] == 120
    assert OmegaConf.load("run/config.yaml").model_config.frozen_hfn == saved
    pd.DataFrame(ROWS[1:], columns=["text", "label"]).to_csv("t.csv", index=False)
    again(["config=run/config.yaml", "run_type=val"]).refused("fitted on other training rows")


def test_past_the_time_limit_the_ngrams_still_learn_from_every_row(cli):
    rows = [(f"code{n % 200} visit {n}", "ab"[n % 200 % 2]) for n in range(2000)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("t.csv", index=False)
    output = cli(*TRAIN, command.SMALL_VOTERS, "--time-limit=1s").succeeded().output
    assert "The encoders read 64 of the 2,000 rows" in output
    assert results()["val"]["accuracy"] > 0.9


@pytest.mark.parametrize("copies", [1, 10])
def test_photos_help_where_they_hold_the_label_and_shared_ones_do_not_leak(cli, tmp_path, copies):
    """With one row a photo, its brightness is the label. With ten, the photo is noise and the label is random."""
    generator, rows = np.random.default_rng(0), []
    for number in range(200 // copies):
        label = number % 2
        pixels = generator.integers(0, 100, (16, 16, 3)) + 150 * label * (copies == 1)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{number}.png")
        rows += [(f"visit {generator.integers(10**5)}", label, f"{number}.png") for _ in range(copies)]
    pd.DataFrame(rows, columns=["text", "label", "photo"]).to_csv("t.csv", index=False)
    output = cli(*TRAIN, "--images=photo", command.SMALL_VOTERS).succeeded().output
    accuracy = results()["val"]["accuracy"]
    assert (accuracy == 1 and "The photos helped" in output) if copies == 1 else accuracy < 0.75


def test_photos_alone_are_enough(cli, tmp_path):
    for number in range(20):
        Image.new("RGB", (8, 8), (number % 2 * 200 + number,) * 3).save(tmp_path / f"{number}.png")
    pd.DataFrame({"text": "", "label": [0, 1] * 10, "photo": [f"{n}.png" for n in range(20)]}).to_csv(
        "t.csv", index=False
    )
    cli(*TRAIN, "--images=photo", "--image-encoder", command.RESNET).succeeded()
    assert mmf_hfn.load("run/model").predict("t.csv") == ["0", "1"] * 10
    pd.DataFrame({"text": [f"visit {n}" for n in range(20)], "label": [0, 1] * 10, "photo": ""}).to_csv("more.csv")
    cli("train", "more.csv", "--from=run/model").succeeded()
    assert mmf_hfn.load("run-2/model").predict("t.csv") == ["0", "1"] * 10


def test_stars_get_an_expected_value_and_a_mean_error(cli):
    stars = pd.DataFrame(
        [(text, {"poor": 1, "fair": 3, "good": 10}[label]) for text, label in ROWS], columns=["text", "label"]
    )
    stars.to_csv("t.csv", index=False)
    cli(*TRAIN, "--model=cbow_lr", "--classes=1,3").refused("each of the table's labels once: 1, 3, 10")
    cli(*TRAIN, "--model=cbow_lr", "--out=stars").succeeded()
    cli("predict", "stars/model", "t.csv").succeeded()
    found = pd.read_csv("predictions.csv")
    np.testing.assert_allclose(found.expected, found[["p_1", "p_3", "p_10"]] @ [1, 3, 10], atol=1e-4)
    scores = json.loads(cli("evaluate", "stars/model", "t.csv", "--json").succeeded().output)
    assert scores["mean_error"] == pytest.approx((found.label - stars.label).abs().mean())


def test_the_manuals_walk_through_runs(cli, tmp_path):
    """Its first command needs the real encoders. Training has small ones, to save time."""
    corpus = Demo(tmp_path, 45, 1, 1, photos_per_food=2)
    posts, page = list(corpus.posts("train")), (command.ROOT / "docs/walkthrough.md").read_text("utf-8")
    photos = [
        post.images[0].relative_to(tmp_path).as_posix() if n % 3 == 0 and post.images else None
        for n, post in enumerate(posts)
    ]
    sheet = pd.DataFrame(
        {"city": ["Oslo", "Rome", "Lima"] * 15, "review": [post.text for post in posts], "photos": photos}
    )
    sheet.to_excel("reviews.xlsx", index=False)
    lines = [shlex.split(line)[1:] for line in re.findall(r"^mmf_hfn .*", page, re.MULTILINE)]
    assert [words[0] for words in lines] == ["label", "train", "predict", "explain"]
    for words in lines:
        cli(*words, *[command.SMALL_VOTERS] * (words[0] == "train")).succeeded()
        if words[0] == "label":
            checked = [corpus.classes[post.label] for post in posts[:36]] + [None] * 9
            pd.read_excel("draft.xlsx").assign(checked=checked).to_excel("draft.xlsx", index=False)
    final = pd.read_excel("labelled.xlsx")
    pd.testing.assert_frame_equal(final[sheet.columns], pd.read_excel("reviews.xlsx"))
    assert final.label.isin(corpus.classes).all()
    assert "Lima" in (tmp_path / "report.html").read_text("utf-8")
