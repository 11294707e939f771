"""What prediction asks of PyTorch or of ONNX Runtime."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.features.training_data import TrainingData


@dataclass(frozen=True)
class Scored:
    """A batch's `probabilities` (B, C), which are NaN for an empty post.

    `counts` has what was masked, cut or not understood, and `masked` the cause for each photo that was.
    """

    probabilities: NDArray[np.float32]
    counts: Mapping[str, int] = field(default_factory=dict)
    masked: Mapping[str, str] = field(default_factory=dict)
    photos: int = 0

    def without_empty(self, posts: Sequence[Post], has_photo: Any) -> Self:
        empty = np.array([not post.text or post.text.isspace() for post in posts]) & np.logical_not(has_photo)
        probabilities = np.where(empty[:, None], np.float32(np.nan), self.probabilities)
        return replace(
            self, probabilities=probabilities, counts={"empty rows, with no label": int(empty.sum()), **self.counts}
        )


class Runtime:
    """`identity` changes whenever the same posts could get other results."""

    name: str
    data: TrainingData
    identity: str
    has_image_input: bool
    posts_per_batch: int

    @property
    def reads_images(self) -> bool:
        return self.has_image_input and (not self.data.layout or "images" in self.data.layout.columns)

    def score(self, posts: Sequence[Post]) -> Scored:
        raise NotImplementedError

    def embed(self, posts: Sequence[Post]) -> tuple[Scored, NDArray[np.float32]]:
        raise UserError(_NEEDS_THE_ORIGINAL)

    def explain(self, posts: Sequence[Post]) -> tuple[Scored, list[dict[str, Any]]]:
        raise UserError(_NEEDS_THE_ORIGINAL)

    def word_space(self, classes: Sequence[Any]) -> Any:
        raise UserError(_NEEDS_THE_ORIGINAL)

    def _probabilities(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        powers = np.exp((scores - scores.max(axis=1, keepdims=True)) / np.float32(self.data.temperature))
        return powers / powers.sum(axis=1, keepdims=True)


_NEEDS_THE_ORIGINAL = "An exported model only predicts. For this, load the model folder that it was exported from."
