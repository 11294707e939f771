"""Small made-up corpora in the layouts that users bring."""

import json
import random
from dataclasses import dataclass

import numpy as np
from PIL import Image

WORDS = ["soup", "was", "cold", "great", "service", "slow", "lovely", "noodles", "never", "again"]


@dataclass
class Listed:
    """A corpus whose every split is `items`."""

    items: list

    def posts(self, split):
        return iter(self.items)


def sentence(generator):
    return " ".join(generator.choices(WORDS, k=generator.randint(2, 12)))


def write_photo(file, seed, size=(48, 32)):
    pixels = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize(size).save(file)
    return file


def write_features(root, photo_id, seed, width):
    file = root / "photo_features" / photo_id[:2] / f"{photo_id}.npy"
    file.parent.mkdir(parents=True, exist_ok=True)
    np.save(file, np.random.default_rng(seed).normal(size=width).astype(np.float32))


def write_yelp(root, sizes=None, width=16):
    sizes = sizes or {"train": 20, "valid": 6, "test/Boston_test": 4, "test/New York_test": 9}
    generator = random.Random(0)
    (root / "test").mkdir(parents=True)
    serial = 0
    for name, size in sizes.items():
        lines = []
        for _ in range(size):
            serial += 1
            photos = [f"-p{serial}x{slot}" for slot in range(serial % 5)]
            for slot, photo in enumerate(photos):
                write_features(root, photo, [serial, slot], width)
            review = {
                "_id": f"r{serial}",
                "Rating": generator.randint(1, 5),
                "Text": f"{sentence(generator)} .|||{sentence(generator)} .",
                "Photos": [{"_id": photo, "Caption": ""} for photo in photos],
            }
            lines.append(json.dumps(review) + "\n")
        (root / f"{name}.json").write_text("".join(lines))
    np.save(root / "photo_features" / "mean.npy", np.linspace(-1, 1, width, dtype=np.float32))
    return root


def write_mvsa(root, votes):
    """`votes` holds each post's label cells, such as "neutral,positive"."""
    generator = random.Random(0)
    (root / "data").mkdir(parents=True)
    rows = ["ID\ttext,image"]
    for id_, cells in enumerate(votes, 1):
        rows.append(f"{id_}\t{cells}")
        (root / "data" / f"{id_}.txt").write_text(f"{sentence(generator)} 笑\r\n", "gb18030")
        write_photo(root / "data" / f"{id_}.jpg", id_)
    (root / "labelResultAll.txt").write_bytes(("\r\n".join(rows) + "\r\n").encode())
    return root


def agreeing(posts):
    return [f"{label},{label}" for label in ["positive", "positive", "negative", "neutral"] * posts][:posts]
