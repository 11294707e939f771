"""A blueprint and its network, run by PyTorch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mmf_hfn.blueprints import Blueprint
from mmf_hfn.blueprints.cbow import CbowLrBlueprint
from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.features.inputs import Batch
from mmf_hfn.inference.runtime import Runtime, Scored
from mmf_hfn.inference.word_space import WordSpace
from mmf_hfn.utils.memory import bound_compiled_kernels


class TorchRuntime(Runtime):
    def __init__(self, blueprint: Blueprint, network: Any, source: str) -> None:
        """`source` identifies the weights."""
        bound_compiled_kernels()
        self.blueprint, self.network = blueprint, network
        self.name, self.data, self.posts_per_batch = blueprint.name, blueprint.data, blueprint.posts_per_prediction
        self.has_image_input = "images" in blueprint.inputs
        blueprint.fix_for_prediction(network)
        self.identity = f"{source} {blueprint.encoder_dtype}"

    @torch.no_grad()
    def score(self, posts: Sequence[Post]) -> Scored:
        batch = self.blueprint.encode(posts)
        return self._scored(posts, batch, self.network(batch))

    @torch.no_grad()
    def embed(self, posts: Sequence[Post]) -> tuple[Scored, NDArray[np.float32]]:
        batch = self.blueprint.encode(posts)
        vectors = self.blueprint.embed(self.network, batch).float().cpu().numpy()
        return self._scored(posts, batch, {"scores": torch.zeros(len(posts), 1)}), vectors

    @torch.no_grad()
    def explain(self, posts: Sequence[Post]) -> tuple[Scored, list[dict[str, Any]]]:
        batch = self.blueprint.encode(posts)
        output = self.network(batch)
        evidence = self.blueprint.evidence(self.network, posts, batch, output)
        photos = self.blueprint.photo_effects(self.network, posts, batch, output)
        return self._scored(posts, batch, output), [
            found | {"photos": own} for found, own in zip(evidence, photos, strict=True)
        ]

    def word_space(self, classes: Sequence[Any]) -> WordSpace:
        if not isinstance(self.blueprint, CbowLrBlueprint):
            raise UserError(f"Only cbow_lr and cbow_da_lr learn word vectors, and this model is {self.name}.")
        return WordSpace(self.blueprint.vocabulary, self.network.cbow, classes)

    def _scored(self, posts: Sequence[Post], batch: Batch, output: Batch) -> Scored:
        probabilities = self._probabilities(output["scores"].float().cpu().numpy())
        counts, masked = self.blueprint.left_out(posts, batch), batch.get("masked_images", {})
        has_photo = self.has_image_input and batch["image_mask"].any(dim=1).cpu().numpy()
        return Scored(probabilities, counts, masked, len(batch.get("usable_images", ()))).without_empty(
            posts, has_photo
        )


def usual_device(device: str | None) -> torch.device:
    return torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
