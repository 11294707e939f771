"""Whole commands on tables of five shapes, from a cold feature cache.

The encoders have the sizes of BERT-tiny and ResNet-18, so that the time of everything else shows.
"""

import json
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Cost, measure, mmf_run
from benchmarks.wide import synthetic

_FROM_PYTHON = """
import sys, mmf_hfn, pandas
model, frame = mmf_hfn.load(sys.argv[1]), pandas.read_csv(sys.argv[2])
model.predict_proba(frame)
model.explain(frame, limit=20).html()
"""


class Shape(NamedTuple):
    rows: int
    lengths: synthetic.Lengths
    photos: int
    photo_size: tuple[int, int] = (640, 480)


SHAPES = {
    "50 posts": Shape(50, synthetic.TWEETS, 10),
    "2,000 posts": Shape(2_000, synthetic.TWEETS, 400),
    "20,000 posts": Shape(20_000, synthetic.TWEETS, 4_000),
    "2,000 long reviews": Shape(2_000, synthetic.LONG_REVIEWS, 10),
    "100 12-megapixel photos": Shape(100, synthetic.TWEETS, 100, (4000, 3000)),
}


def _shown(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.peak_megabytes:,} MB"


def _column(shape: Shape, encoders: str, work: Path) -> dict[str, str]:
    photos = synthetic.write_photos(work, shape.photos, shape.photo_size)
    table, cache = str(synthetic.write_table(work / "table.csv", shape.rows, shape.lengths, photos)), work / "cache"
    options = [
        "model=hfn",
        "dataset=posts",
        f"dataset_config.posts={{table: {table}, images: images}}",
        f"model_config.hfn={{{encoders}, heads: 4, fine_tuning: {{epochs: 1}}}}",
        "training.max_epochs=1",
    ]
    results, cost = mmf_run(options, work, "hfn")
    stages = [json.loads(next(cache.glob("*/fine_tuned/*/results.json")).read_text())["training"], results["training"]]
    cells = {
        "mmf_run hfn, an epoch of each stage": _shown(cost),
        "  stage 1's loop": f"{stages[0]['seconds']:.1f} s",
        "  stage 2's loop": f"{stages[1]['seconds']:.1f} s",
        "  their validation and checkpoints": f"{sum(s['seconds_validating_and_saving'] for s in stages):.1f} s",
    }
    hfn, train = str(work / "hfn/model"), ["mmf_hfn", "train", table, "--text=text", "--images=images", "--label=label"]
    out = f"--out={work / 'predictions.csv'}"
    commands = {
        "mmf_run run_type=test": ["mmf_run", f"config={work / 'hfn/config.yaml'}", "run_type=test"],
        "mmf_hfn train cbow_lr": [*train, "--model=cbow_lr", f"--out={work / 'lr'}"],
        "mmf_hfn train cbow_da_lr": [*train, "--model=cbow_da_lr", f"--out={work / 'da'}"],
        "mmf_hfn predict, hfn": ["mmf_hfn", "predict", hfn, table, out],
        "mmf_hfn predict, cbow_lr": ["mmf_hfn", "predict", str(work / "lr/model"), table, out],
        "mmf_hfn evaluate, cbow_da_lr": ["mmf_hfn", "evaluate", str(work / "da/model"), table],
        "mmf_hfn explain, hfn": ["mmf_hfn", "explain", hfn, table, f"--out={work / 'why.html'}"],
        "Python: load, predict and explain, hfn": ["python", "-c", _FROM_PYTHON, hfn, table],
    }
    return cells | {name: _shown(measure(words, cache)) for name, words in commands.items()}


def table(work: Path) -> list[list[str]]:
    text = synthetic.text_encoder(work / "bert", **synthetic.TINY)
    encoders = f"text_encoder: {text}, image_encoder: {synthetic.image_encoder(work / 'resnet', 'resnet18')}"
    columns = []
    for number, shape in enumerate(SHAPES.values()):
        (folder := work / str(number)).mkdir()
        columns.append(_column(shape, encoders, folder))
    return [["", *SHAPES], *([name, *(column[name] for column in columns)] for name in columns[0])]
