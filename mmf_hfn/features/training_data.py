"""What a model takes from its training split, as one value."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.utils.files import digest, locked, write_json


@dataclass(frozen=True)
class TrainingData:
    """Only `classes` is needed. The others shape a new network's weights, or say how later posts are read.

    Attributes:
        ordered: whether the classes lie on a scale, in their order.
        layout: of the table that was trained on, if it was one.
        reads_target: whether the posts had targets. Model folders before version 3 do not say.
        temperature: what the scores are divided by, so that the probabilities are calibrated.
        class_shares: each class's share of the training loss.
        image_moments: the mean and the deviation of each image feature.
    """

    classes: list[str]
    label_type: str = "text"
    ordered: bool = False
    layout: Layout | None = None
    reads_target: bool | None = None
    temperature: float = 1.0
    class_shares: list[float] | None = None
    image_width: int | None = None
    image_moments: list[list[float]] | None = None

    def moments(self, width: int) -> list[list[float]]:
        """Placeholders, if there are none: loaded weights replace them."""
        return self.image_moments or [[0.0] * width, [1.0] * width]

    def for_prediction(self) -> dict[str, Any]:
        """What a model folder keeps besides the weights."""
        return {
            "classes": self.classes,
            "label_type": self.label_type,
            "ordered": self.ordered,
            "reads_target": self.reads_target,
            "temperature": self.temperature,
            "table_columns": self.layout and self.layout.plain_columns(),
            "table_options": self.layout and self.layout.remembered_options(),
        }

    def save_in(self, folder: Path) -> Path:
        content = self.for_prediction() | {name: getattr(self, name) for name in _FOR_TRAINING}
        with locked(file := folder / f"{digest(content)}.json"):
            if not file.exists():
                write_json(file, content)
        return file

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        layout = content["table_columns"] and Layout.of(content["table_columns"], **content.get("table_options", {}))
        optional = {
            name: content[name]
            for name in ("label_type", "ordered", "reads_target", "temperature", *_FOR_TRAINING)
            if name in content
        }
        return cls(content["classes"], layout=layout, **optional)

    @classmethod
    def load(cls, file: Path) -> Self:
        return cls.from_json(json.loads(file.read_text("utf-8")))


_FOR_TRAINING = ("class_shares", "image_width", "image_moments")
