"""A model's scores on a labelled table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mmf_hfn.errors import UserError
from mmf_hfn.reports.predictions import Predicted
from mmf_hfn.utils.scores import CALIBRATION_BINS, Confusion, calibration_gaps
from mmf_hfn.utils.text_table import figure, text_table


def evaluate(batches: Predicted, classes: Sequence[str], scale: Sequence[float] | None = None) -> dict[str, Any]:
    """`calibration_error` is the mean gap between confidence and accuracy, over equal bins of confidence."""
    counts = np.zeros((len(classes), len(classes)), np.int64)
    gaps, unlabelled = np.zeros(CALIBRATION_BINS), 0
    for posts, probabilities in batches:
        answered = ~np.isnan(probabilities[:, 0])
        labelled = [place for place, post in enumerate(posts) if post.label is not None and answered[place]]
        unlabelled += sum(post.label is None for post in posts)
        truth = np.array([posts[place].label for place in labelled], np.int64)
        predicted, confidence = probabilities[labelled].argmax(axis=1), probabilities[labelled].max(axis=1)
        counts += Confusion.of(truth, predicted, len(classes)).counts
        gaps += calibration_gaps(confidence, truth == predicted)
    if not counts.any():
        raise UserError("No row has both a post and a label, so there is nothing to score.")

    confusion = Confusion(counts)
    each = {name: getattr(confusion, name).tolist() for name in ("precision", "recall", "f1", "support")}
    return confusion.summary() | {
        **(confusion.on_a_scale(scale) if scale else {}),
        "calibration_error": float(np.abs(gaps).sum() / counts.sum()),
        "unlabelled": unlabelled,
        "classes": {label: {name: each[name][place] for name in each} for place, label in enumerate(classes)},
        "confusion_matrix": counts.tolist(),
    }


def evaluation_text(scores: dict[str, Any]) -> str:
    classes = scores["classes"]
    totals = [[name, figure(value)] for name, value in scores.items() if isinstance(value, int | float)]
    each = [[label, *map(figure, values.values())] for label, values in classes.items()]
    matrix = [[label, *map(figure, row)] for label, row in zip(classes, scores["confusion_matrix"], strict=True)]
    tables = (totals, [["class", *next(iter(classes.values()))], *each], [["true \\ predicted", *classes], *matrix])
    return "\n\n".join(map(text_table, tables))
