"""Classification scores, from a confusion matrix."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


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
    def weighted_f1(self) -> float:
        return float(np.average(self.f1, weights=self.support))

    def summary(self) -> dict[str, Any]:
        count = int(self.counts.sum())
        occurs = self.support + self.counts.sum(axis=0) > 0
        return {
            "accuracy": int(self.counts.trace()) / count,
            "macro_f1": float(self.f1[occurs].mean()),
            "weighted_f1": self.weighted_f1,
            "majority_accuracy": int(self.support.max()) / count,
            "count": count,
        }
