"""The twelve tables, and training on a part of one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.yelp_stand_in import read_reviews
from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.mvsa import Mvsa
from mmf_hfn.utils.cache import usual_cache

TEST_ROWS = 1000
FOUR = ("airline_tweets", "finance_news", "french_tweets", "chinese_takeaway")
Tables = dict[str, tuple[pd.DataFrame, pd.DataFrame]]


def read_tables(data: Path) -> Tables:
    tables = {}
    for folder in sorted(data.glob("suite/*/")):
        parts = [pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False) for name in ("train", "test")]
        for part in parts if "images" in parts[0] else ():
            part["images"] = [str(folder / name) for name in part.images]
        tables[folder.name] = parts
    mvsa = Mvsa(data / "MVSA_Single")
    rows = ([(p.text, mvsa.classes[p.label], str(p.images[0])) for p in mvsa.posts(name)] for name in SPLITS)
    train, val, test = (pd.DataFrame(part, columns=["text", "label", "images"]) for part in rows)
    tables["mvsa"] = [pd.concat([train, val], ignore_index=True), test]
    reviews = [(review["Text"].replace("|||", " "), str(review["Rating"])) for review in read_reviews(data / "yelp")]
    yelp = pd.DataFrame(reviews, columns=["text", "label"]).sample(frac=1, random_state=0)
    tables["yelp"] = [yelp[500:], yelp[:500]]
    return {name: (train, test) for name, (train, test) in tables.items()}


def drawn(train: pd.DataFrame, size: int, draw: int) -> pd.DataFrame:
    """At random, but with a row of each class."""
    shuffled = train.sample(frac=1, random_state=draw)
    return shuffled.iloc[shuffled.label.duplicated().to_numpy().argsort(kind="stable")][:size]


@dataclass
class Run:
    folder: Path
    seconds: float

    def scores(self, split: str) -> dict[str, Any]:
        return json.loads((self.folder / "results.json").read_text())[split]


@contextmanager
def trained(
    train: pd.DataFrame, test: pd.DataFrame | None, *options: str, cold: bool = False, **variables: str
) -> Iterator[Run]:
    """A whole `mmf_hfn train`. A `cold` one has the encoders in its cache, and no features."""
    with tempfile.TemporaryDirectory() as work:
        command = [Path(sys.executable).with_name("mmf_hfn"), "train", "train.csv", "--text=text"]
        train.to_csv(Path(work, "train.csv"), index=False)
        if test is not None:
            test.to_csv(Path(work, "test.csv"), index=False)
        command += [*options, *(f"--{name}={name}" for name in ("label", "images") if name in train)]
        command += ["--test=test.csv"] * (test is not None)
        if cold:
            Path(work, "mmf_hfn").mkdir()
            Path(work, "mmf_hfn/encoders").symlink_to(usual_cache() / "encoders")
            variables["MMF_CACHE_DIR"] = work
        started = time.perf_counter()
        done = subprocess.run(command, cwd=work, env=os.environ | variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        yield Run(Path(work, "run"), time.perf_counter() - started)


def reported(case: object, figures: dict[str, float]) -> dict[str, float]:
    print(case, {name: round(float(value), 2) for name, value in figures.items()}, file=sys.stderr, flush=True)
    return figures
