"""What HFN and its baselines share: a text encoder and an image encoder, under a head of their own."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.blueprints.base import Blueprint, Settings, settings_checked
from mmf_hfn.blueprints.word_evidence import checked_words, token_gradients
from mmf_hfn.corpora import Post
from mmf_hfn.errors import one_of
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.features.text_encoder import SUMMARIES, TextEncoder
from mmf_hfn.features.text_inputs import TextStates, Tokens
from mmf_hfn.features.token_encoder import TokenEncoder
from mmf_hfn.features.token_roles import TokenRoles
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.head import EncodedPosts, Head
from mmf_hfn.nn.precision import computing_in
from mmf_hfn.nn.standardize import Standardize

TEXT_TRAINING = ("two_stage", "joint", "frozen")
_BERTS_HEADS = 12


class MultimodalNetwork(nn.Module):
    """Reads stored token states or, when trained jointly, makes them with its own text encoder."""

    def __init__(self, head: nn.Module, standardize: nn.Module, blueprint: "MultimodalBlueprint") -> None:
        super().__init__()
        self.head = head
        self.standardize = standardize
        self.image_dropout = Dropout(blueprint.settings["image_dropout"])
        joint = blueprint.text_training == "joint"
        self.text_encoder = blueprint.text_encoder.load(blueprint.frozen_share) if joint else None
        self._summarize = partial(blueprint.text_encoder.summarize, kind=blueprint.text_summary)
        self._dtype = blueprint.dtype

    def forward(self, batch: Batch) -> Batch:
        mask = batch["input_mask"]
        features = batch["image_features"] if "image_features" in batch else mask.new_zeros(len(mask), 1, 1).float()
        images = self.image_dropout(self.standardize(features)), batch.get("image_mask", mask.new_zeros(len(mask), 1))
        with computing_in(self._dtype, mask.device):
            if self.text_encoder is None:
                states = batch["text_states"]
            else:
                states = self.text_encoder(batch["input_ids"], mask, batch["segment_ids"])
            posts = EncodedPosts(states, mask, self._summarize(states, mask), *images, batch.get("token_roles"))
            return self.head(self.completed(posts, batch)) if isinstance(self.head, Head) else self.head(*posts.tensors)

    def completed(self, posts: EncodedPosts, batch: Batch) -> EncodedPosts:
        """With whatever more the head reads."""
        return posts


class MultimodalBlueprint(Blueprint):
    head_settings: tuple[str, ...] = ()
    """The settings that `head` reads."""
    defaults: Settings = {"text_summary": "cls", "image_dropout": 0.0, "mark_target": False}
    reads_images = True
    network_class = MultimodalNetwork

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        self.text_training = one_of("text_training", settings["text_training"], TEXT_TRAINING)
        self.text_summary = one_of("text_summary", self.settings["text_summary"], SUMMARIES)
        self.frozen_share = settings.get("fine_tuning", {}).get("frozen_share", 0.0)
        source = settings.get("fine_tuned_encoder") or settings["text_encoder"]
        self.text_encoder = TextEncoder.obtain(source, workspace.cache)
        if self.text_encoder.is_word_vectors:
            self.text_training = "frozen"
        with settings_checked(self.name):
            self.head(torch.zeros(1))
            Dropout(self.settings["image_dropout"])
        self.tokens = Tokens(self.text_encoder, settings["max_length"], workspace)
        stored = settings.get("store_text_states", True) and not self.text_encoder.is_word_vectors
        text = self.tokens if self.text_training == "joint" else TextStates(self.tokens, self.dtype, stored)

        self.images = ImageFeatures.from_settings(self.settings, self.encoder_dtype, workspace)
        self.inputs = {"images": self.images, "text": text} if self.reads_images else {"text": text}
        if self.settings["mark_target"]:
            self.inputs["roles"] = TokenRoles(self.tokens)

    @abstractmethod
    def head(self, mean_image: Tensor) -> nn.Module:
        """A new `Head`, or a plain module that takes `EncodedPosts.tensors`."""

    def heads(self) -> int:
        """The number of attention heads, for a model with that setting."""
        heads = self.settings["heads"]
        if heads is None:
            return next(count for count in range(_BERTS_HEADS, 0, -1) if self.text_encoder.width % count == 0)
        if type(heads) is not int:
            raise ValueError(f"heads must be a whole number or null, not {heads!r}")
        return heads

    def why_not_exportable(self) -> str | None:
        return (
            "it reads a target's mask or a photo's regions" if "roles" in self.inputs or self.images.grid > 1 else None
        )

    def network(self) -> MultimodalNetwork:
        mean, deviation = map(torch.tensor, self.data.moments(self.images.width or 1))
        standardize = Standardize(mean, deviation) if self.settings["standardize_images"] else nn.Identity()
        return self.network_class(self.head(standardize(mean)), standardize, self)

    def evidence(
        self, network: MultimodalNetwork, posts: Sequence[Post], batch: Batch, output: Batch
    ) -> list[dict[str, Any]]:
        def from_tokens(part: Batch) -> Batch:
            states = self._traced_encoder(part["input_ids"], part["input_mask"], part["segment_ids"])
            return network(part | {"text_states": states})

        encoder, traced = (
            (network.text_encoder, network) if network.text_encoder else (self._traced_encoder, from_tokens)
        )
        estimates = token_gradients(self.tokens, encoder, traced, posts, batch, output)
        return checked_words(self, network, posts, batch, output, estimates)

    @cached_property
    def _traced_encoder(self) -> TokenEncoder:
        """The one that predicts is packed for speed, and has no gradient."""
        return self.text_encoder.load().eval().requires_grad_(False).to(self.workspace.device, self.dtype)

    def identity(self) -> dict[str, Any]:
        text = self.values_of("max_length", "text_summary") | {"text_encoder": self.text_encoder.digest}
        return self.values_of(*self.head_settings) | text | self.images.identity()

    def save_parts(self, network: MultimodalNetwork, folder: Path) -> dict[str, Any]:
        self.text_encoder.save_trained(network.text_encoder, folder / "text_encoder")
        shared = ("dropout", "max_length", "text_summary", "standardize_images", "mark_target", "precision")
        settings = self.values_of(*self.head_settings, *shared)
        text = {"text_training": "frozen", "text_encoder": folder / "text_encoder"}
        return settings | text | self.images.save_parts(folder)
