"""What a model reads from a post, defined once for both training and prediction."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

import torch
from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.corpora.sources import single_post
from mmf_hfn.errors import UserError

Batch = dict[str, Any]
"""Named tensors with a row for each post, or objects that have `.to(device)`."""


@dataclass
class Workspace:
    """Where encoders run, and where their outputs are kept. `share` is this process's place among those that encode."""

    cache: Path
    device: torch.device
    share: tuple[int, int] = (0, 1)


class Column(ABC):
    """One input, prepared for every post of a split."""

    fingerprint: str | None = None
    """Identifies the content that was read from files other than the corpus's own."""

    lengths: Tensor | None = None
    """Each post's length, where batches of like length are cheaper."""

    problems: Mapping[str, str] = MappingProxyType({})
    """Each file that is masked, and why."""

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker only gathers, so what `finish` needs stays behind."""
        return {name: value for name, value in vars(self).items() if not name.endswith("_for_finish")}

    @abstractmethod
    def gather(self, posts: Tensor) -> Batch:
        """The fields of the posts at these indices. This may run in a data-loader worker."""

    def finish(self, batch: Batch) -> Batch:
        """Further fields, computed in the main process from a batch that is on the device."""
        return {}


class Input(ABC):
    @abstractmethod
    def column(self, split: Split) -> Column:
        """Prepare a whole split, through the cache."""

    @abstractmethod
    def encode(self, posts: Sequence[Post]) -> Batch:
        """The same fields for a few posts, with no cache."""

    def store(self, split: Split) -> None:  # noqa: B027
        """Do the slow part of `column` for some posts, quietly."""

    def adopt(self, batch: Batch) -> Batch:
        """Those of its fields that `batch` lacks, from a list of `text`, with any `target` and `images` or `image`."""
        texts = batch.get("text")
        if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
            raise UserError(
                "This model needs `text` as a list of strings. Give the dataset's text_processor the type as_it_is."
            )
        nothing = [None] * len(texts)
        images = batch.get("images", batch.get("image"))
        columns = zip(
            texts, images if isinstance(images, list | tuple) else nothing, batch.get("target", nothing), strict=True
        )
        return self.encode([single_post(*row) for row in columns])

    def release(self) -> None:  # noqa: B027
        """Let go of any loaded encoder."""

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        """Counts of what `encode` masked, cut or did not understand when it gave `batch`."""
        return {}
