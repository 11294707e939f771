"""HFN with its encoders."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from mmf_hfn.blueprints.base import Blueprint, Settings, settings_checked
from mmf_hfn.corpora import Post
from mmf_hfn.errors import one_of
from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Column, Workspace
from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.text_inputs import TextStates, Tokens
from mmf_hfn.nn.fusion import RepresentationFusion
from mmf_hfn.nn.hfn import CLASSIFIERS, HFN
from mmf_hfn.nn.masking import masked_max, masked_mean
from mmf_hfn.nn.precision import computing_in
from mmf_hfn.nn.standardize import Standardize

POOLING = {"max": masked_max, "avg": masked_mean}
TEXT_TRAINING = ("two_stage", "joint", "frozen")


class HfnNetwork(nn.Module):
    """Reads stored token states or, when trained jointly, makes them with its own text encoder."""

    def __init__(self, hfn: HFN, standardize: nn.Module, encoder: TextEncoder, joint: bool, dtype: torch.dtype) -> None:
        super().__init__()
        self.hfn = hfn
        self.standardize = standardize
        self.text_encoder = encoder.load() if joint else None
        self._summarize = encoder.summarize
        self._dtype = dtype

    def forward(self, batch: Batch) -> Batch:
        mask, images = batch["input_mask"], self.standardize(batch["image_features"])
        with computing_in(self._dtype, mask.device):
            if self.text_encoder is None:
                states = batch["text_states"]
            else:
                states = self.text_encoder(batch["input_ids"], mask, batch["segment_ids"])
            return self.hfn(states, mask, self._summarize(states, mask), images, batch["image_mask"])


class HfnBlueprint(Blueprint):
    name = "hfn"

    def __init__(self, settings: Settings, classes: Sequence[str], workspace: Workspace) -> None:
        super().__init__(settings, classes, workspace)
        self._pool = POOLING[one_of("pooling", settings["pooling"], POOLING)]
        self._joint = one_of("text_training", settings["text_training"], TEXT_TRAINING) == "joint"

        source = settings.get("fine_tuned_encoder") or settings["text_encoder"]
        self.text_encoder = TextEncoder.obtain(source, workspace.cache)
        with settings_checked(self.name):
            self._fusion(image_width=1)
        self.tokens = Tokens(self.text_encoder, settings["max_length"], workspace)
        states = TextStates(self.tokens, self.dtype, settings.get("store_text_states", True))

        source = settings["image_encoder"]
        image_encoder = ImageEncoder.obtain(source, workspace.cache) if source else None
        width = settings.get("image_width")
        self.images = ImageFeatures(image_encoder, settings["max_images"], self.dtype, workspace, width)
        self.inputs = {"images": self.images, "text": self.tokens if self._joint else states}

    def learn_from(self, columns: Mapping[str, Column]) -> None:
        self.images.learn_from(columns["images"])

    def network(self) -> HfnNetwork:
        mean, deviation = self.images.moments()
        standardize = Standardize(mean, deviation) if self.settings["standardize_images"] else nn.Identity()
        hfn = HFN(self._fusion(len(mean)), self._pool, standardize(mean), self.text_encoder.width, len(self.classes))
        return HfnNetwork(hfn, standardize, self.text_encoder, self._joint, self.dtype)

    def _fusion(self, image_width: int) -> nn.Module:
        return RepresentationFusion(self.text_encoder.width, image_width, **self.chosen("heads", "dropout"))

    def identity(self) -> dict[str, Any]:
        text = self.chosen("heads", "pooling", "max_length") | {"text_encoder": self.text_encoder.digest}
        return text | self.images.identity()

    def save_parts(self, network: HfnNetwork, folder: Path) -> dict[str, Any]:
        if network.text_encoder is None:
            self.text_encoder.copy_to(folder / "text_encoder")
        else:
            self.text_encoder.save_trained(network.text_encoder, folder / "text_encoder")
        settings = self.chosen("heads", "dropout", "pooling", "max_length", "standardize_images", "precision")
        text = {"text_training": "frozen", "text_encoder": folder / "text_encoder"}
        return settings | text | self.images.save_parts(folder)

    def evidence(self, network: HfnNetwork, posts: Sequence[Post], batch: Batch, output: Batch) -> list[dict[str, Any]]:
        """Each classifier's decision and weight, and the attention that each photo gave to each word."""
        attention = output["word_attention"].float().mean(dim=2).tolist()
        decisions, weights = output["decisions"].exp().tolist(), output["decision_weights"].tolist()
        return [
            {
                "classifiers": {
                    name: {"probabilities": dict(zip(self.classes, decision, strict=True)), "weight": weight}
                    for name, decision, weight in zip(CLASSIFIERS, decisions[place], weights[place], strict=True)
                },
                "attention": [
                    (image, self.text_encoder.weighted_words(post.text, shares, self.tokens.max_length))
                    for image, shares in zip(self._queries(post), attention[place], strict=False)
                ],
            }
            for place, post in enumerate(posts)
        ]

    def _queries(self, post: Post) -> Sequence[Path | None]:
        """A post with no photo is read through the mean image, here None."""
        return self.images.usable(post) or (None,)
