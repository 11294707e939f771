import numpy as np
import pandas as pd
import pytest
from PIL import Image

import mmf_hfn
from mmf_hfn.errors import UserError


def test_training_on_a_data_frame_repeats_in_one_process(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.read_csv(tables / "train.csv").rename(columns={"Review": "text ${x}: #1"})
    first, second = (
        mmf_hfn.train(frame, text="text ${x}: #1", label="Stars", model="cbow_lr", seed=3) for _ in range(2)
    )
    assert [model.folder.parent.name for model in (first, second)] == ["run", "run-2"]
    np.testing.assert_array_equal(first.predict_proba(frame), second.predict_proba(frame))
    assert first.words.polarity("perfect") > 0 > first.words.polarity("awful")
    assert first.words.polarity("okay", towards="0") > 0
    with pytest.raises(UserError, match="already holds a finished run"):
        mmf_hfn.train(frame, text="text ${x}: #1", label="Stars", model="cbow_lr", out="run")


def test_one_post_with_paths_or_pil_images_is_a_row_of_a_table(trained, tables, monkeypatch):
    monkeypatch.chdir(tables)
    model, frame = mmf_hfn.load(trained.folder / "model", precision="float32"), pd.read_csv("test.csv")
    text, files = frame.Review[2], frame.Photos[2].split(";")
    for method in (model.predict_proba, model.embed):
        row = method("test.csv")[2]
        np.testing.assert_allclose(method(frame)[2], row, atol=1e-4)
        for images in (files, [Image.open(file) for file in files]):
            np.testing.assert_allclose(method(text, images), row, atol=1e-4)
        assert np.abs(method(text) - row).max() > 1e-4
    assert model.predict(text, files) == model.predict("test.csv")[2]
    assert model.predict([text, "new.csv"]) == [model.predict(text), model.predict(text="new.csv")]
    assert model.predict_proba([]).shape == (0, 3)


def test_hfns_explanation_adds_up(trained_on_table, tables):
    model = mmf_hfn.load(trained_on_table("hfn").folder / "model")
    for post in model.explain(tables / "test.csv", limit=3).posts:
        for name, final in post["probabilities"].items():
            mixed = sum(part["weight"] * part["probabilities"][name] for part in post["classifiers"].values())
            assert mixed == pytest.approx(final, abs=1e-5)
        assert [word for word, _ in post["words"]] == post["text"].split()


def test_a_photos_effect_is_what_the_label_loses_without_it(trained, tables):
    model = mmf_hfn.load(trained.folder / "model", precision="float32")
    post = next(post for post in model.explain(tables / "test.csv").posts if len(set(post["images"])) == 2)
    assert [photo for photo, _ in post["photos"]] == list(post["images"])
    for (_, effect), other in zip(post["photos"], reversed(post["images"]), strict=True):
        without = model.predict_proba(post["text"], [other])[model.classes.index(post["label"])]
        assert effect == pytest.approx(post["probabilities"][post["label"]] - without, abs=1e-4)


def test_cbows_words_add_up_to_the_prediction(light):
    model, text = mmf_hfn.load(light), "Awful, awful zzz call 0123 456 789 rotten and not perfect"
    [post] = model.explain(text).posts
    effects = dict(post["words"])
    assert post["label"] == "-1"
    assert effects["awful"] > 0 > effects["perfect"]
    assert effects["zzz"] is None
    logits, of_no_word = np.log(model.predict_proba([text, "zzz"])) * model.runtime.data.temperature
    moved = (logits - logits.mean()) - (of_no_word - of_no_word.mean())
    assert sum(effect or 0 for _, effect in post["words"]) == pytest.approx(moved[0], abs=1e-3)
