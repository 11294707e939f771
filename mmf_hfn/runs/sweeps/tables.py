"""A sweep's table as Markdown, LaTeX and CSV, and the list of its runs."""

import re
from collections.abc import Callable
from pathlib import Path

from mmf_hfn.reports.table_files import write_table
from mmf_hfn.runs.sweeps.latex import as_latex
from mmf_hfn.runs.sweeps.summary import Cell, Summary
from mmf_hfn.utils.files import atomic

_FIGURES = ("mean", "deviation", "seeds", "paper", "p_value", "p_uncorrected", "low", "high")


def write_tables(summary: Summary, folder: Path) -> str:
    """Returns the Markdown."""
    markdown = _markdown(summary)
    for name, text in (("table.md", markdown), ("table.tex", _latex(summary))):
        with atomic(folder / name) as draft:
            draft.write_text(text, "utf-8")
    figures = [
        [
            row,
            column,
            c.mean,
            c.deviation,
            len(c.values),
            c.paper,
            c.p_value,
            c.p_uncorrected,
            *(c.interval or [None] * 2),
        ]
        for row, cells in summary.cells.items()
        for column, c in cells.items()
    ]
    names = {"row": str, "column": str}
    write_table(folder / "table.csv", names | dict.fromkeys(_FIGURES, float), [figures], warn=False)
    runs = [
        [*place, run.seed, run.fold or None, run.tuned, f"runs/{run.name}"]
        for place, cell in summary.runs.items()
        for run in cell
    ]
    write_table(
        folder / "runs.csv", names | {"seed": int, "fold": int, "tuned": str, "folder": str}, [runs], warn=False
    )
    return markdown


def _rows(summary: Summary, plain: Callable[[str], str], score: Callable[[Cell], str]) -> list[list[str]]:
    """Beside each column, one for the paper's figures and one for p, where it has any."""
    columns = [["", *map(plain, summary.cells)]]
    for name in summary.sweep.columns:
        cells = [row[name] for row in summary.cells.values()]
        columns.append([plain(name), *("-" if cell.mean is None else score(cell) for cell in cells)])
        if any(cell.paper is not None for cell in cells):
            columns.append(["paper", *("" if cell.paper is None else f"{cell.paper:.2f}" for cell in cells)])
        if any(cell.p_value is not None for cell in cells):
            columns.append(["p", *("" if cell.p_value is None else f"{cell.p_value:.2g}" for cell in cells)])
    return [list(row) for row in zip(*columns, strict=True)]


def _mean(cell: Cell, seeds: int) -> str:
    deviation = "" if cell.deviation is None else f" ± {cell.deviation:.2f}"
    return f"{cell.mean:.2f}{deviation}" + (f" (n = {len(cell.values)})" if len(cell.values) < seeds else "")


def _interval(cell: Cell) -> str:
    return "({:.1f}, {:.1f})".format(*cell.interval) if cell.interval else ""


def _caption(summary: Summary) -> str:
    sweep, seeds = summary.sweep, len(summary.sweep.seeds)
    spread = f"the mean ± standard deviation of {seeds} seeds" if seeds > 1 else "from one seed"
    sentences = [
        sweep.title,
        f"In per cent, {spread}" + f", by {sweep.folds}-fold cross-validation" * bool(sweep.folds),
    ]
    if sweep.folds or seeds > 1:
        sentences.append(f"In brackets is the mean's 95% interval over the {'folds' if sweep.folds else 'seeds'}")
    if sweep.tune:
        sentences.append(
            f"Each row's {' and '.join(key.rpartition('.')[2] for key in sweep.tune)} is tuned on validation"
        )
    if sweep.compare_with:
        sentences.append(
            f"p is from a paired t-test over the test posts against {sweep.compare_with}, with Holm's correction"
        )
    return ". ".join(sentences) + "."


def _markdown(summary: Summary) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\|<>*`\[\]]", r"\\\g<0>", " ".join(text.split()))

    rows = _rows(summary, plain, lambda cell: f"{_mean(cell, len(summary.sweep.seeds))} {_interval(cell)}".strip())
    rows.insert(1, [":--", *["--:"] * (len(rows[0]) - 1)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)
    return f"{plain(_caption(summary))}\n\n{lines}"


def _latex(summary: Summary) -> str:
    """Intervals go under their means, and long headings on two lines, so that the table fits a page."""

    def stacked(*lines: str) -> str:
        return r"\begin{tabular}[t]{@{}r@{}}" + r" \\ ".join(lines) + r"\end{tabular}" if all(lines) else lines[0]

    def score(cell: Cell) -> str:
        mean = as_latex(_mean(cell, len(summary.sweep.seeds)))
        small = cell.interval and rf"{{\scriptsize {_interval(cell)}}}"
        return stacked(rf"\textbf{{{mean}}}" if cell.is_best else mean, small or "")

    head, *body = _rows(summary, as_latex, score)
    head = [stacked(*name.split(" ", 1)) if len(name) > 14 and " " in name else name for name in head]
    label = "-".join(re.findall("[a-z0-9]+", summary.sweep.title.lower())) or "sweep"
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering" + r"\footnotesize\setlength{\tabcolsep}{3pt}" * (len(head) > 4),
        rf"\caption{{{as_latex(_caption(summary))} The best of the measured scores is in bold.}}",
        rf"\label{{tab:{label}}}\smallskip",
        rf"\begin{{tabular}}{{l{'r' * (len(head) - 1)}}}",
        r"\toprule",
        " & ".join(head) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
