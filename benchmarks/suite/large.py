"""200,000 long synthetic reviews, against `cbow_lr` and fastText.

Each is ten sentences, drawn from the real Yelp training reviews that have its stars. The test reviews are real.
"""

import random
import re
import tempfile
import time
from pathlib import Path

import pandas as pd

import mmf_hfn
from benchmarks.fasttext_supervised import trained_fasttext
from benchmarks.measure import measure
from benchmarks.suite.tables import Tables, reported
from mmf_hfn.utils.cache import usual_cache

ROWS = 200_000
RECIPES = {"the default, in 3 minutes": "--time-limit=3m", "cbow_lr": "--model=cbow_lr"}


def large(tables: Tables) -> pd.DataFrame:
    (train, test), generator, rows = tables["yelp"], random.Random(0), {}
    sentences = {stars: re.split(r"(?<=[.!?]) ", " ".join(texts)) for stars, texts in train.groupby("label").text}
    labels = generator.choices(list(sentences), k=ROWS)
    table = pd.DataFrame({"text": [" ".join(generator.choices(sentences[s], k=10)) for s in labels], "label": labels})
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "large.csv"), index=False)
        for name, option in RECIPES.items():
            options = [str(file), "--text=text", "--label=label", option, f"--out={folder}/{name}"]
            cost = measure(["mmf_hfn", "train", *options], usual_cache().parent)
            accuracy = 100 * mmf_hfn.load(f"{folder}/{name}/model").evaluate(test)["accuracy"]
            rows[name] = reported(name, {"accuracy": accuracy, "seconds": cost.seconds, "MB": cost.peak_megabytes})
        file.write_text("".join("__label__" + table.label + " " + table.text.str.replace("\n", " ") + "\n"), "utf-8")
        for name, ngrams in {"fastText": 1, "fastText, word pairs": 2}.items():
            started, peer = time.perf_counter(), trained_fasttext(file, ngrams, 2)
            found = [
                label[0].removeprefix("__label__") for label in peer.predict([*test.text.str.replace("\n", " ")])[0]
            ]
            rows[name] = {"accuracy": 100 * (test.label == found).mean(), "seconds": time.perf_counter() - started}
    return pd.DataFrame(rows).T
