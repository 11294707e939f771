"""The scores of a sweep's finished runs, cell by cell."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.runs.folder import DETAILS, RESULTS
from mmf_hfn.runs.sweeps.plan import Cells, Column, Run, Sweep
from mmf_hfn.runs.sweeps.statistics import holm, interval, paired_p_value
from mmf_hfn.utils.progress import log
from mmf_hfn.utils.scores import lower_is_better

Results = Mapping[str, Any]
Seeds = list[list[Results]]
"""The results of each seed whose runs have all finished: one for each fold, or just one."""


@dataclass
class Cell:
    """Scores are in per cent.

    Attributes:
        values: one for each finished seed, as the mean of its folds.
        interval: the 95% interval of the mean, over the folds if there are any, and else over the seeds.
        p_value: `p_uncorrected`, after Holm's correction for the rows of its column.
        curves: each run's validation score by update.
    """

    values: list[float] = field(default_factory=list)
    interval: tuple[float, float] | None = None
    paper: float | None = None
    p_uncorrected: float | None = None
    p_value: float | None = None
    is_best: bool = False
    curves: list[dict[int, float]] = field(default_factory=list)

    @property
    def mean(self) -> float | None:
        return float(np.mean(self.values)) if self.values else None

    @property
    def deviation(self) -> float | None:
        return float(np.std(self.values, ddof=1)) if len(self.values) > 1 else None


@dataclass(frozen=True)
class Summary:
    sweep: Sweep
    runs: Cells
    cells: dict[str, dict[str, Cell]]
    """By row, then column. Quoted rows come first."""


def summarize(sweep: Sweep, runs: Cells, folder: Path) -> Summary:
    papers = dict(sweep.quoted) | {name: row.paper for name, row in sweep.rows.items()}
    cells: dict[str, dict[str, Cell]] = {row: {} for row in papers}
    for place, (name, column) in enumerate(sweep.columns.items()):
        finished = {row: _finished_seeds(runs.get((row, name), []), folder) for row in papers}
        own = {row: _cell(finished[row], column, paper[place] if paper else None) for row, paper in papers.items()}
        if sweep.compare_with and column.score == "accuracy" and column.split == "test" and not column.group:
            _test_against(sweep.compare_with, own, finished)
        if means := [cell.mean for cell in own.values() if cell.mean is not None]:
            best = (min if lower_is_better(column.score) else max)(means)
            for cell in own.values():
                cell.is_best = cell.mean is not None and round(cell.mean, 2) == round(best, 2)
        elif any(finished.values()):
            log.warning("No run's %s has the score of the column '%s'.", RESULTS, name)
        for row, cell in own.items():
            cells[row][name] = cell
    return Summary(sweep, runs, cells)


def best_on_validation(runs: Sequence[Run], seed: int, folder: Path) -> str:
    """The tuned values with the best validation accuracy for that seed. A tie goes to the first."""

    def accuracy(tuned: str) -> float:
        seeds = _finished_seeds([run for run in runs if (run.tuned, run.seed) == (tuned, seed)], folder)
        return _cell(seeds, Column(split="val"), None).mean or 0.0

    return max(dict.fromkeys(run.tuned for run in runs), key=accuracy)


def _finished_seeds(runs: Sequence[Run], folder: Path) -> Seeds:
    by_seed: dict[int, list[Results]] = {}
    for run in runs:
        by_seed.setdefault(run.seed, []).append(_read(folder / run.name))
    return [folds for folds in by_seed.values() if all(folds)]


def _read(folder: Path) -> Results:
    files = [folder / DETAILS, folder / RESULTS] if (folder / RESULTS).exists() else []
    return {key: value for file in files if file.exists() for key, value in json.loads(file.read_bytes()).items()}


def _cell(seeds: Seeds, column: Column, paper: float | None) -> Cell:
    cell = Cell(paper=paper)
    found = ([_score(run.get(column.split, {}), column) for run in folds] for folds in seeds)
    if (scores := np.array([folds for folds in found if None not in folds])).size:
        cell.values = scores.mean(axis=1).tolist()
        cell.interval = interval(scores.mean(axis=0).tolist() if scores.shape[1] > 1 else cell.values)
    for run in (run for folds in seeds for run in folds):
        curve = ((entry["update"], _score(entry, column)) for entry in run.get("validations", ()))
        cell.curves.append({update: score for update, score in curve if score is not None})
    return cell


def _score(scores: Results, column: Column) -> float | None:
    value = (scores.get("groups", {}).get(column.group, {}) if column.group else scores).get(column.score)
    return None if value is None else 100 * value


def _test_against(reference: str, cells: Mapping[str, Cell], finished: Mapping[str, Seeds]) -> None:
    """A row is tested only if it was scored on the same posts as the reference."""

    def posts(row: str) -> set[tuple[Any, ...]]:
        return {tuple(run.get("test_posts") for run in folds) for folds in finished[row]}

    if len(posts(reference)) != 1 or None in next(iter(posts(reference))):
        return
    against, rows = _shares_correct(finished[reference]), [row for row in cells if row != reference]
    found = {
        row: paired_p_value(_shares_correct(finished[row]), against)
        for row in rows
        if posts(row) == posts(reference) and len(against) > 1
    }
    for (row, p_value), corrected in zip(found.items(), holm(list(found.values())), strict=True):
        cells[row].p_uncorrected, cells[row].p_value = p_value, corrected


def _shares_correct(seeds: Seeds) -> NDArray[Any]:
    """For each test post of every fold, the share of the seeds that labelled it correctly."""
    return np.mean([[int(mark) for run in folds for mark in run["test_correct"]] for folds in seeds], axis=0)
