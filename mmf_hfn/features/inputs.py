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

NO_KNOWN_WORD = "rows with no known word"

Batch = dict[str, Any]
"""Named tensors with a row for each post, or objects that have `.to(device)`."""


@dataclass(frozen=True)
class Workspace:
    """Where encoders run, and where their outputs are kept."""

    cache: Path
    device: torch.device


class Column(ABC):
    """One input, prepared for every post of a split."""

    fingerprint: str | None = None
    """Identifies the content that was read from files other than the corpus's own."""

    lengths: Tensor | None = None
    """Each post's length, where batches of like length are cheaper."""

    problems: Mapping[str, str] = MappingProxyType({})
    """Each file that is masked, and why."""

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

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        """Counts of what `encode` masked, cut or did not understand when it gave `batch`."""
        return {}
