"""Classification scores, from a confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

CALIBRATION_BINS = 15


def calibration_gaps(confidence: NDArray[Any], correct: NDArray[Any]) -> NDArray[Any]:
    """Confidence less accuracy, summed in equal bins of confidence."""
    bins = np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], confidence)
    return np.bincount(bins, confidence - correct, CALIBRATION_BINS)


def best_temperature(scores: NDArray[Any], truth: NDArray[Any]) -> float:
    """What to divide `scores` (N, C) by to make `truth` likeliest. A prior holds it near 1 where the rows are few."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    def cost(logarithm: float) -> float:
        return logarithm**2 / 2 - log_softmax(scores / np.exp(logarithm), axis=1)[np.arange(len(truth)), truth].sum()

    return float(np.exp(minimize_scalar(cost, bounds=(-4, 4)).x))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share of `count`."""
    z2 = 1.96**2 / count
    middle, reach = (share + z2 / 2) / (1 + z2), (z2 * share * (1 - share) + z2**2 / 4) ** 0.5 / (1 + z2)
    return middle - reach, middle + reach


@dataclass(frozen=True)
class Confusion:
    """`counts[truth, predicted]`. A score with nothing to divide by is 0."""

    counts: NDArray[np.int64]

    @classmethod
    def of(cls, truth: NDArray[Any], predicted: NDArray[Any], classes: int) -> Self:
        return cls(np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes))

    @property
    def support(self) -> NDArray[np.int64]:
        return self.counts.sum(axis=1)

    @property
    def precision(self) -> NDArray[np.float64]:
        return self.counts.diagonal() / np.maximum(1, self.counts.sum(axis=0))

    @property
    def recall(self) -> NDArray[np.float64]:
        return self.counts.diagonal() / np.maximum(1, self.support)

    @property
    def f1(self) -> NDArray[np.float64]:
        return 2 * self.counts.diagonal() / np.maximum(1, self.support + self.counts.sum(axis=0))

    @property
    def macro_f1(self) -> float:
        """Over the classes that occur or are predicted, as in scikit-learn."""
        return float(self.f1[self.support + self.counts.sum(axis=0) > 0].mean())

    @property
    def weighted_f1(self) -> float:
        return float(np.average(self.f1, weights=self.support))

    def on_a_scale(self, values: Sequence[float]) -> dict[str, float]:
        """For classes that lie in order at `values`."""
        places, shares = np.arange(len(values)), self.counts / self.counts.sum()
        return {
            "mean_error": float((shares * np.abs(np.subtract.outer(values, values))).sum()),
            "within_one_accuracy": float(shares[np.abs(np.subtract.outer(places, places)) <= 1].sum()),
        }

    def doubt(self, classes: Sequence[str]) -> str | None:
        """Says so if the accuracy is one that always answering the commonest class could give."""
        from scipy.special import bdtrc

        count, correct, commonest = int(self.counts.sum()), int(self.counts.trace()), int(self.support.max())
        if correct == count > commonest or (
            correct > commonest and bdtrc(correct - 1, count, commonest / count) < 0.05
        ):
            return None
        return (
            f"This model is no better than always answering '{classes[int(self.support.argmax())]}'"
            f"{', beyond what chance gives' * (correct > commonest)}: it gets {correct:,} of {count:,} held-out rows "
            f"right, and that gets {commonest:,}. Check the columns and the labels, or add rows."
        )

    def summary(self) -> dict[str, Any]:
        count = int(self.counts.sum())
        return {
            "accuracy": int(self.counts.trace()) / count,
            "macro_f1": self.macro_f1,
            "weighted_f1": self.weighted_f1,
            "majority_accuracy": int(self.support.max()) / count,
            "count": count,
        }


def lower_is_better(score: str) -> bool:
    """Judging by its name."""
    return any(word in score.lower() for word in ("loss", "error", "mae", "mse", "perplexity"))
