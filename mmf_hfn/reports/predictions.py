"""The file of predictions."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.errors import one_of
from mmf_hfn.files import atomic

SUFFIXES = (".csv", ".tsv", ".jsonl")
# A spreadsheet with another list separator starts a new cell after these too.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def as_plain_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from reading the cell as a formula."""
    return cell if cell.isalnum() or _NUMBER.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)


def write_predictions(
    batches: Iterable[tuple[Sequence[Post], NDArray[np.float32]]], classes: Sequence[str], file: Path
) -> None:
    """A row for each post: `id`, `label`, and `p_<class>` for each class."""
    suffix = one_of("format for predictions,", file.suffix.lower(), SUFFIXES)
    header = ["id", "label", *(f"p_{name}" for name in classes)]
    cell = str if suffix == ".jsonl" else as_plain_text
    labels = [*map(cell, classes)]
    with atomic(file) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        table = csv.writer(stream, delimiter="\t" if suffix == ".tsv" else ",", lineterminator="\n")
        if suffix != ".jsonl":
            table.writerow(map(cell, header))
        for posts, probabilities in batches:
            columns = (posts, probabilities.argmax(axis=1).tolist(), probabilities.astype(float).round(6).tolist())
            rows = ([cell(post.id), labels[best], *values] for post, best, values in zip(*columns, strict=True))
            if suffix == ".jsonl":
                stream.writelines(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
            else:
                table.writerows(rows)
