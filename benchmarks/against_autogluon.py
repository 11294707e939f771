"""HFN against AutoGluon MultiModal on MVSA-Single's published split, from the same CSV files and photos.

    python -m benchmarks.against_autogluon MVSA_FOLDER AUTOGLUON_PYTHON

docs/performance.md says how to set up AutoGluon's environment. Downloads are done beforehand, and
each of our runs starts with an empty cache.
"""

import json
import sys
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download

import mmf_hfn
from benchmarks.measure import Cost, machine, measure
from benchmarks.mvsa_as_table import write_tables
from benchmarks.prediction_timing import read_posts, time_prediction
from mmf_hfn.utils.memory import reuse_freed_memory
from mmf_hfn.utils.text_table import text_table

BERT, RESNET = "google-bert/bert-base-uncased", "timm/resnet50.a1_in1k"
FAST_ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "timm/vit_base_patch32_clip_224.openai")
OURS = {
    "HFN on BERT-base and ResNet-50, frozen": [
        f"--text-encoder={BERT}",
        f"--image-encoder={RESNET}",
        "model_config.hfn.text_training=frozen",
    ],
    "HFN, the fast preset": ["--epochs=2"],
}


def autogluon(python: str, work: Path) -> tuple[Cost, dict[str, float]]:
    side = [str(Path(python).absolute()), str(Path(__file__).with_name("autogluon_side.py"))]
    cost = measure([*side, "train", str(work), str(work / "autogluon")], work)
    measure([*side, "predict", str(work), str(work / "autogluon")], work)
    return cost, json.loads((work / "autogluon/timing.json").read_text())


def train_ours(options: list[str], work: Path, folder: Path) -> Cost:
    tables = [
        str(work / "train.csv"),
        f"--val={work / 'val.csv'}",
        "--text=tweet",
        "--images=photo",
        "--label=sentiment",
    ]
    return measure(
        ["mmf_hfn", "train", *tables, "--preset=fast", f"--out={folder / 'run'}", *options], folder / "cache"
    )


def main(mvsa: Path, python: str, work: Path) -> None:
    write_tables(mvsa, work)
    for name in (BERT, RESNET, *FAST_ENCODERS):
        snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    test = read_posts(work, "test")

    reuse_freed_memory()  # as `mmf_hfn predict` does
    measured = {}
    for number, (name, options) in enumerate(OURS.items()):
        cost = train_ours(options, work, work / str(number))
        for suffix, precision in (("", "auto"), (", predicting in float32", "float32")):
            model = mmf_hfn.load(work / f"{number}/run/model", precision=precision)
            measured[name + suffix] = cost, time_prediction(model.predict, test)
    their_cost, theirs = autogluon(python, work)

    rows = [["", "accuracy", "training, s", "ratio", "peak MB", "posts/s", "ratio", "one post, ms"]]
    for name, (cost, timing) in ({"AutoGluon": (their_cost, theirs)} | measured).items():
        rate = timing["posts_per_second"]
        training = [f"{cost.seconds:,.0f}", f"{their_cost.seconds / cost.seconds:.1f}x", f"{cost.peak_megabytes:,}"]
        predicting = [f"{rate:.1f}", f"{rate / theirs['posts_per_second']:.1f}x", f"{1000 * timing['latency']:.0f}"]
        rows.append([name, f"{100 * timing['accuracy']:.1f}", *training, *predicting])
    print(machine())
    print(text_table(rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2], Path(folder))
