"""With 0, 64 and 512 labelled rows, and with all of them."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import Pipeline, make_pipeline

import mmf_hfn
from benchmarks.suite.tables import FOUR, TEST_ROWS, Run, Tables, drawn, reported, trained
from mmf_hfn.utils.scores import calibration_gaps

SIZES, DRAWS = (64, 512), 3
NOT_POLAR = ("emotion_tweets", "climate_frames")
PUBLISHED = {"emotion_tweets": 1, "french_tweets": 1, "arabic_tweets": 1, "climate_frames": 1, "mvsa": 3}
"""The tables that have a published score, each with its number of seeds."""


def tf_idf_model() -> Pipeline:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True)
    return make_pipeline(characters, LogisticRegression(C=30, max_iter=300))


def tf_idf(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    predicted = tf_idf_model().fit(train.text, train.label).predict(test.text)
    return (predicted == test.label).mean(), f1_score(test.label, predicted, average="macro")


def _calibration_by_chance(run: Run) -> float:
    """The error that these confidences would show on so few rows, were they exactly right."""
    confidence = (
        pd.read_csv(run.folder / "held_out.csv").query("split == 'test'").filter(like="p_").max(axis=1).to_numpy()
    )
    draws = np.random.default_rng(0).random((100, len(confidence))) < confidence
    return np.mean([np.abs(calibration_gaps(confidence, correct)).sum() for correct in draws]) / len(confidence)


def accuracy(tables: Tables) -> pd.DataFrame:
    def row(case: tuple[int, int, str]) -> dict[str, object]:
        size, draw, name = case
        train, test = drawn(tables[name][0], size, draw), tables[name][1][:TEST_ROWS]
        with trained(train, test, OMP_NUM_THREADS="1") as run:
            scores, peer = run.scores("test"), tf_idf(train, test)
            figures = {
                "ours": scores["accuracy"],
                "TF-IDF": peer[0],
                "ours F1": scores["macro_f1"],
                "TF-IDF F1": peer[1],
            }
            figures |= {"calibration error": scores["calibration_error"], "by chance": _calibration_by_chance(run)}
        return {"rows": size, "table": name} | reported(case, {key: 100 * value for key, value in figures.items()})

    with ThreadPoolExecutor(os.cpu_count()) as runs:
        means = pd.DataFrame(runs.map(row, product(SIZES, range(DRAWS), tables))).groupby(["rows", "table"]).mean()
    return pd.concat([means, pd.concat({"mean": means.groupby("rows").mean()}, names=["table"]).swaplevel()])


def timing(tables: Tables) -> pd.DataFrame:
    """At 512 rows, against fine-tuning RoBERTa."""
    rows: dict[str, dict[str, float]] = {name: {} for name in FOUR}
    for name, (recipe, options) in product(FOUR, {"ours": [], "fine-tuned": ["--epochs=3"]}.items()):
        with trained(drawn(tables[name][0], 512, 0), None, *options, cold=True) as run:
            rows[name] |= reported(name, {recipe: _accuracy(run, tables[name][1]), f"{recipe}, seconds": run.seconds})
    return pd.DataFrame(rows).T


def setfit(tables: Tables) -> pd.DataFrame:
    """At 64 rows. SETFIT_PYTHON names the Python of an environment that has it."""
    rows = {}
    for name in FOUR:
        train, test = drawn(tables[name][0], 64, 0), tables[name][1]
        with trained(train, None, cold=True) as run:
            test[:TEST_ROWS].to_csv(run.folder.with_name("test.csv"), index=False)
            command = [os.environ["SETFIT_PYTHON"], Path(__file__).with_name("setfit_side.py")]
            subprocess.run(command, cwd=run.folder.parent, stdout=sys.stderr, check=True)
            peer = json.loads(run.folder.with_name("setfit.json").read_text())
            rows[name] = reported(name, {"ours": _accuracy(run, test), "ours, seconds": run.seconds} | peer)
    return pd.DataFrame(rows).T


def _accuracy(run: Run, test: pd.DataFrame) -> float:
    return 100 * mmf_hfn.load(run.folder / "model").evaluate(test[:TEST_ROWS])["accuracy"]


def best(tables: Tables) -> pd.DataFrame:
    """Every training row, and the whole of each published test split."""
    rows = []
    for name, seed in ((name, seed) for name, seeds in PUBLISHED.items() for seed in range(1, seeds + 1)):
        with trained(*tables[name], "--preset=best", f"--seed={seed}") as run:
            figures = {
                f"{split} {key}": 100 * run.scores(split)[key]
                for split in ("val", "test")
                for key in ("accuracy", "macro_f1")
            }
            rows.append({"table": name} | reported(name, figures | {"seconds": run.seconds}))
    return pd.DataFrame(rows).groupby("table").mean()


def precision(tables: Tables) -> pd.DataFrame:
    """The cross-validated accuracy of 512 rows, in int8 and in floating point."""

    def row(name: str) -> dict[str, float]:
        found = {}
        for kind in ("int8", "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"):
            with trained(
                drawn(tables[name][0], 512, 0), None, f"model_config.frozen_hfn.precision={kind}", OMP_NUM_THREADS="1"
            ) as run:
                found[kind] = 100 * run.scores("val")["accuracy"]
        return reported(name, found)

    with ThreadPoolExecutor(os.cpu_count()) as runs:
        return (
            pd.DataFrame(dict(zip(tables, runs.map(row, tables), strict=True))).assign(mean=lambda t: t.mean(axis=1)).T
        )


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
