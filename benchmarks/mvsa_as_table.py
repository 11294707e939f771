"""MVSA, rewritten as the plain CSV files that a user would bring.

python -m benchmarks.mvsa_as_table MVSA_FOLDER TARGET
"""

import csv
import os
import sys
from pathlib import Path

from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.mvsa import Mvsa


def write_tables(source: Path, target: Path) -> None:
    """`train.csv`, `val.csv` and `test.csv`, and `all.csv` with every post."""
    corpus = Mvsa(source)
    target.mkdir(parents=True, exist_ok=True)
    for name, splits in {"all": SPLITS, **{split: [split] for split in SPLITS}}.items():
        with (target / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
            table = csv.writer(stream)
            table.writerow(["id", "tweet", "photo", "sentiment"])
            for post in (post for split in splits for post in corpus.posts(split)):
                table.writerow(
                    [post.id, post.text, os.path.relpath(post.images[0], target), corpus.classes[post.label]]
                )


if __name__ == "__main__":
    write_tables(Path(sys.argv[1]), Path(sys.argv[2]))
