"""Whole commands on tables of five shapes, from a cold feature cache.

The encoders have the sizes of BERT-tiny and ResNet-18, so that the time of everything else shows.
"""

from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Cost, measure
from benchmarks.wide import synthetic

_FROM_PYTHON = """
import sys, mmf_hfn, pandas
model, frame = mmf_hfn.load(sys.argv[1]), pandas.read_csv(sys.argv[2])
model.explain(frame, limit=20).html()
"""


class Shape(NamedTuple):
    rows: int
    lengths: synthetic.Lengths
    photos: int
    photo_size: tuple[int, int] = (640, 480)


SHAPES = {
    "50 posts": Shape(50, synthetic.TWEETS, 10),
    "2,000 posts": Shape(2_000, synthetic.TWEETS, 100),
    "20,000 posts": Shape(20_000, synthetic.TWEETS, 1_000),
    "2,000 long reviews": Shape(2_000, synthetic.LONG_REVIEWS, 10),
    "100 12-megapixel photos": Shape(100, synthetic.TWEETS, 100, (4000, 3000)),
}


def _shown(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s, {cost.peak_megabytes:,} MB"


def _column(shape: Shape, text_encoder: Path, image_encoder: Path, work: Path) -> dict[str, str]:
    photos = synthetic.write_photos(work, shape.photos, shape.photo_size)
    table = str(synthetic.write_table(work / "table.csv", shape.rows, shape.lengths, photos))
    more = str(synthetic.write_table(work / "more.csv", shape.rows // 2, shape.lengths, photos[: shape.rows // 2]))
    paper = [
        "model=hfn",
        "dataset=posts",
        f"dataset_config.posts={{table: {table}, images: images}}",
        f"model_config.hfn={{text_encoder: {text_encoder}, image_encoder: {image_encoder}}}",
        "model_config.hfn.fine_tuning.epochs=1",
        "training.max_epochs=1",
    ]
    voters = f"model_config.frozen_hfn={{text_encoders: [{text_encoder}], image_encoder: {image_encoder}}}"
    train = ["mmf_hfn", "train", table, "--text=text", "--images=images", "--label=label"]
    default, hfn, cbow = (str(work / name / "model") for name in ("default", "hfn", "cbow"))
    commands = {
        "train, the default": [*train, voters, f"--out={work / 'default'}"],
        "train --from, on half as many": ["mmf_hfn", "train", more, f"--from={default}", f"--out={work / 'more'}"],
        "train --model cbow_da_lr": [*train, "--model=cbow_da_lr", f"--out={work / 'cbow'}"],
        "mmf_run hfn, an epoch of each stage": ["mmf_run", *paper, f"env.save_dir={work / 'hfn'}"],
        "predict --with-input to xlsx, the default": [
            *("mmf_hfn", "predict", default, table, "--with-input", f"--out={work / 'sheet.xlsx'}")
        ],
        "predict, hfn": ["mmf_hfn", "predict", hfn, table, f"--out={work / 'predictions.csv'}"],
        "evaluate, cbow_da_lr": ["mmf_hfn", "evaluate", cbow, table],
        "explain from Python, the default": ["python", "-c", _FROM_PYTHON, default, table],
    }
    return {name: _shown(measure(words, work / "cache")) for name, words in commands.items()}


def table(work: Path) -> list[list[str]]:
    text = synthetic.text_encoder(work / "bert", **synthetic.TINY)
    image, columns = synthetic.image_encoder(work / "resnet", "resnet18"), []
    for number, shape in enumerate(SHAPES.values()):
        (folder := work / str(number)).mkdir()
        columns.append(_column(shape, text, image, folder))
    return [["", *SHAPES], *([name, *(column[name] for column in columns)] for name in columns[0])]
