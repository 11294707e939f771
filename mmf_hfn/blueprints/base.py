"""What every model says about itself, with no reference to MMF."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.corpora import Corpus, Post
from mmf_hfn.corpora.post import Image
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Input, Workspace
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.nn.precision import PRECISIONS, compute_dtype, encoder_dtype

Settings = Mapping[str, Any]


class ModelInputs:
    """What a dataset has to know of a model: the inputs to prepare for it."""

    inputs: dict[str, Input]
    learns_without_labels = False
    can_read_target = True
    defaults: Settings = MappingProxyType({})
    """Of the settings that a config or a model folder may leave out."""

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        self.settings = {**self.defaults, **settings}
        self.data, self.classes = data, data.classes
        self.workspace = workspace
        precision = one_of("precision", settings.get("precision", "auto"), PRECISIONS)
        self.dtype = compute_dtype(precision, workspace.device)
        self.encoder_dtype = encoder_dtype(precision, workspace.device)

    @classmethod
    def extended(cls, corpus: Corpus, settings: Settings) -> Corpus:
        """`corpus`, with any further posts that the settings name to train on."""
        return corpus

    def inputs_for(self, split: str) -> Mapping[str, Input]:
        return self.inputs

    def release_encoders(self) -> None:
        """Free the frozen encoders' memory. Each loads again if it is needed."""
        for source in self.inputs.values():
            source.release()
        if self.workspace.device.type == "cuda":
            gc.collect()
            torch.cuda.empty_cache()


class Blueprint(ModelInputs, ABC):
    """Built from `model_config.<name>` during a run, and from `model.json` afterwards."""

    name: str
    posts_per_prediction = 256

    @abstractmethod
    def network(self) -> Any:
        """A new `nn.Module` that maps a batch of the inputs' fields to `scores` (B, C) and more."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Everything besides the weights' shapes that trained weights depend on."""

    @abstractmethod
    def save_parts(self, network: Any, folder: Path) -> dict[str, Any]:
        """Write the encoders into `folder`, and return the settings that rebuild the model there.

        A setting that names something in the folder is a `Path`.
        """

    def encode(self, posts: Sequence[Post]) -> Batch:
        """A batch for the network, with no cache."""
        return self.on_device(source.encode(posts) for source in self.inputs.values())

    def adopt(self, batch: Batch) -> Batch:
        """A batch for the network, from whichever fields a dataset gave."""
        return {**batch, **self.on_device(source.adopt(batch) for source in self.inputs.values())}

    def on_device(self, parts: Iterable[Batch]) -> Batch:
        fields = (field for part in parts for field in part.items())
        return {name: value.to(self.workspace.device) if hasattr(value, "to") else value for name, value in fields}

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        """Counts of what `encode` masked, cut or did not understand."""
        return {what: count for source in self.inputs.values() for what, count in source.left_out(posts, batch).items()}

    def fix_for_prediction(self, network: Any) -> None:
        """Compute once what depends on the weights alone. `network` is never trained again."""

    def why_not_exportable(self) -> str | None:
        return None

    def embed(self, network: Any, batch: Batch) -> Tensor:
        """A vector for each post."""
        return network(batch)["embedding"]

    def evidence(self, network: Any, posts: Sequence[Post], batch: Batch, output: Batch) -> list[dict[str, Any]]:
        """For each post, what led to its prediction, as `Explanation` describes it."""
        return [{} for _ in posts]

    def photo_effects(
        self, network: Any, posts: Sequence[Post], batch: Batch, output: Batch
    ) -> list[list[tuple[Image, float]]]:
        """Each post's usable photos, with how much less likely its label is without each."""
        if not isinstance(images := self.inputs.get("images"), ImageFeatures):
            return [[] for _ in posts]
        labels, mask, usable = (
            output["scores"].argmax(dim=1, keepdim=True),
            batch["image_mask"],
            images.usable(posts, batch),
        )

        def likelihood(scores: Tensor) -> Tensor:
            return (scores.float() / self.data.temperature).softmax(dim=1).gather(1, labels)[:, 0]

        photo_of_slot = torch.arange(mask.size(1), device=mask.device) // images.slots_per_photo
        without = (network(batch | {"image_mask": mask & (photo_of_slot != n)}) for n in range(max(map(len, usable))))
        falls = [(likelihood(output["scores"]) - likelihood(other["scores"])).tolist() for other in without]
        return [[(photo, falls[n][place]) for n, photo in enumerate(photos)] for place, photos in enumerate(usable)]

    def own_weights(self, network: nn.Module) -> dict[str, Tensor]:
        """The weights that `save_parts` does not write."""
        return {name: value for name, value in network.state_dict().items() if not name.startswith("text_encoder.")}

    def values_of(self, *names: str) -> dict[str, Any]:
        return {name: self.settings[name] for name in names}


@contextmanager
def settings_checked(model: str) -> Iterator[None]:
    """Build parts here to find a bad setting before any long work. No memory is taken."""
    try:
        with torch.device("meta"):
            yield
    except ValueError as error:
        raise UserError(f"model_config.{model}: {error}.") from None
