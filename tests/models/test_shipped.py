"""Every shipped config runs, and every shipped sweep names configs and settings that exist."""

import json

import pytest
from omegaconf import OmegaConf

import mmf_hfn
from mmf_hfn.corpora.cmu.corpus import Mosi
from mmf_hfn.host.baselines import READS
from mmf_hfn.host.run.shipped import shipped_configs
from mmf_hfn.sweeps.plan import Sweep
from tests.support import command, corpora
from tests.support.command import RESNET, ROOT, TINY_BERT


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    corpora.write_yelp(root / "yelp")
    corpora.write_mvsa(root / "MVSA_Single", corpora.agreeing(20))
    corpora.write_twitter(root / "twitter", "twitter2015")
    corpora.write_twitter(root / "twitter", "twitter2017")
    corpora.write_sdk(root / "mosi", "mosi")
    corpora.write_sdk(root / "mosei", "mosei")
    corpora.write_hateful_memes(root)
    for name in ("glove.6B.300d.txt", "crawl-300d-2M.vec", "vectors.txt"):
        corpora.write_vectors(root / name)
    tweets = [(n, ("negative", "positive")[n % 2], f"so {corpora.WORDS[n % 2]} {n}") for n in range(40)]
    for folder in ("semeval2013", "sentiment140"):
        (root / folder).mkdir()
    for split in ("train", "dev", "test"):
        (root / f"semeval2013/twitter-2013{split}-A.tsv").write_text("".join(f"{n}\t{y}\t{x}\n" for n, y, x in tweets))
    for label in ("negative", "positive"):
        (root / f"sentiment140/{label}.txt").write_text("".join(f"{x}\n" for _, y, x in tweets if y == label))
    rows = ({"text": x, "label": y, "images": f"MVSA_Single/data/{n % 20 + 1}.jpg"} for n, y, x in tweets)
    (root / "posts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return root


def small(file, data):
    """Overrides that keep the config's own choices, but with small encoders and few updates."""
    config = OmegaConf.load(ROOT / file)
    model, ready_made = config.model, config.datasets in ("yelp", "mosi", "mosei")
    settings = {} if ready_made or model in ("text_classifier", "cbow_lr", "cbow_da_lr") else {"image_encoder": RESNET}
    reads_glove = model in ("tfn", "bigru", "han", "vistanet") and config.datasets in ("yelp", "mvsa")
    if not (model.startswith("cbow") or reads_glove):
        settings["text_encoder"] = TINY_BERT
    if model == "hfn":
        settings |= {"heads": 4, "fine_tuning": {"epochs": 1}}
    more = {
        "hfn_demo": command.SMALL_DEMO[:1],
        "posts": [f"dataset_config.posts={{table: {data / 'posts.jsonl'}, images: images}}"],
    }.get(config.datasets, [])
    key = "post_inputs" if model in READS else f"model_config.{model}"
    return [
        f"env.data_dir={data}",
        "training.max_updates=2",
        *more,
        *([f"{key}={json.dumps(settings)}"] * bool(settings)),
    ]


@pytest.mark.parametrize("file", shipped_configs())
def test_a_shipped_config_trains_and_scores(file, data, run):
    results = run([f"config={file}", *small(file, data)]).succeeded().results
    assert results["training"]["updates"] == 2
    assert 0 <= results["val"]["accuracy"] <= 1
    assert ("acc2_without_zeros" in results["val"]) == (results["dataset"] in ("mosi", "mosei"))


@pytest.mark.parametrize("file", sorted(path.name for path in ROOT.glob("projects/hfn/sweeps/*.yaml")))
def test_the_runs_of_a_shipped_sweep_have_valid_settings(file):
    from mmf.utils.configuration import Configuration
    from mmf.utils.flags import flags

    sweep = Sweep.read(f"projects/hfn/sweeps/{file}", seeds=[7])
    runs = {run for cell in sweep.runs().values() for run in cell}
    assert len(runs) >= len(sweep.rows)
    for run in runs:
        assert Configuration(flags.get_parser().parse_args(list(run.options))).get_config().training.seed == 7


def test_seven_classes_add_acc_7(data, run):
    file = "projects/hfn/configs/bigru/mosi.yaml"
    done = run([f"config={file}", *small(file, data), "dataset_config.mosi.classes=7"]).succeeded()
    assert done.results["test"]["acc7_half_to_even"] == pytest.approx(done.results["test"]["accuracy"])
    assert mmf_hfn.load(done.folder / "model").explain(Mosi(data / "mosi").posts("test")).html().count("<article>") == 6


def test_hfn_learns_one_of_mmfs_own_datasets(data, run):
    file = "projects/hfn/configs/hateful_memes.yaml"
    options = [f"config={file}", *small(file, data), "training.max_updates=12", "optimizer.params.lr=3e-3"]
    assert run(options).succeeded().results["val"]["roc_auc"] == 1
    run([*options, "model_config.hfn.text_training=two_stage"], folder="other").refused("joint or frozen")
