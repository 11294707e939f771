import csv
import functools
import os

import pytest

from mmf_hfn.corpora.demo import Demo
from tests.support import command

STARS = {0: "-1", 1: "0", 2: "Top Marks"}
MODELS = {
    "hfn": [
        "--text-encoder",
        command.TINY_BERT,
        "--image-encoder",
        command.RESNET,
        "model_config.hfn.heads=4",
        "--epochs=1",
    ],
    "cbow_da_lr": ["--model", "cbow_da_lr"],
}


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    """A folder with train.csv and test.csv, made from the demo's synthetic reviews."""
    folder = tmp_path_factory.mktemp("tables")
    corpus = Demo(folder, 300, 1, 40, photos_per_food=2)
    for split in ("train", "test"):
        with (folder / f"{split}.csv").open("w", newline="") as stream:
            table = csv.writer(stream)
            table.writerow(["Order", "Review", "Photos", "Stars"])
            for number, post in enumerate(corpus.posts(split)):
                photos = ";".join(os.path.relpath(image, folder) for image in post.images[: number % 3])
                table.writerow([f"{number:04}", post.text, photos, STARS[post.label]])
    return folder


@pytest.fixture(scope="session")
def trained_on_table(tables):
    @functools.cache
    def train(name):
        columns = ["--text", "review", "--images", "photos", "--label", "stars", "--id", "order"]
        arguments = ["train", "train.csv", *columns, "--test", "test.csv", "--out", name, *MODELS[name]]
        done = command.run(arguments, tables, folder=None, program="mmf_hfn").succeeded()
        return command.Outcome(0, done.output, tables / name)

    return train


@pytest.fixture(params=MODELS)
def trained(request, trained_on_table):
    return trained_on_table(request.param)


@pytest.fixture
def light(trained_on_table):
    return trained_on_table("cbow_da_lr").folder / "model"


@pytest.fixture
def cli(tmp_path):
    return lambda *arguments, **options: command.run(arguments, tmp_path, folder=None, program="mmf_hfn", **options)
