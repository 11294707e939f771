"""`details.json`: each validation during training, and which test posts were labelled correctly."""

import json
from pathlib import Path
from typing import Any

from mmf_hfn.runs.folder import DETAILS
from mmf_hfn.utils.files import write_json

FORMAT_VERSION = 1


def record_validation(folder: Path, update: int, scores: dict[str, Any]) -> None:
    """A resumed run replaces the validations that followed its checkpoint."""
    details = _read(folder)
    earlier = [entry for entry in details["validations"] if entry["update"] < update]
    write_json(folder / DETAILS, details | {"validations": [*earlier, {"update": update, **scores}]})


def record_test(folder: Path, report: Any, posts: str) -> None:
    """`posts` identifies the texts and labels, so that only runs on the same ones are paired."""
    correct = (report["scores"].argmax(dim=-1) == report["targets"])[report["id"].argsort()]
    marks = "".join(map(str, correct.int().tolist()))
    write_json(folder / DETAILS, _read(folder) | {"test_posts": posts, "test_correct": marks})


def _read(folder: Path) -> dict[str, Any]:
    file = folder / DETAILS
    return (
        json.loads(file.read_text("utf-8")) if file.exists() else {"format_version": FORMAT_VERSION, "validations": []}
    )
