"""Whether explanations are true, whether wrong labels are found, and what a student loses."""

import time

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_predict

import mmf_hfn
from benchmarks.measure import best_seconds
from benchmarks.suite.few_labels import tf_idf_model
from benchmarks.suite.tables import FOUR, TEST_ROWS, Tables, drawn, reported, trained
from mmf_hfn.features.word_spans import word_spans

EXPLAINED, FLIPPED, MOST_UNLABELLED = 100, 0.08, 4000
STUDENTS = {"cbow_lr": ["--model=cbow_lr"], "MiniLM": ["--preset=fast", "--epochs=2", "--time-limit=1h"]}


def _without(text: str, order: np.ndarray) -> str:
    """Less the first tenth of its words in `order`, and at least one."""
    spans = word_spans(text)
    for start, end in sorted((spans[place] for place in order[: max(1, round(len(spans) / 10))]), reverse=True):
        text = text[:start] + text[end:]
    return " ".join(text.split()) or "."


def explanations(tables: Tables) -> pd.DataFrame:
    """The points that the label's probability falls by, from a model of 512 rows."""
    rows, generator = {}, np.random.default_rng(0)
    for name in FOUR:
        with trained(drawn(tables[name][0], 512, 0), None) as run:
            model, texts = mmf_hfn.load(run.folder / "model"), tables[name][1].text[:EXPLAINED].tolist()
            model.explain(texts[:2])
            seconds = []
            for call in (model.predict, model.explain):
                started, found = time.perf_counter(), call(texts)
                seconds.append(time.perf_counter() - started)
        labels, whole = [model.classes.index(post["label"]) for post in found.posts], model.predict_proba(texts)
        effects = [np.array([value or 0 for _, value in post["words"]]) for post in found.posts]
        orders = {"top": [[(-own).argsort() for own in effects]]}
        orders["random"] = [[generator.permutation(len(own)) for own in effects] for _ in range(3)]
        falls = {}
        for kind, draws in orders.items():
            cut = np.mean([model.predict_proba([*map(_without, texts, draw)]) for draw in draws], axis=0)
            falls[kind] = 100 * (whole - cut)[np.arange(len(texts)), labels].mean()
        rows[name] = reported(name, falls | {"ratio": falls["top"] / falls["random"], "cost": seconds[1] / seconds[0]})
    return pd.DataFrame(rows).T


def to_check(tables: Tables) -> pd.DataFrame:
    """Of as many first rows as were flipped, the share that were. The two-class tables, at 512 rows."""
    from cleanlab.rank import get_label_quality_scores

    rows = []
    for name, draw in ((name, draw) for name in tables if tables[name][0].label.nunique() == 2 for draw in range(3)):
        train = drawn(tables[name][0], 512, draw).reset_index(drop=True)
        flipped = np.random.default_rng(draw).choice(len(train), round(FLIPPED * len(train)), replace=False)
        labels = train.label.factorize()[0]
        labels[flipped] = 1 - labels[flipped]
        train["label"] = train.label.unique()[labels]
        with trained(train, None) as run:
            first = {"ours": pd.read_csv(run.folder / "to_check.csv").id.to_numpy() - 1}
        probabilities = cross_val_predict(tf_idf_model(), train.text, labels, method="predict_proba")
        first["cleanlab"] = get_label_quality_scores(labels, probabilities).argsort()
        found = {
            who: 100 * np.isin(order[: len(flipped)], flipped).sum() / len(flipped) for who, order in first.items()
        }
        rows.append({"table": name} | reported(name, found))
    return pd.DataFrame(rows).groupby("table").mean()


def students(tables: Tables) -> pd.DataFrame:
    """A teacher of 512 rows labels other training rows. The first student's run saves that table for the second."""
    rows = {}

    def scored(folder: object, test: pd.DataFrame, copies: int) -> tuple[float, float]:
        model, texts = mmf_hfn.load(f"{folder}/model"), test.text[:256].tolist() * copies
        return 100 * model.evaluate(test)["accuracy"], len(texts) / best_seconds(lambda: model.predict(texts), tries=1)

    for name in ("airline_tweets", "finance_news", "sst5"):
        labelled, test = drawn(tables[name][0], 512, 0), tables[name][1][:TEST_ROWS]
        pool = tables[name][0].drop(labelled.index)[:MOST_UNLABELLED][["text"]]
        with trained(labelled, None) as teacher:
            accuracy, rate = scored(teacher.folder, test, 1)
            row = {"unlabelled": len(pool), "teacher": accuracy, "rows/s": rate}
            for student, options in STUDENTS.items():
                with trained(pool, None, f"--teacher={teacher.folder / 'model'}", *options) as run:
                    pool = pd.read_parquet(next(run.folder.glob("tables/*")))[["text", "label"]]
                    own, own_rate = scored(run.folder, test, 40 if student == "cbow_lr" else 2)
                    row |= {f"{student}, points lost": accuracy - own, f"{student}, times as fast": own_rate / rate}
        rows[name] = reported(name, row)
    return pd.DataFrame(rows).T
