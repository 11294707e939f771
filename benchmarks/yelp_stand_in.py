"""Real Yelp reviews, arranged into splits, with random stand-ins for their photos' features.

    python -m benchmarks.yelp_stand_in SOURCE TARGET

SOURCE needs only some `test/<City>_test.json` files and `photo_features/mean.npy`. Scores on the
result say nothing about the paper's.
"""

import json
import random
import shutil
import sys
from pathlib import Path

import numpy as np


def read_reviews(source: Path) -> list[dict]:
    files = sorted(source.glob("test/*_test.json"))
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


def arrange(source: Path, target: Path, held_out: int) -> None:
    """Hold out that many reviews for `val` and again for `test`."""
    reviews = read_reviews(source)
    random.Random(0).shuffle(reviews)
    files = {"valid": reviews[:held_out], "train": reviews[2 * held_out :]}
    for review in reviews[held_out : 2 * held_out]:
        files.setdefault(f"test/{review['City']}_test", []).append(review)

    (target / "test").mkdir(parents=True)
    generator = np.random.default_rng(0)
    for name, part in files.items():
        (target / f"{name}.json").write_text("".join(json.dumps(review) + "\n" for review in part))
        for photo in (photo["_id"] for review in part for photo in review["Photos"][:3]):
            folder = target / "photo_features" / photo[:2]
            folder.mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{photo}.npy", generator.standard_normal(4096, np.float32))
    shutil.copyfile(source / "photo_features/mean.npy", target / "photo_features/mean.npy")


if __name__ == "__main__":
    arrange(Path(sys.argv[1]), Path(sys.argv[2]), held_out=256)
