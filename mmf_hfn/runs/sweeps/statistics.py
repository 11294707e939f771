"""Intervals and tests for a sweep's table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


def interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval of their mean."""
    if len(values) < 2:
        return None
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(np.mean(values) - margin), float(np.mean(values) + margin)


def paired_p_value(first: ArrayLike, second: ArrayLike) -> float:
    """Of a two-sided paired t-test."""
    return float(stats.ttest_rel(first, second).pvalue) if np.not_equal(first, second).any() else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number: the k-th smallest of m is multiplied by m - k + 1, and their order is kept."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected[order.argsort()].tolist()
