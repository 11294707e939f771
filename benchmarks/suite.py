"""The default of `mmf_hfn train` against its peers, on twelve tables and with few labels.

python -m benchmarks.suite DATA_FOLDER [accuracy] [time] [zero_shot]

DATA_FOLDER holds `suite/<table>/{train,test}.csv`, `MVSA_Single` and `yelp`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

import mmf_hfn
from benchmarks.yelp_stand_in import read_reviews
from mmf_hfn.corpora.mvsa import Mvsa

SIZES, DRAWS, TEST_ROWS = (64, 512), 3, 1000
TIMED = ("airline_tweets", "finance_news", "french_tweets", "chinese_takeaway")
NOT_POLAR = ("emotion_tweets", "climate_frames")
Tables = dict[str, tuple[pd.DataFrame, pd.DataFrame]]


def read_tables(data: Path) -> Tables:
    tables = {}
    for folder in sorted(data.glob("suite/*/")):
        parts = [pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False) for name in ("train", "test")]
        for part in parts if "images" in parts[0] else ():
            part["images"] = [str(folder / name) for name in part.images]
        tables[folder.name] = parts
    mvsa = Mvsa(data / "MVSA_Single")
    rows = ([(p.text, mvsa.classes[p.label], str(p.images[0])) for p in mvsa.posts(name)] for name in ("train", "test"))
    tables["mvsa"] = [pd.DataFrame(part, columns=["text", "label", "images"]) for part in rows]
    reviews = [(review["Text"].replace("|||", " "), str(review["Rating"])) for review in read_reviews(data / "yelp")]
    yelp = pd.DataFrame(reviews, columns=["text", "label"]).sample(frac=1, random_state=0)
    tables["yelp"] = [yelp[500:], yelp[:500]]
    return {name: (train, test[:TEST_ROWS]) for name, (train, test) in tables.items()}


def drawn(train: pd.DataFrame, size: int, draw: int) -> pd.DataFrame:
    """At random, but with a row of each class."""
    shuffled = train.sample(frac=1, random_state=draw)
    return shuffled.iloc[shuffled.label.duplicated().to_numpy().argsort(kind="stable")][:size]


def ours(train: pd.DataFrame, test: pd.DataFrame | None, *options: str, **variables: str) -> dict[str, float]:
    """The test scores, and the seconds of the whole command."""
    with tempfile.TemporaryDirectory() as work:
        command = [Path(sys.executable).with_name("mmf_hfn"), "train", "train.csv", "--text=text", "--label=label"]
        train.to_csv(Path(work, "train.csv"), index=False)
        if test is not None:
            test.to_csv(Path(work, "test.csv"), index=False)
        command += [*options, *["--images=images"] * ("images" in train), *["--test=test.csv"] * (test is not None)]
        started = time.perf_counter()
        done = subprocess.run(command, cwd=work, env=os.environ | variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        seconds = time.perf_counter() - started
        scores = {} if test is None else json.loads(Path(work, "run/results.json").read_text())["test"]
        return scores | {"seconds": seconds}


def tf_idf(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True)
    model = make_pipeline(characters, LogisticRegression(C=30, max_iter=300)).fit(train.text, train.label)
    predicted = model.predict(test.text)
    return (predicted == test.label).mean(), f1_score(test.label, predicted, average="macro")


def accuracy(tables: Tables) -> pd.DataFrame:
    def row(case: tuple[int, int, str]) -> dict[str, object]:
        size, draw, name = case
        train, test = drawn(tables[name][0], size, draw), tables[name][1]
        scores, peer = ours(train, test, OMP_NUM_THREADS="1"), tf_idf(train, test)
        figures = {"ours": scores["accuracy"], "TF-IDF": peer[0], "ours F1": scores["macro_f1"], "TF-IDF F1": peer[1]}
        figures["calibration error"] = scores["calibration_error"]
        print(case, figures, file=sys.stderr, flush=True)
        return {"rows": size, "table": name} | {key: 100 * value for key, value in figures.items()}

    with ThreadPoolExecutor(os.cpu_count()) as runs:
        means = pd.DataFrame(runs.map(row, product(SIZES, range(DRAWS), tables))).groupby(["rows", "table"]).mean()
    return pd.concat([means, pd.concat({"mean": means.groupby("rows").mean()}, names=["table"]).swaplevel()])


def timing(tables: Tables) -> pd.DataFrame:
    """At 512 rows, against fine-tuning RoBERTa. Each timed run has the encoders in its cache, and no features."""
    rows = {}
    for name in TIMED:
        train, test = drawn(tables[name][0], 512, 0), tables[name][1]
        row = rows.setdefault(name, {})
        for recipe, options in {"ours": [], "fine-tuned": ["--epochs=3"]}.items():
            with tempfile.TemporaryDirectory() as cache:
                own = Path(os.environ.get("MMF_CACHE_DIR", Path.home() / ".cache/torch/mmf"), "mmf_hfn/encoders")
                Path(cache, "mmf_hfn").mkdir()
                Path(cache, "mmf_hfn/encoders").symlink_to(own)
                row[f"{recipe}, seconds"] = ours(train, None, *options, f"--out={cache}/run", MMF_CACHE_DIR=cache)[
                    "seconds"
                ]
                row[recipe] = 100 * (mmf_hfn.load(f"{cache}/run/model").predict(test.text) == test.label).mean()
    return pd.DataFrame(rows).T


def zero_shot(tables: Tables) -> pd.DataFrame:
    """Against a pipeline whose five stars are merged into the table's classes."""
    from transformers import pipeline

    peer = pipeline("text-classification", "nlptown/bert-base-multilingual-uncased-sentiment", dtype="bfloat16")
    merged = {2: [0, 0, None, 1, 1], 3: [0, 0, 1, 2, 2], 5: range(5)}
    rows = {}
    for name, (_, test) in tables.items():
        if name not in NOT_POLAR:
            test, classes = test[:300], sorted(set(test.label))
            stars = peer(test.text.tolist(), top_k=None, truncation=True, max_length=128)
            sums = pd.DataFrame([{int(entry["label"][0]): entry["score"] for entry in row} for row in stars])
            theirs = sums.T.groupby(dict(enumerate(merged[len(classes)], 1))).sum().idxmax().astype(int)
            found = {
                "ours": mmf_hfn.label(test.text.tolist(), classes=classes),
                "pipeline": [classes[i] for i in theirs],
            }
            rows[name] = {key: 100 * (test.label == labels).mean() for key, labels in found.items()}
    return pd.DataFrame(rows).assign(mean=lambda table: table.mean(axis=1)).T


PARTS = {"accuracy": accuracy, "time": timing, "zero_shot": zero_shot}

if __name__ == "__main__":
    found = read_tables(Path(sys.argv[1]).absolute())
    for part in sys.argv[2:] or PARTS:
        print(PARTS[part](found).round(1).to_string(), end="\n\n", flush=True)
