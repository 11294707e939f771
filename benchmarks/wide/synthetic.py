"""Synthetic texts, photos and tables, and encoders with random weights. Their values do not change the time."""

import csv
import json
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
from PIL import Image
from transformers import BertConfig, BertModel, BertTokenizer

WORDS = np.array(["".join(letters) for letters in islice(product("abdeiklmnoprst", repeat=4), 30_000)])
TINY = {"num_hidden_layers": 2, "hidden_size": 128, "num_attention_heads": 2, "intermediate_size": 512}


class Lengths(NamedTuple):
    """A log-normal number of tokens."""

    median: int
    spread: float


TWEETS = Lengths(28, 0.47)  # as MVSA-Single's
REVIEWS = Lengths(192, 0.83)  # as Yelp's
LONG_REVIEWS = Lengths(2000, 0.3)


def texts(count: int, lengths: Lengths) -> list[str]:
    """Words follow Zipf's law, and each is one token of `text_encoder`."""
    generator = np.random.default_rng(count)
    sizes = np.ceil(generator.lognormal(np.log(lengths.median), lengths.spread, count)).astype(int)
    ranks = (len(WORDS) ** generator.random(sizes.sum())).astype(int) - 1
    return [" ".join(words) for words in np.split(WORDS[ranks], sizes.cumsum()[:-1])]


def write_photos(folder: Path, count: int, size: tuple[int, int]) -> list[Path]:
    """Smooth colours under a grain that gives a JPEG about a camera's bytes a pixel."""
    generator = np.random.default_rng(0)
    grain = Image.fromarray(generator.integers(0, 256, (size[1], size[0]), np.uint8)).convert("RGB")
    files = [folder / f"{number}.jpg" for number in range(count)]
    for file in files:
        colours = Image.fromarray(generator.integers(0, 256, (6, 8, 3), np.uint8)).resize(size, Image.BILINEAR)
        Image.blend(colours, grain, 0.08).save(file, quality=90)
    return files


def write_table(file: Path, rows: int, lengths: Lengths, photos: list[Path]) -> Path:
    """The columns are text, images and label. The photos are spread evenly over the rows."""
    owners = {place * rows // len(photos): photo for place, photo in enumerate(photos)}
    with file.open("w", encoding="utf-8", newline="") as stream:
        cells = ([text, owners.get(row, ""), row % 3] for row, text in enumerate(texts(rows, lengths)))
        csv.writer(stream).writerows([["text", "images", "label"], *cells])
    return file


def write_yelp(folder: Path, reviews: int, lengths: Lengths = REVIEWS) -> Path:
    """That many reviews to train on and 64 each to validate and test, with features from a pool of 1,000 photos."""
    generator, written = np.random.default_rng(0), iter(texts(reviews + 128, lengths))
    for part in ("test", "photo_features/ph"):
        (folder / part).mkdir(parents=True)
    for name in ("mean", *(f"ph/ph{number}" for number in range(1000))):
        np.save(folder / f"photo_features/{name}.npy", generator.standard_normal(4096, np.float32))
    for name, size in {"train": reviews, "valid": 64, "test/Boston_test": 64}.items():
        with (folder / f"{name}.json").open("w") as stream:
            for number, text in enumerate(islice(written, size)):
                photos = [{"_id": f"ph{photo}"} for photo in generator.integers(1000, size=3)]
                review = {"_id": f"{name}{number}", "Rating": 1 + number % 5, "Text": text, "Photos": photos}
                print(json.dumps(review), file=stream)
    return folder


def text_encoder(folder: Path, **sizes: int) -> Path:
    """BERT-base, unless `sizes` says otherwise."""
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.tolist()]
    BertModel(BertConfig(**sizes)).save_pretrained(folder)
    BertTokenizer({word: place for place, word in enumerate(vocabulary)}, model_max_length=512).save_pretrained(folder)
    return folder


def image_encoder(folder: Path, architecture: str) -> Path:
    folder.mkdir()
    timm.models.save_for_hf(timm.create_model(architecture), folder, safe_serialization=True)
    return folder
