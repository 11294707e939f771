import json
import shutil

import numpy as np
import pytest

import mmf_hfn
from mmf_hfn.datasets.class_weights import class_weights
from mmf_hfn.errors import UserError
from tests.support import command
from tests.support.command import CBOW, CBOW_DA, RESNET, SHARED_DATA, assert_same_weights
from tests.support.corpora import agreeing, write_mvsa, write_photo, write_yelp


def weights(done):
    return done.succeeded().checkpoint()["model"]


def test_the_same_seed_gives_the_same_model_also_across_a_resume(run):
    """On a new install, the first of these runs compiles the kernels and the others load them."""
    options = [*CBOW_DA, "dataset_config.hfn_demo.train_posts=3000", "training={batch_size: 1000, lr_scheduler: false}"]
    unbroken = weights(run(options, folder="unbroken"))
    run([*options, "training.max_epochs=1"]).succeeded()
    assert_same_weights(weights(run([*options, "checkpoint.resume=true", "training.num_workers=2"])), unbroken)


def test_the_kernel_and_plain_pytorch_train_the_same_model(run):
    options = [*CBOW, "model_config.cbow_lr.word_pairs=true", "model_config.cbow_lr.pair_buckets=999"]
    plain = run([*options, "model_config.cbow_lr.fused=false"], folder="plain")
    assert_same_weights(weights(run(options)), weights(plain), tolerance=1e-3)


def test_another_loss_and_another_optimizer_train_it_too(run):
    options = ["model_config.cbow_lr.losses=[cross_entropy]", "optimizer={type: AdamW, params: {lr: 0.02}}"]
    assert (
        run([*CBOW, *options, "dataset_config.hfn_demo.train_posts=800"]).succeeded().results["test"]["accuracy"] > 0.55
    )


def test_lambda_shares_the_cost_between_sentiment_and_semantics(run):
    semantic_only, sentiment_only = (
        weights(run([*CBOW, f"model_config.cbow_lr.sentiment_weight={weight}"], folder=str(weight)))
        for weight in (0, 1)
    )
    assert not semantic_only["network.cbow.classifier.bias"].any()
    assert semantic_only["network.cbow.centres.weight"].any()
    assert sentiment_only["network.cbow.classifier.bias"].any()
    assert not sentiment_only["network.cbow.centres.weight"].any()


def test_unlabelled_text_and_images_are_learnt_from_and_held_out_words_are_not(run, tmp_path):
    root = write_mvsa(tmp_path / "mvsa", agreeing(12))
    (root / "splits").mkdir()
    for split, ids in {"train": range(1, 9), "val": [9, 10], "test": [11, 12]}.items():
        (root / f"splits/{split}.txt").write_text("\n".join(map(str, ids)))
    for id_ in (9, 11):
        (root / f"data/{id_}.txt").write_text("leaked leaked leaked")
    (tmp_path / "more.txt").write_text("unheard words\n\nunheard words\n")
    (tmp_path / "photos").mkdir()
    write_photo(tmp_path / "photos/1.png", 99)

    base = ["config=projects/hfn/configs/cbow_da_lr/mvsa.yaml", f"dataset_config.mvsa.data_dir={root}"]
    more = run([*base, "model_config.cbow_da_lr={unlabelled_text: [more.txt], unlabelled_images: [photos]}"])
    mean = "network.autoencoder.standardize.mean"
    assert not weights(more)[mean].equal(weights(run(base, folder="plain"))[mean])
    words = mmf_hfn.load(more.folder / "model").words.words
    assert "unheard" in words
    assert "leaked" not in words
    assert weights(more)["network.cbow.centres.weight"][words.index("unheard")].any()


def test_testing_needs_no_cache(run, tmp_path, cold_cache):
    trained = run(CBOW, env=cold_cache).succeeded()
    shutil.rmtree(tmp_path / "cold")
    assert run([*CBOW, "run_type=test"], env=cold_cache).succeeded().evaluation["test"] == trained.results["test"]


