"""The one dataset class, for every corpus and every model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from mmf.common.sample import Sample
from mmf.datasets.base_dataset import BaseDataset
from omegaconf import DictConfig
from torch import Tensor

from mmf_hfn.corpora import Split
from mmf_hfn.corpora.index import SplitIndex
from mmf_hfn.corpora.tables.labels import scale_values
from mmf_hfn.datasets.class_weights import class_weights
from mmf_hfn.features.inputs import Batch, Input
from mmf_hfn.reports.held_out import HeldOut
from mmf_hfn.utils.files import digest
from mmf_hfn.utils.scores import Confusion, calibration_gaps


class PostDataset(BaseDataset):
    """Gives `id` (a post's place in the split), `targets`, any `weights` and `intensities`, and each input's fields."""

    def __init__(
        self, name: str, config: DictConfig, split: Split, inputs: Mapping[str, Input], with_targets: bool = True
    ) -> None:
        super().__init__(name, config, split.name)
        self.split = split
        self.index = SplitIndex(split)
        self.columns = {name: source.column(split) for name, source in inputs.items()}
        self.identity: dict[str, Any] = {}
        """Stands in for that of a model which knows nothing of its inputs."""
        self.ordered = False
        self.confusion: Confusion | None = None
        """Of the scores that were last summarized."""
        self._with_targets = with_targets
        self._class_weights: Tensor | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker only gathers, and needs neither the corpus nor MMF's logger."""
        return {name: value for name, value in vars(self).items() if name not in ("split", "writer", "_ids")}

    def weigh_classes(self, setting: str | Mapping[Any, float] | None) -> None:
        if setting is not None:
            self._class_weights = torch.from_numpy(class_weights(setting, self.split.corpus.classes, self.index.labels))

    def class_shares(self) -> Tensor:
        """Each class's share of the loss. One more post of each keeps every share above 0."""
        labels = torch.from_numpy(self.index.labels)
        counts = labels[labels >= 0].bincount(minlength=len(self.split.corpus.classes))
        weighted = 1.0 + counts * (1 if self._class_weights is None else self._class_weights)
        return weighted / weighted.sum()

    def __len__(self) -> int:
        return len(self.index.labels)

    def __getitem__(self, post: int) -> Sample:
        fields = self.__getitems__([post]).items()
        return Sample({name: field[0] if isinstance(field, Tensor | list) else field for name, field in fields})

    def __getitems__(self, indices: Sequence[int]) -> Batch:
        """A finished batch, which passes through MMF's collator as it is."""
        posts = torch.from_numpy(np.array(indices))
        batch = {"id": posts}
        if self._with_targets:
            batch["targets"] = torch.from_numpy(self.index.labels.take(posts.numpy())).long()
            if self._class_weights is not None:
                batch["weights"] = self._class_weights[batch["targets"]]
            if self.index.intensities is not None:
                batch["intensities"] = torch.from_numpy(self.index.intensities.take(posts.numpy()))
        for column in self.columns.values():
            batch |= column.gather(posts)
        return batch

    def prepare_batch(self, batch: Any) -> Any:
        batch = super().prepare_batch(batch)
        for column in self.columns.values():
            batch.update(column.finish(batch))
        return batch

    @property
    def lengths(self) -> Tensor | None:
        return next((column.lengths for column in self.columns.values() if column.lengths is not None), None)

    @property
    def fingerprint(self) -> str:
        return digest(self.index.fingerprint, [column.fingerprint for column in self.columns.values()])

    @property
    def masked_images(self) -> dict[str, str]:
        return {file: cause for column in self.columns.values() for file, cause in column.problems.items()}

    def summarize(self, report: Any) -> dict[str, Any]:
        """The scores for `results.json`. Over all groups, accuracy is their mean weighted by size."""
        truth, predicted = report["targets"].cpu().numpy(), report["scores"].argmax(dim=-1).cpu().numpy()
        classes = len(self.split.corpus.classes)
        self.confusion = Confusion.of(truth, predicted, classes)
        summary = self.confusion.summary()
        confidence = report["scores"].float().softmax(dim=-1).amax(dim=-1).cpu().numpy()
        summary["calibration_error"] = float(
            np.abs(calibration_gaps(confidence, truth == predicted)).sum() / len(truth)
        )
        if self.ordered:
            summary |= self.confusion.on_a_scale(scale_values(self.split.corpus.classes))
        groups = self.index.groups[report["id"].cpu().numpy()]
        for number, name in enumerate(self.index.group_names):
            part = Confusion.of(truth[groups == number], predicted[groups == number], classes)
            summary.setdefault("groups", {})[name] = part.summary()
        return summary

    def held_out(self, report: Any) -> HeldOut:
        order = report["id"].argsort()
        return HeldOut(
            self.split, report["scores"][order].float().cpu().numpy(), report["targets"][order].cpu().numpy()
        )

    def format_for_prediction(self, report: Any) -> list[dict[str, Any]]:
        classes = self.split.corpus.classes
        probabilities = report["scores"].float().softmax(dim=-1).tolist()
        return [
            {"id": self._ids[post], "label": classes[row.index(max(row))]}
            | {f"p_{name}": value for name, value in zip(classes, row, strict=True)}
            for post, row in zip(report["id"].tolist(), probabilities, strict=True)
        ]

    @cached_property
    def _ids(self) -> list[str]:
        return [post.id for post in self.split]
