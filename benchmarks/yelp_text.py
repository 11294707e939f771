"""Both fine-tuning recipes of `mmf_hfn train` on real Yelp reviews' text, against TF-IDF on the same split.

    python -m benchmarks.yelp_text YELP_FOLDER

The reviews are those of `test/`, split 8:1:1. There are five classes and no photos.
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.measure import measure
from benchmarks.yelp_stand_in import read_reviews
from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.tables.corpus import TableCorpus
from mmf_hfn.utils.text_table import text_table


def tf_idf(table: Path) -> list[float]:
    """Validation and test accuracy, with the penalty chosen on validation."""
    corpus = TableCorpus(str(table), "review", "stars")
    train, val, test = (list(zip(*((p.text, p.label) for p in corpus.posts(split)), strict=True)) for split in SPLITS)
    words = {"ngram_range": (1, 2), "min_df": 2, "sublinear_tf": True}
    models = [make_pipeline(TfidfVectorizer(**words), LogisticRegression(C=c)).fit(*train) for c in (1, 10, 100)]
    best = max(models, key=lambda model: model.score(*val))
    return [best.score(*val), best.score(*test)]


def main(yelp: Path, work: Path) -> None:
    table = work / "reviews.csv"
    with table.open("w", encoding="utf-8", newline="") as stream:
        rows = ([review["Text"].replace("|||", " "), review["Rating"]] for review in read_reviews(yelp))
        csv.writer(stream).writerows([["review", "stars"], *rows])

    scores = {"TF-IDF, logistic regression": tf_idf(table)}
    for preset, epochs in {"fast": 2, "best": 3}.items():
        options = [
            "--text=review",
            "--label=stars",
            f"--preset={preset}",
            f"--epochs={epochs}",
            f"--out={work / preset}",
        ]
        measure(["mmf_hfn", "train", str(table), *options], work / "cache")
        results = json.loads((work / preset / "results.json").read_text())
        scores[f"HFN, {preset}"] = [results[split]["accuracy"] for split in ("val", "test")]
    print(
        text_table([["", "val", "test"], *([name, *(f"{100 * s:.1f}" for s in pair)] for name, pair in scores.items())])
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
