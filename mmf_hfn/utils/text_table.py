"""Plain-text tables."""

from collections.abc import Mapping, Sequence
from typing import Any


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return "\n".join(line.rstrip() for line in lines)


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,}" if isinstance(value, int) else f"{value:.4f}"


def results_table(splits: Mapping[str, Mapping[str, Any]]) -> str:
    """A column for each split, a row for each score, then a row for each group's accuracy."""
    columns = [
        {name: value for name, value in scores.items() if name != "groups"}
        | {f"accuracy, {group}": part["accuracy"] for group, part in scores.get("groups", {}).items()}
        for scores in splits.values()
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    return text_table([["", *splits], *([name, *(figure(column.get(name)) for column in columns)] for name in names)])
