"""A model's scores on a labelled table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.reports.predictions import Predicted
from mmf_hfn.utils.scores import CALIBRATION_BINS, Confusion, calibration_gaps
from mmf_hfn.utils.text_table import figure, text_table

_ACCURACIES, _CUTS = (0.9, 0.95), 1000


class Tally:
    """Counts, which do not grow with the table."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes, self.counts = classes, np.zeros((len(classes), len(classes)), np.int64)
        self._gaps, self._by_confidence, self._unlabelled = np.zeros(CALIBRATION_BINS), np.zeros((2, _CUTS + 1)), 0

    def add(self, posts: Sequence[Post], probabilities: NDArray[np.float32]) -> None:
        answered = ~np.isnan(probabilities[:, 0])
        labelled = [place for place, post in enumerate(posts) if post.label is not None and answered[place]]
        self._unlabelled += sum(post.label is None for post in posts)
        truth = np.array([posts[place].label for place in labelled], np.int64)
        predicted, confidence = probabilities[labelled].argmax(axis=1), probabilities[labelled].max(axis=1)
        self.counts += Confusion.of(truth, predicted, len(self._classes)).counts
        self._gaps += calibration_gaps(confidence, truth == predicted)
        cuts = (confidence.astype(float) * _CUTS).astype(int)
        self._by_confidence += [np.bincount(cuts, weights, _CUTS + 1) for weights in (None, truth == predicted)]

    def scores(self, scale: Sequence[float] | None = None) -> dict[str, Any]:
        """`calibration_error` is the mean gap between confidence and accuracy, over equal bins of confidence."""
        confusion = Confusion(self.counts)
        each = {name: getattr(confusion, name).tolist() for name in ("precision", "recall", "f1", "support")}
        return confusion.summary() | {
            **(confusion.on_a_scale(scale) if scale else {}),
            "calibration_error": float(np.abs(self._gaps).sum() / self.counts.sum()),
            "unlabelled": self._unlabelled,
            "accept_unread": [*map(self._accepted_at, _ACCURACIES)],
            "classes": {label: {name: each[name][place] for name in each} for place, label in enumerate(self._classes)},
            "confusion_matrix": self.counts.tolist(),
        }

    def _accepted_at(self, accuracy: float) -> dict[str, float | None]:
        """The most rows whose confidence is at least some cut, and of which `accuracy` are right.

        They must be enough to allow for one mistake, or a single right row would pass.
        """
        rows, right = self._by_confidence[:, ::-1].cumsum(axis=1)[:, ::-1]
        passing = (right >= accuracy * rows - 1e-9) & (rows * (1 - accuracy) >= 1 - 1e-9) & (self._by_confidence[0] > 0)
        if not passing.any():
            return {"accuracy": accuracy, "share": 0.0, "confidence": None}
        cut = int(passing.argmax())
        return {"accuracy": accuracy, "share": float(rows[cut] / rows[0]), "confidence": cut / _CUTS}


def evaluate(batches: Predicted, classes: Sequence[str], scale: Sequence[float] | None = None) -> dict[str, Any]:
    tally = Tally(classes)
    for posts, probabilities in batches:
        tally.add(posts, probabilities)
    if not tally.counts.any():
        raise UserError("No row has both a post and a label, so there is nothing to score.")
    return tally.scores(scale)


def evaluation_text(scores: dict[str, Any]) -> str:
    classes = scores["classes"]
    totals = [[name, figure(value)] for name, value in scores.items() if isinstance(value, int | float)]
    each = [[label, *map(figure, values.values())] for label, values in classes.items()]
    matrix = [[label, *map(figure, row)] for label, row in zip(classes, scores["confusion_matrix"], strict=True)]
    tables = (totals, [["class", *next(iter(classes.values()))], *each], [["true \\ predicted", *classes], *matrix])
    accepted = (
        f"At {cut['accuracy']:.0%} accuracy, "
        + (
            f"{cut['share']:.0%} of the rows can be accepted unread: "
            f"those with a confidence of {cut['confidence']} or more."
            if cut["share"]
            else "too few rows can be accepted unread to tell."
        )
        for cut in scores["accept_unread"]
    )
    return "\n\n".join([*map(text_table, tables), "\n".join(accepted)])
