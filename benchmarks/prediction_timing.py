"""The one way in which both sides of `against_autogluon.py` read and are timed. It imports neither."""

import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd


def read_posts(tables: Path, split: str) -> pd.DataFrame:
    frame = pd.read_csv(tables / f"{split}.csv", keep_default_na=False).drop(columns="id")
    return frame.assign(photo=[str(tables / photo) for photo in frame["photo"]])


def time_prediction(predict: Callable[[pd.DataFrame], Iterable[str]], posts: pd.DataFrame) -> dict[str, float]:
    """From raw text and photos, with the model loaded and warm."""
    unlabelled = posts.drop(columns="sentiment")
    predict(unlabelled[:16])
    started = time.perf_counter()
    labels = list(predict(unlabelled))
    seconds = time.perf_counter() - started

    latencies = []
    for row in range(20):
        started = time.perf_counter()
        predict(unlabelled[row : row + 1])
        latencies.append(time.perf_counter() - started)
    return {
        "accuracy": float((posts["sentiment"] == labels).mean()),
        "posts_per_second": len(posts) / seconds,
        "latency": statistics.median(latencies),
    }
