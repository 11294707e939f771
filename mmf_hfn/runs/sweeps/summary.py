"""The scores of a sweep's finished runs, cell by cell."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from mmf_hfn.runs.folder import DETAILS, RESULTS
from mmf_hfn.runs.sweeps.plan import Column, Run, Sweep
from mmf_hfn.utils.progress import log


@dataclass
class Cell:
    """Scores are in per cent, one for each finished seed."""

    values: list[float] = field(default_factory=list)
    paper: float | None = None
    p_value: float | None = None
    curves: list[dict[int, float]] = field(default_factory=list)
    """Each seed's validation score by update."""

    @property
    def mean(self) -> float | None:
        return float(np.mean(self.values)) if self.values else None

    @property
    def deviation(self) -> float | None:
        return float(np.std(self.values, ddof=1)) if len(self.values) > 1 else None


@dataclass(frozen=True)
class Summary:
    sweep: Sweep
    cells: dict[str, dict[str, Cell]]
    """By row, then column. Quoted rows come first."""


def summarize(sweep: Sweep, runs: Mapping[tuple[str, str], Sequence[Run]], folder: Path) -> Summary:
    finished = {place: [found for run in cell if (found := _read(folder / run.name))] for place, cell in runs.items()}
    papers = dict(sweep.quoted) | {name: row.paper for name, row in sweep.rows.items()}
    cells: dict[str, dict[str, Cell]] = {row: {} for row in papers}
    for place, (name, column) in enumerate(sweep.columns.items()):
        for row, paper in papers.items():
            own = finished.get((row, name), [])
            cell = cells[row][name] = Cell(paper=paper[place] if paper else None)
            cell.values = [score for run in own if (score := _score(run.get(column.split, {}), column)) is not None]
            for run in own:
                scores = ((entry["update"], _score(entry, column)) for entry in run.get("validations", ()))
                cell.curves.append({update: score for update, score in scores if score is not None})
            if sweep.compare_with not in (None, row) and _is_test_accuracy(column):
                cell.p_value = _paired_p_value(own, finished[str(sweep.compare_with), name])
        if any(finished[row, name] for row in sweep.rows) and not any(cells[row][name].values for row in sweep.rows):
            log.warning("No run's %s has the score of the column '%s'.", RESULTS, name)
    return Summary(sweep, cells)


def _read(folder: Path) -> dict[str, Any]:
    files = [folder / DETAILS, folder / RESULTS] if (folder / RESULTS).exists() else []
    return {key: value for file in files if file.exists() for key, value in json.loads(file.read_bytes()).items()}


def _score(scores: Mapping[str, Any], column: Column) -> float | None:
    value = (scores.get("groups", {}).get(column.group, {}) if column.group else scores).get(column.score)
    return None if value is None else 100 * value


def _is_test_accuracy(column: Column) -> bool:
    return column.score == "accuracy" and column.split == "test" and not column.group


def _paired_p_value(*sides: Sequence[Mapping[str, Any]]) -> float | None:
    """A two-sided paired t-test over the test posts, each scored by the share of seeds that got it right."""
    every = [run for side in sides for run in side]
    tests = {run.get("test_posts") for run in every}
    if not all(sides) or len(tests) > 1 or len(every[0].get("test_correct", "")) < 2:
        return None
    first, second = (np.mean([[*map(int, run["test_correct"])] for run in side], axis=0) for side in sides)
    return float(stats.ttest_rel(first, second).pvalue) if (first != second).any() else 1.0
