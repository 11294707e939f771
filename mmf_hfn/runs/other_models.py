"""Training with another model's help: going on from its weights, or learning from its labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from mmf_hfn.corpora.tables.learnt_rows import LEARNT_ROWS
from mmf_hfn.corpora.tables.saving import save_table
from mmf_hfn.corpora.tables.table import Table
from mmf_hfn.errors import UserError
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.inference.manifest import opened_manifest
from mmf_hfn.utils.progress import log, progress_bar

_NOT_CARRIED_OVER = ("text_training", "image_width", "vocabulary")
_GO_ON = ("frozen_hfn", "hfn", "cbow_lr", "cbow_da_lr")
_FIRST_ROWS = 64


class OtherModel:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()
        with opened_manifest(self.folder) as self._manifest:
            self.name, self.data = self._manifest["model"], TrainingData.from_json(self._manifest)

    @property
    def known_classes(self) -> dict[str, Any]:
        return {"names": self.data.classes, "ordered": self.data.ordered, "label_type": self.data.label_type}

    def settings_to_go_on(self) -> dict[str, Any]:
        """By their dotted keys."""
        if self.name not in _GO_ON or "runtime" in self._manifest:
            raise UserError(
                f"--from takes the model folder of a run of {', '.join(_GO_ON)}, and {self.folder} is not one."
            )
        settings = self._manifest["settings"] | {
            name: str(self.folder / Path(part).name) for name, part in self._manifest["parts"].items()
        }
        if self.name == "frozen_hfn":
            settings["text_encoders"] = [
                settings.pop(name) for name in sorted(settings) if name.startswith("text_encoder")
            ]
        own = {name: value for name, value in settings.items() if name not in _NOT_CARRIED_OVER}
        rows = self.folder / LEARNT_ROWS
        if not rows.is_file():
            log.warning(
                "%s does not record its training rows. If the table has any, both scores flatter.",
                self.folder,
            )
        return {
            "training.start_from": str(self.folder),
            "dataset_config.posts.learnt_rows": str(rows) if rows.is_file() else None,
            f"model_config.{self.name}": own
            | ({} if self.name == "cbow_lr" else {"image_encoder": own.get("image_encoder")}),
        }

    def label_rows(self, table: Table, label: str, seconds: float | None, seed: int, folder: Path) -> Path:
        """A copy of the table with the column `label`: its own labels, and else this model's, while time lasts."""
        from mmf_hfn.corpora.tables.labels import Classes
        from mmf_hfn.features.photos import MASKED
        from mmf_hfn.inference.predictor import load
        from mmf_hfn.inference.requests import check_photos
        from mmf_hfn.reports.predictions import likeliest

        deadline, teacher = monotonic() + (seconds or np.inf), load(self.folder)
        posts = list(table.posts(Classes(self.data.classes)))
        labels = [None if post.label is None else self.data.classes[post.label] for post in posts]
        order = [
            place for place in np.random.default_rng(seed).permutation(len(posts)).tolist() if labels[place] is None
        ]
        done = photos = masked = 0
        with progress_bar("Labelling", len(order), " rows") as bar:
            for places in _in_time(order, teacher.runtime.posts_per_batch, deadline):
                batch = [posts[p] if teacher.runtime.reads_images else replace(posts[p], images=()) for p in places]
                scored = teacher.runtime.score(batch)
                photos, masked = photos + scored.photos, masked + scored.counts.get(MASKED, 0)
                check_photos(masked, photos, "missing or broken", next(iter(scored.masked), None))
                for place, found in zip(places, likeliest(scored.probabilities, self.data.classes), strict=True):
                    labels[place] = found
                done += len(places)
                bar.update(len(places))
        log.info("The teacher labelled %s of the %s rows that had no label.", f"{done:,}", f"{len(order):,}")
        return save_table(table, folder, {label: labels})


def _in_time(places: list[int], most: int, deadline: float) -> Iterator[list[int]]:
    start, size = 0, _FIRST_ROWS
    while start < len(places) and size > 0:
        began = monotonic()
        yield places[start : start + size]
        start, size = start + size, int(min(most, (deadline - monotonic()) * size / max(1e-3, monotonic() - began)))