@pytest.mark.parametrize("model", ["cbow_lr", "cbow_da_lr"])
def test_yelp_with_five_classes_and_ready_made_features(run, tmp_path, model):
    data = f"dataset_config.yelp.data_dir={write_yelp(tmp_path / 'yelp')}"
    done = run([f"config=projects/hfn/configs/{model}/yelp.yaml", data]).succeeded()
    assert done.results["test"]["groups"]["Boston"]["count"] == 4
    assert mmf_hfn.load(done.folder / "model").predict_proba("cold soup").shape == (5,)


@pytest.mark.parametrize("images", ["pixels", RESNET])
def test_the_image_code_reaches_the_classifier(run, tmp_path, images):
    from PIL import Image

    rows = [{"text": f"a photo {n}", "label": ["dark", "light"][n % 2], "images": f"{n}.png"} for n in range(200)]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for number in range(200):
        Image.new("RGB", (8, 8), (number % 2 * 240 + number // 14,) * 2 + (number % 2 * 240 + number % 14,)).save(
            tmp_path / f"{number}.png"
        )
    options = [
        "dataset_config.posts={table: t.jsonl, images: images}",
        f"model_config.cbow_da_lr.image_encoder={images}",
    ]
    assert (
        run(["config=projects/hfn/configs/cbow_da_lr/posts.yaml", *options]).succeeded().results["test"]["accuracy"]
        == 1
    )


def test_a_sanders_style_file_with_unlabelled_rows(run, tmp_path):
    moods = {
        "positive": "love it",
        "negative": "hate it",
        "neutral": "it exists",
        "irrelevant": "hola mundo",
        "": "love",
    }
    rows = [f'"apple","{mood}","{n}","date","{text} {n}"' for n in range(40) for mood, text in moods.items()]
    (tmp_path / "corpus.csv").write_text('"Topic","Sentiment","TweetId","TweetDate","TweetText"\n' + "\n".join(rows))
    table = "dataset_config.posts={table: corpus.csv, text: TweetText, label: Sentiment, id: TweetId}"
    done = run(["config=projects/hfn/configs/cbow_lr/posts.yaml", table]).succeeded()
    assert (done.results["test"]["count"], done.results["test"]["accuracy"]) == (16, 1)


@pytest.mark.parametrize(
    ("setting", "message"),
    [("window=4", "odd number"), ("sentiment_weight=2", "from 0 to 1")],
)
def test_a_wrong_setting_is_named(run, setting, message):
    run([*CBOW, f"model_config.cbow_lr.{setting}"]).refused(message)


def test_class_weights_average_one():
    labels = np.array([0, 0, 0, 1, -1])
    assert class_weights("balanced", ["1", "2"], labels).tolist() == pytest.approx([2 / 3, 2])
    assert class_weights("softened", ["1", "2"], labels).tolist() == pytest.approx([0.8453, 1.4641], abs=1e-4)
    assert class_weights({2.0: 5}, ["1", "2"], labels).tolist() == pytest.approx([0.5, 2.5])
    with pytest.raises(UserError, match="Did you mean 'good'"):
        class_weights({"god": 2}, ["bad", "good"], labels)


@pytest.mark.parametrize(("options", "model"), [(CBOW, "cbow_lr"), (command.QUICK, "hfn")])
def test_a_heavy_class_is_predicted_more(run, options, model):
    done = run([*options, f"model_config.{model}.class_weights={{neutral: 100}}"]).succeeded()
    assert mmf_hfn.load(done.folder / "model").predict("Awful plum; perfect lemon.") == "neutral"


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the real corpus")
def test_sentiment140_learns_sentiment_and_meaning(run):
    data = f"dataset_config.sentiment140.data_dir={SHARED_DATA / 'tweets/sentiment140'}"
    done = run(["config=projects/hfn/configs/cbow_lr/sentiment140.yaml", data]).succeeded()
    assert done.results["test"]["accuracy"] > 0.785
    defaults = run(["model=cbow_lr", "dataset=sentiment140", data], folder="defaults").succeeded()
    assert defaults.results["test"]["accuracy"] > 0.78
    words = mmf_hfn.load(defaults.folder / "model").words
    assert words.polarity("Awesome") > 0 > words.polarity("sad")
    assert {"tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"} & dict(words.nearest("monday")).keys()
