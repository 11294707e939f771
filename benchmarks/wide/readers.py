"""Each reader, from its files to its last post, at three sizes."""

import json
import pickle
import time
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.wide import synthetic
from mmf_hfn.corpora.cmu.corpus import Mosi
from mmf_hfn.corpora.mvsa import Mvsa
from mmf_hfn.corpora.semeval import SemEval2013
from mmf_hfn.corpora.sentiment140 import Sentiment140
from mmf_hfn.corpora.tables.corpus import TableCorpus
from mmf_hfn.corpora.twitter import Twitter15
from mmf_hfn.corpora.word_vectors import read_word_vectors
from mmf_hfn.corpora.yelp import Yelp
from tests.support import corpora

SIZES = (60, 3_000, 30_000)
Read = Callable[[], Iterable[object]]


def _training_posts(reader: Callable[..., object], *arguments: object) -> Read:
    return lambda: reader(*arguments).posts("train")


def _table(suffix: str, folder: Path, rows: int) -> Read:
    frame = pd.read_csv(synthetic.write_table(folder / "table.csv", rows, synthetic.TWEETS, []))
    write = {
        "csv": partial(frame.to_csv, index=False),
        "tsv": partial(frame.to_csv, index=False, sep="\t"),
        "jsonl": partial(frame.to_json, orient="records", lines=True),
        "parquet": frame.to_parquet,
        "xlsx": partial(frame.to_excel, index=False),
    }
    write[suffix](file := folder / f"table.{suffix}")
    return _training_posts(TableCorpus, str(file), "text", "label", "images")


def _semeval(folder: Path, rows: int) -> Read:
    lines = "".join(f"{n}\tpositive\t{text}\n" for n, text in enumerate(synthetic.texts(rows, synthetic.TWEETS)))
    for split in ("train", "dev", "test"):
        (folder / f"twitter-2013{split}-A.tsv").write_text(lines)
    return _training_posts(SemEval2013, folder)


def _sentiment140(folder: Path, rows: int) -> Read:
    tweets = synthetic.texts(rows, synthetic.TWEETS)
    for first, label in enumerate(("negative", "positive")):
        (folder / f"{label}.txt").write_text("\n".join(tweets[first::2]))
    return _training_posts(Sentiment140, folder)


def _mmsa(folder: Path, rows: int) -> Read:
    split = {
        "id": [f"video$_${number}" for number in range(rows)],
        "raw_text": synthetic.texts(rows, synthetic.TWEETS),
        "vision": np.ones((rows, 50, 20), np.float32),
        "regression_labels": np.zeros(rows, np.float32),
    }
    (folder / "aligned_50.pkl").write_bytes(pickle.dumps(dict.fromkeys(("train", "valid", "test"), split)))
    return _training_posts(Mosi, folder)


def _word_vectors(folder: Path, rows: int) -> Read:
    values = json.dumps(np.random.default_rng(0).normal(size=300).round(5).tolist(), separators=(" ", ""))[1:-1]
    (folder / "vectors.txt").write_text("".join(f"word{number} {values}\n" for number in range(rows)))
    return partial(read_word_vectors, folder / "vectors.txt")


READERS: dict[str, Callable[[Path, int], Read]] = {
    **{suffix: partial(_table, suffix) for suffix in ("csv", "tsv", "jsonl", "parquet", "xlsx")},
    "Yelp": lambda folder, rows: _training_posts(Yelp, synthetic.write_yelp(folder, rows)),
    "MVSA": lambda folder, rows: _training_posts(Mvsa, corpora.write_mvsa(folder, corpora.agreeing(rows))),
    "Twitter": lambda folder, rows: _training_posts(Twitter15, corpora.write_twitter(folder, posts=rows)),
    "CMU, the SDK's": lambda folder, rows: _training_posts(Mosi, corpora.write_sdk(folder, more_videos=rows // 6)),
    "CMU, MMSA's": _mmsa,
    "SemEval": _semeval,
    "Sentiment140": _sentiment140,
    "word vectors": _word_vectors,
}


def table(work: Path) -> list[list[str]]:
    rows = [["", *(f"ms, {size:,} rows" for size in SIZES), f"peak MB of Python's heap, {SIZES[-1]:,} rows"]]
    for name, write in READERS.items():
        cells = []
        for size in SIZES:
            (folder := work / f"{name}-{size}").mkdir()
            read = write(folder, size)
            started = time.perf_counter()
            sum(1 for _ in read())
            cells.append(f"{1000 * (time.perf_counter() - started):,.0f}")
        tracemalloc.start()
        sum(1 for _ in read())
        rows.append([name, *cells, f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f}"])
        tracemalloc.stop()
    return rows
