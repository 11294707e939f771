"""A sweep's table as Markdown, LaTeX and CSV."""

import csv
import re
from pathlib import Path

from mmf_hfn.reports.table_files import as_plain_text
from mmf_hfn.runs.sweeps.summary import Cell, Summary
from mmf_hfn.utils.files import atomic

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}


def write_tables(summary: Summary, folder: Path) -> str:
    """Returns the Markdown."""
    rows, caption = _rows(summary), _caption(summary)
    markdown = _markdown(rows, caption)
    for name, text in (("table.md", markdown), ("table.tex", _latex(rows, caption))):
        with atomic(folder / name) as draft:
            draft.write_text(text, "utf-8")
    with atomic(folder / "table.csv") as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["row", "column", "mean", "deviation", "seeds", "paper", "p_value"])
        for row, cells in summary.cells.items():
            for column, cell in cells.items():
                names = map(as_plain_text, (row, column))
                table.writerow([*names, cell.mean, cell.deviation, len(cell.values), cell.paper, cell.p_value])
    return markdown


def _rows(summary: Summary) -> list[list[str]]:
    """Beside each column, one for the paper's figures and one for p, where it has any."""
    columns = [["", *summary.cells]]
    for name in summary.sweep.columns:
        cells = [row[name] for row in summary.cells.values()]
        columns.append([name, *(_ours(cell, len(summary.sweep.seeds)) for cell in cells)])
        if any(cell.paper is not None for cell in cells):
            columns.append(["paper", *("" if cell.paper is None else f"{cell.paper:.2f}" for cell in cells)])
        if any(cell.p_value is not None for cell in cells):
            columns.append(["p", *("" if cell.p_value is None else f"{cell.p_value:.2g}" for cell in cells)])
    return [list(row) for row in zip(*columns, strict=True)]


def _ours(cell: Cell, seeds: int) -> str:
    if cell.mean is None:
        return "-"
    deviation = "" if cell.deviation is None else f" ± {cell.deviation:.2f}"
    return f"{cell.mean:.2f}{deviation}" + (f" (n = {len(cell.values)})" if len(cell.values) < seeds else "")


def _caption(summary: Summary) -> str:
    sweep = summary.sweep
    spread = f"the mean ± standard deviation of {len(sweep.seeds)} seeds" if len(sweep.seeds) > 1 else "from one seed"
    test = (
        f" p is from a paired t-test over the test posts, against {sweep.compare_with}." if sweep.compare_with else ""
    )
    return f"{sweep.title}. In per cent, {spread}.{test}"


def _markdown(rows: list[list[str]], caption: str) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\|<>*`\[\]]", r"\\\g<0>", " ".join(text.split()))

    rows = [[*map(plain, row)] for row in rows]
    rows.insert(1, [":--", *["--:"] * (len(rows[0]) - 1)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return f"{plain(caption)}\n\n" + "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def _latex(rows: list[list[str]], caption: str) -> str:
    escapes = str.maketrans(_LATEX)
    head, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows)
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{caption.translate(escapes)}}}"]
    tabular = [rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    return "\n".join([*opening, *tabular, r"\end{tabular}", r"\end{table}", ""])
