"""Every shipped config and sweep is valid, and a config of each kind trains."""

import json
import re
from argparse import Namespace

import pytest
from mmf.utils.env import setup_imports

import mmf_hfn
from mmf_hfn.corpora.cmu.corpus import Mosi
from mmf_hfn.datasets.mmf_baselines import READS
from mmf_hfn.launch.checks import check_numbers, check_parts, complete_selection
from mmf_hfn.launch.configuration import RunConfiguration, RunNames
from mmf_hfn.runs.shipped import PREFIX, shipped_configs
from mmf_hfn.runs.sweeps.plan import Sweep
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
    config = configured([f"config={file}"])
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


def configured(options):
    setup_imports()
    config = RunConfiguration(Namespace(opts=list(options), config_override=None), RunNames.read(options)).get_config()
    for check in (check_numbers, check_parts, complete_selection):
        check(config)
    return config


@pytest.mark.parametrize("file", shipped_configs())
def test_a_shipped_config_is_valid_and_is_what_its_path_says(file):
    config = configured([f"config={file}"])
    model, _, name = file.removeprefix(PREFIX).removesuffix(".yaml").rpartition("/")
    assert (config.model, config.training.trainer) == (model or "hfn", "safeguarded")
    assert name.startswith(config.datasets.removeprefix("hfn_"))


@pytest.mark.parametrize(
    "name",
    [
        *("mvsa_best", "posts_fast", "twitter17", "mosei", "text_classifier/twitter15", "late_fusion/yelp"),
        *("han/yelp", "tfn/mosi", "vistanet/mvsa", "cbow_lr/semeval2013", "cbow_da_lr/posts"),
    ],
)
def test_a_config_of_each_kind_fits_its_data(name, data, run):
    file = f"{PREFIX}{name}.yaml"
    rate = [] if name.startswith("cbow") else ["optimizer.params={lr: 3e-3, weight_decay: 0}"]
    schedule = "training={max_updates: 12, evaluation_interval: 12, log_interval: 1}"
    done = run([f"config={file}", *small(file, data), *rate, schedule]).succeeded()
    losses = [
        float(loss) for loss in re.findall(r"train/total_loss: ([\d.]+)", (done.folder / "train.log").read_text())
    ]
    assert len(losses) == 12
    assert losses[-1] < losses[0]
    assert ("acc2_without_zeros" in done.results["val"]) == (done.results["dataset"] in ("mosi", "mosei"))


@pytest.mark.parametrize("file", sorted(path.name for path in ROOT.glob("projects/hfn/sweeps/*.yaml")))
def test_the_runs_of_a_shipped_sweep_have_valid_settings(file):
    sweep = Sweep.read(f"projects/hfn/sweeps/{file}", seeds=[7])
    runs = {run for cell in sweep.runs().values() for run in cell}
    assert len(runs) >= len(sweep.rows)
    for run in runs:
        assert configured(run.options).training.seed == 7


def test_seven_classes_add_acc_7(data, run):
    file = "projects/hfn/configs/bigru/mosi.yaml"
    done = run([f"config={file}", *small(file, data), "dataset_config.mosi.classes=7"]).succeeded()
    assert done.results["test"]["acc7_half_to_even"] == pytest.approx(done.results["test"]["accuracy"])
    explanation = mmf_hfn.load(done.folder / "model").explain(Mosi(data / "mosi").posts("test"))
    assert explanation.html().count("<article>") == 6 + len(explanation.mistakes)


def test_hfn_learns_one_of_mmfs_own_datasets(data, run):
    file = "projects/hfn/configs/hateful_memes.yaml"
    options = [f"config={file}", *small(file, data), "training.max_updates=12", "optimizer.params.lr=3e-3"]
    assert run(options).succeeded().results["val"]["roc_auc"] == 1
