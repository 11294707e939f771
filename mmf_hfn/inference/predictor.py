"""Predictions from a model folder."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.features.inputs import Batch
from mmf_hfn.inference.model_folder import load_model

_POSTS_PER_BATCH = 64


class Predictor:
    def __init__(self, folder: Path, device: torch.device, precision: str | None = None) -> None:
        self._blueprint, self._network = load_model(folder, device, precision)
        self._device = device
        self.classes = self._blueprint.classes

    def predict_proba(self, posts: Iterable[Post]) -> NDArray[np.float32]:
        """Each post's probabilities (posts, classes), in the order of `classes`."""
        remaining = iter(posts)
        scores = [torch.empty(0, len(self.classes))]
        while batch := list(islice(remaining, _POSTS_PER_BATCH)):
            scores.append(self._outputs(batch)["scores"].cpu())
        return torch.cat(scores).softmax(dim=-1).numpy()

    def predict(self, posts: Iterable[Post]) -> list[str]:
        return [self.classes[best] for best in self.predict_proba(posts).argmax(axis=1)]

    @torch.no_grad()
    def _outputs(self, posts: Sequence[Post]) -> Batch:
        fields = (field for source in self._blueprint.inputs.values() for field in source.encode(posts).items())
        return self._network({name: value.to(self._device) for name, value in fields})


def load(folder: str | Path, device: str | None = None, precision: str | None = None) -> Predictor:
    """Open the `model/` folder that a run left, on a GPU if there is one."""
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    return Predictor(Path(folder).expanduser(), torch.device(device), precision)
