"""A sweep's plot: its rows as bars, its scores along the grid, or its validation scores during training."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from mmf_hfn.runs.sweeps.summary import Cell, Summary
from mmf_hfn.utils.files import atomic


def plot_sweep(summary: Summary, file: Path) -> None:
    draw = {"bars": _bars, "grid": _along_grid, "training": _during_training}[summary.sweep.plot]
    with rc_context({"text.parse_math": False}), atomic(file) as draft:
        figure = Figure((8, 4.5), layout="constrained")
        figure.suptitle(summary.sweep.title)
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, summary)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside right center", frameon=False)
        figure.savefig(draft, format="png", dpi=130)


def _spread(cells: list[Cell]) -> tuple[list[float], list[float]]:
    return [np.nan if cell.mean is None else cell.mean for cell in cells], [cell.deviation or 0 for cell in cells]


def _bars(axes: Any, summary: Summary) -> None:
    rows, columns = list(summary.sweep.rows), list(summary.sweep.columns)
    axes.figure.set_figheight(1.5 + len(rows) * (0.15 + 0.1 * len(columns)))
    for place, column in enumerate(columns):
        means, deviations = _spread([summary.cells[row][column] for row in rows])
        centres = np.arange(len(rows)) + 0.8 * ((place + 0.5) / len(columns) - 0.5)
        axes.barh(centres, means, 0.8 / len(columns), xerr=deviations, label=column)
    axes.set(yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.5), xlabel="per cent")


def _along_grid(axes: Any, summary: Summary) -> None:
    lines: dict[str, list[tuple[Any, dict[str, Cell]]]] = {}
    for name, row in summary.sweep.rows.items():
        ((key, value),) = row.point.items()
        setting = key.rpartition(".")[2]
        place = value if isinstance(value, int | float) else str(value)
        lines.setdefault(name.removesuffix(f", {setting} = {value}"), []).append((place, summary.cells[name]))
    for name, points in lines.items():
        for column in summary.sweep.columns:
            label = column if len(lines) == 1 else f"{name}: {column}"
            places, cells = [place for place, _ in points], [row[column] for _, row in points]
            axes.errorbar(places, *_spread(cells), marker="o", capsize=3, label=label)
    axes.set(xlabel=setting, ylabel="per cent")


def _during_training(axes: Any, summary: Summary) -> None:
    for row in summary.sweep.rows:
        for column, cell in summary.cells[row].items():
            updates = sorted({update for curve in cell.curves for update in curve})
            means = [np.mean([curve[update] for curve in cell.curves if update in curve]) for update in updates]
            axes.plot(updates, means, marker=".", label=column if len(summary.sweep.rows) == 1 else f"{row}: {column}")
    axes.set(xlabel="update", ylabel="per cent, on validation")
