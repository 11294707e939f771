"""The CBOW paper's claims, each over five seeds. `cbow.py` runs this."""

import json
import random
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.sentiment140 import Sentiment140
from mmf_hfn.runs.child import run_in_child
from mmf_hfn.utils.text_table import text_table

SEEDS = range(1, 6)
FEW_LABELS = 1000


def spread(accuracies: Sequence[float]) -> str:
    deviation = f" ± {100 * np.std(accuracies, ddof=1):.2f}" if len(accuracies) > 1 else ""
    return f"{100 * np.mean(accuracies):.2f}{deviation}"


def over_seeds(options: list[str], work: Path) -> list[str]:
    """The test accuracy, and the majority class's."""
    scores = []
    for seed in SEEDS:
        places = [f"env.save_dir={work / 'seed'}", f"env.cache_dir={work / 'cache'}"]
        run_in_child([*options, f"training.seed={seed}", *places])
        scores.append(json.loads((work / "seed/results.json").read_text())["test"])
        shutil.rmtree(work / "seed")
    return [spread([test["accuracy"] for test in scores]), spread([scores[0]["majority_accuracy"]])]


def _write_table(posts: Iterable[Post], file: Path) -> Path:
    file.write_text("".join(json.dumps({"text": post.text, "label": post.label}) + "\n" for post in posts))
    return file


def print_claims(sentiment140_options: list[str], data: Path, mvsa: Path, work: Path) -> None:
    runs = {
        f"MVSA: {model}": [f"config=projects/hfn/configs/{model}/mvsa.yaml", f"dataset_config.mvsa.data_dir={mvsa}"]
        for model in ("cbow_lr", "cbow_da_lr")
    }

    corpus = Sentiment140(data)
    train = list(corpus.posts("train"))
    random.Random(0).shuffle(train)
    (work / "rest.txt").write_text("".join(post.text + "\n" for post in train[FEW_LABELS:]), "utf-8")
    parts = {"table": train[:FEW_LABELS], "val": corpus.posts("val"), "test": corpus.posts("test")}
    few = [
        f"dataset_config.posts.{name}={_write_table(posts, work / f'{name}.jsonl')}" for name, posts in parts.items()
    ]
    for weight in (0.5, 0.05):
        alone = [
            "config=projects/hfn/configs/cbow_lr/posts.yaml",
            *few,
            f"model_config.cbow_lr.sentiment_weight={weight}",
        ]
        runs[f"{FEW_LABELS:,} labels, λ = {weight}"] = alone
        more = f"model_config.cbow_lr.unlabelled_text=[{work / 'rest.txt'}]"
        runs[f"{FEW_LABELS:,} labels and {len(train) - FEW_LABELS:,} unlabelled, λ = {weight}"] = [*alone, more]

    for weight in (0, 0.2, 0.5, 0.8, 1):
        runs[f"Sentiment140: λ = {weight}"] = [*sentiment140_options, f"model_config.cbow_lr.sentiment_weight={weight}"]
    rows = [[name, *over_seeds(options, work)] for name, options in runs.items()]
    print(text_table([["the paper's claims", "test accuracy", "majority class"], *rows]), end="\n\n", flush=True)
