"""The CBOW models against gensim and fastText, on the same tokens and threads, then the paper's claims.

    python -m benchmarks.cbow SENTIMENT140_FOLDER MVSA_FOLDER [speed] [accuracy] [claims]

The first folder has `negative.txt` and `positive.txt`.
"""

import json
import random
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gensim.models import KeyedVectors
from sklearn.linear_model import LogisticRegression

import mmf_hfn
from benchmarks.cbow_claims import SEEDS, over_seeds, print_claims, spread
from benchmarks.fasttext_supervised import trained_fasttext
from benchmarks.measure import best_seconds, machine, measure, mmf_run
from mmf_hfn.corpora import SPLITS, Post
from mmf_hfn.corpora.sentiment140 import Sentiment140
from mmf_hfn.features.words.scanner import scan, tokenize
from mmf_hfn.utils.text_table import text_table

THREADS = torch.get_num_threads()
EPOCHS = 5


def options(data: Path) -> list[str]:
    return ["config=projects/hfn/configs/cbow_lr/sentiment140.yaml", f"dataset_config.sentiment140.data_dir={data}"]


def tokenized(posts: Iterable[Post]) -> list[str]:
    return [" ".join(tokenize(post.text)) for post in posts]


def run_gensim(lines: list[str], mode: str, work: Path) -> tuple[float, float]:
    """Words/s of training, and the whole command's seconds."""
    (work / "tokens.txt").write_text("\n".join(lines) + "\n", "utf-8")
    arguments = ["-m", "benchmarks.gensim_cbow", str(work / "tokens.txt"), mode, str(THREADS), str(work)]
    cost = measure(["python", *arguments], work)
    timing = json.loads((work / "gensim.json").read_text())
    return timing["words"] / timing["seconds"], cost.seconds


def training_speed(data: Path, name: str, work: Path) -> list[list[str]]:
    results, cost = mmf_run(options(data), work, name)
    counts = json.loads((work / name / "model/vocabulary.json").read_text("utf-8"))["counts"]
    words, seconds = EPOCHS * sum(counts), results["training"]["seconds"]
    lines = tokenized(Sentiment140(data).posts("train"))
    tries = range(3 if name == "usual" else 1)  # gensim's rate varies, and it gets its best
    rates = {f"gensim, from a {mode}": max(run_gensim(lines, mode, work) for _ in tries) for mode in ("file", "list")}
    best = max(rate for rate, _ in rates.values())
    rates["mmf_run"] = words / (seconds - results["training"]["seconds_validating_and_saving"]), cost.seconds
    rates["mmf_run, with validation and checkpoints"] = words / seconds, cost.seconds
    return [
        [f"{name}: {who}", f"{r / 1e6:.2f}", f"{r / best:.1f}x", f"{whole:.1f}"] for who, (r, whole) in rates.items()
    ]


def train_fasttext(posts: list[Post], lines: list[str], seed: int, pairs: bool, work: Path) -> Any:
    examples = [f"__label__{post.label} {line}\n" for post, line in zip(posts, lines, strict=True)]
    random.Random(seed).shuffle(examples)
    (work / "fasttext.txt").write_text("".join(examples), "utf-8")
    return trained_fasttext(work / "fasttext.txt", 1 + pairs, THREADS)


def accuracy(data: Path, work: Path) -> None:
    corpus = Sentiment140(data)
    known = [*corpus.posts("train"), *corpus.posts("val")]  # the peers need no validation, and train on it too
    test = list(corpus.posts("test"))
    lines, test_lines, truth = tokenized(known), tokenized(test), np.array([post.label for post in test])

    def fasttext_accuracy(seed: int, pairs: bool) -> float:
        found = train_fasttext(known, lines, seed, pairs, work).predict(test_lines)[0]
        return np.mean([int(labels[0][-1]) for labels in found] == truth)

    run_gensim(lines, "list", work)
    vectors = KeyedVectors.load_word2vec_format(work / "gensim.bin", binary=True)
    means = [
        [vectors.get_mean_vector(t.split() or [""], pre_normalize=False) for t in part] for part in (lines, test_lines)
    ]
    regression = LogisticRegression(max_iter=1000).fit(means[0], [post.label for post in known])

    rows = [["majority class", spread([np.bincount(truth).max() / len(truth)])]]
    rows.append(["gensim, then logistic regression", spread([regression.score(means[1], truth)])])
    for pairs, suffix in ((False, ""), (True, ", word pairs")):
        rows.append([f"fastText{suffix}", spread([fasttext_accuracy(seed, pairs) for seed in SEEDS])])
        rows.append(
            [f"cbow_lr{suffix}", over_seeds([*options(data), f"model_config.cbow_lr.word_pairs={pairs}"], work)[0]]
        )
    spelt = "model_config.cbow_lr={word_pairs: true, character_ngrams: true}"
    rows.append(["cbow_lr, word pairs and runs of characters", over_seeds([*options(data), spelt], work)[0]])
    for windows in ("overhanging", "inside"):
        setting = f"model_config.cbow_lr.sentiment_windows={windows}"
        rows.append([f"cbow_lr, {windows} windows", over_seeds([*options(data), setting], work)[0]])
    print(text_table([["Sentiment140, held-out tenth", "accuracy"], *rows]), end="\n\n", flush=True)


def prediction(data: Path, work: Path) -> None:
    posts = [post for split in SPLITS for post in Sentiment140(data).posts(split)]
    texts, every_line = [post.text for post in posts], tokenized(posts)

    def in_bulk() -> list[str]:
        """The quickest way to hand it our tokens: one call of the scanner, and spaces put in by NumPy."""
        found = scan(texts)
        places = np.concatenate([found.bounds[1:], found.bounds[found.offsets[1:]]])
        marks = np.repeat(np.array([32, 10], np.uint32), [len(found.hashes), len(texts)])
        return np.insert(found.letters, places, marks).tobytes().decode("utf-32-le").split("\n")[:-1]

    ours, theirs = mmf_hfn.load(work / "usual/model"), train_fasttext(posts, every_line, 0, False, work)
    rates = {
        "fastText, with our tokenizer": len(texts) / best_seconds(lambda: theirs.predict(in_bulk())),
        "fastText, given the tokens": len(texts) / best_seconds(lambda: theirs.predict(every_line)),
        "cbow_lr, from raw text": len(texts) / best_seconds(lambda: ours.predict(texts)),
    }
    rows = [[who, f"{rate:,.0f}", f"{rate / next(iter(rates.values())):.1f}x"] for who, rate in rates.items()]
    print(text_table([["prediction", "tweets/s", "ratio"], *rows]), end="\n\n", flush=True)


def speed(data: Path, work: Path) -> None:
    (work / "ten").mkdir()
    for file in data.glob("*tive.txt"):
        (work / "ten" / file.name).write_bytes(10 * (file.read_bytes().rstrip() + b"\n"))
    mmf_run(["config=projects/hfn/configs/cbow_lr/demo.yaml"], work, "compiled")  # once for each install
    rows = [*training_speed(data, "usual", work), *training_speed(work / "ten", "tenfold", work)]
    print(text_table([["training", "M words/s", "ratio", "whole command, s"], *rows]), end="\n\n", flush=True)
    prediction(data, work)


def main(data: Path, mvsa: Path, work: Path, chosen: list[str]) -> None:
    parts = {
        "speed": lambda: speed(data, work),
        "accuracy": lambda: accuracy(data, work),
        "claims": lambda: print_claims(options(data), data, mvsa, work),
    }
    print(machine(), end="\n\n")
    for name in chosen or parts:
        parts[name]()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute(), Path(folder), sys.argv[3:])
