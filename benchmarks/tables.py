"""`mmf_hfn train` and `predict` on a table of 200,000 rows: time and peak memory.

    python -m benchmarks.tables YELP_FOLDER PHOTO_FOLDER

The table is synthetic. A row is four sentences of a real Yelp review, with that review's stars, and
one row in twenty has one of a thousand unrelated photos. Its accuracy means nothing.
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import machine, measure
from benchmarks.yelp_stand_in import read_reviews
from mmf_hfn.utils.text_table import text_table

SMALL_ENCODERS = ["--text-encoder=google/bert_uncased_L-2_H-128_A-2", "--image-encoder=timm/resnet18.a1_in1k"]


def write_table(reviews: list[dict], photos: list[Path], rows: int, file: Path) -> str:
    generator = random.Random(rows)
    with file.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["review", "photos", "stars"])
        for review in generator.choices(reviews, k=rows):
            text = " ".join(generator.choices(review["Text"].split("|||"), k=4))
            table.writerow([text, generator.choice(photos) if generator.random() < 0.05 else "", review["Rating"]])
    return str(file)


def main(yelp: Path, photo_folder: Path, work: Path) -> None:
    reviews = read_reviews(yelp)
    photos = sorted(photo_folder.absolute().glob("*.jpg"))[:1000]
    usual, large = (write_table(reviews, photos, rows, work / f"{rows}.csv") for rows in (20_000, 200_000))

    def train(table: str, name: str, *more: str) -> list[str]:
        return ["train", table, "--text=review", "--images=photos", "--label=stars", f"--out={work / name}", *more]

    commands = {
        "train cbow_lr, 20,000 rows": train(usual, "small", "--model=cbow_lr"),
        "train cbow_lr, 200,000 rows": train(large, "cbow_lr", "--model=cbow_lr"),
        "train cbow_da_lr, 200,000 rows": train(large, "cbow_da_lr", "--model=cbow_da_lr"),
        "train hfn, small encoders, 20,000 rows, limit 10 s": train(
            usual, "hfn", *SMALL_ENCODERS, "--time-limit=10s", "model_config.hfn.heads=4"
        ),
    }
    for model in ("cbow_lr", "cbow_da_lr", "hfn"):
        for rows, table in (("20,000", usual), ("200,000", large)):
            commands[f"predict {model}, {rows} rows"] = [
                "predict",
                str(work / model / "model"),
                table,
                f"--out={work}/p.csv",
            ]

    costs = {name: measure(["mmf_hfn", *arguments], work / "cache") for name, arguments in commands.items()}
    rows = [[name, f"{cost.seconds:.1f}", f"{cost.peak_megabytes:,}"] for name, cost in costs.items()]
    print(machine())
    print(text_table([["", "seconds", "peak MB"], *rows]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
