"""Posts in the fields that MMF's own models read, for any model that has no blueprint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from torch import Tensor
from torch.nn import functional

from mmf_hfn.blueprints.base import ModelInputs, Settings
from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Column, Input, Workspace
from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.text_inputs import Tokens
from mmf_hfn.features.training_data import TrainingData

KINDS = ("images", "text")
IMAGE_FIELDS = ("image_feature_0", "image_features_0", "image_info_0")  # the second is concat_bert's spelling


class PlainInputs(ModelInputs):
    """Built from `post_inputs`.

    Text is `input_ids`, `input_mask` and `segment_ids`, each (B, L). Images are `image_feature_0`
    (B, max_images, G), and `image_info_0.max_features` (B,) counts the slots in use.
    """

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        self.inputs, reads = {}, settings.get("reads") or KINDS
        self.identity: dict[str, Any] = {"classes": self.classes}
        """What a checkpoint must agree on before its weights are loaded."""
        if "images" in reads:
            self.images = ImageFeatures.from_settings(settings, self.dtype, workspace)
            self.inputs["images"] = _Renamed(self.images, partial(_image_fields, self.images.max_images))
            self.identity |= self.images.identity()
        if "text" in reads:
            tokens = Tokens(
                TextEncoder.obtain(settings["text_encoder"], workspace.cache), settings["max_length"], workspace
            )
            self.inputs["text"] = _Renamed(tokens, _text_fields)
            self.identity["tokenizer"] = tokens.encoder.tokenizer_digest

    def image_width(self, training: Split) -> int:
        return (self.images.width or self.images.ready_made_width(training)) if "images" in self.inputs else 0


def _image_fields(slots: int, batch: Batch) -> Batch:
    features, mask = batch["image_features"], batch["image_mask"]
    padded = functional.pad(features.float() * mask.unsqueeze(-1), (0, 0, 0, slots - mask.size(1)))
    counts = SimpleNamespace(max_features=mask.sum(dim=1))
    return dict(zip(IMAGE_FIELDS, (padded, padded, counts), strict=True))


def _text_fields(batch: Batch) -> Batch:
    """Every row ends in padding: rc10's MMBT reads the last column, which must not depend on batch-mates."""
    mask = batch["input_mask"]
    return {
        name: functional.pad(batch[name] * mask.long(), (0, 1)) for name in ("input_ids", "input_mask", "segment_ids")
    }


class _RenamedColumn(Column):
    def __init__(self, column: Column, fields: Callable[[Batch], Batch]) -> None:
        self._column, self._fields = column, fields
        self.fingerprint, self.lengths, self.problems = column.fingerprint, column.lengths, dict(column.problems)

    def gather(self, posts: Tensor) -> Batch:
        return self._column.gather(posts)

    def finish(self, batch: Batch) -> Batch:
        return self._fields(batch)


@dataclass
class _Renamed(Input):
    source: Input
    fields: Callable[[Batch], Batch]

    def column(self, split: Split) -> Column:
        return _RenamedColumn(self.source.column(split), self.fields)

    def encode(self, posts: Sequence[Post]) -> Batch:
        return self.fields(self.source.encode(posts))

    def release(self) -> None:
        self.source.release()
