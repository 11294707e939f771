"""HFN with its encoders."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.blueprints.base import Blueprint, Settings
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.image_inputs import ImageColumn, ImageFeatures
from mmf_hfn.features.inputs import Batch, Column, Workspace
from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.text_inputs import TextStates, Tokens
from mmf_hfn.nn.fusion import RepresentationFusion
from mmf_hfn.nn.hfn import HFN
from mmf_hfn.nn.masking import masked_max, masked_mean
from mmf_hfn.nn.precision import computing_in

POOLING = {"max": masked_max, "avg": masked_mean}
TEXT_TRAINING = ("two_stage", "joint", "frozen")


class HfnNetwork(nn.Module):
    """Reads stored token states or, when trained jointly, makes them with its own text encoder."""

    def __init__(self, hfn: HFN, encoder: TextEncoder, joint: bool, dtype: torch.dtype) -> None:
        super().__init__()
        self.hfn = hfn
        self.text_encoder = encoder.load() if joint else None
        self._summarize = encoder.summarize
        self._dtype = dtype

    def forward(self, batch: Batch) -> Batch:
        mask = batch["input_mask"]
        with computing_in(self._dtype, mask.device):
            if self.text_encoder is None:
                states = batch["text_states"]
            else:
                states = self.text_encoder(batch["input_ids"], mask, batch["segment_ids"])
            return self.hfn(states, mask, self._summarize(states, mask), batch["image_features"], batch["image_mask"])


class HfnBlueprint(Blueprint):
    name = "hfn"

    def __init__(self, settings: Settings, classes: Sequence[str], workspace: Workspace) -> None:
        super().__init__(settings, classes, workspace)
        self._pool = POOLING[one_of("pooling", settings["pooling"], POOLING)]
        self._joint = one_of("text_training", settings["text_training"], TEXT_TRAINING) == "joint"
        self._mean_image: Tensor | None = None

        source = settings.get("fine_tuned_encoder") or settings["text_encoder"]
        self.text_encoder = TextEncoder.obtain(source, workspace.cache)
        try:
            with torch.device("meta"):
                self._fusion(image_width=1)  # a bad setting shows now, before any encoding
        except ValueError as error:
            raise UserError(f"model_config.hfn: {error}.") from None
        self.tokens = Tokens(self.text_encoder, settings["max_length"], workspace)
        states = TextStates(self.tokens, self.dtype, settings.get("store_text_states", True))

        source = settings["image_encoder"]
        image_encoder = ImageEncoder.obtain(source, workspace.cache) if source else None
        width = settings.get("image_width")
        self.images = ImageFeatures(image_encoder, settings["max_images"], self.dtype, workspace, width)
        self.inputs = {"images": self.images, "text": self.tokens if self._joint else states}

    def learn_from(self, columns: Mapping[str, Column]) -> None:
        images = columns["images"]
        assert isinstance(images, ImageColumn)
        self._mean_image = images.mean()

    def network(self) -> HfnNetwork:
        assert self.images.width, "the width of ready-made features is known once a split is read"
        mean = torch.zeros(self.images.width) if self._mean_image is None else self._mean_image
        hfn = HFN(self._fusion(len(mean)), self._pool, mean, self.text_encoder.width, len(self.classes))
        return HfnNetwork(hfn, self.text_encoder, self._joint, self.dtype)

    def _fusion(self, image_width: int) -> nn.Module:
        return RepresentationFusion(self.text_encoder.width, image_width, **self.chosen("heads", "dropout"))

    def identity(self) -> dict[str, Any]:
        return self.chosen("heads", "pooling", "max_length", "max_images") | {
            "text_encoder": self.text_encoder.digest,
            "image_encoder": self.images.encoder.digest if self.images.encoder else None,
        }

    def save_parts(self, network: HfnNetwork, folder: Path) -> dict[str, Any]:
        if network.text_encoder is None:
            self.text_encoder.copy_to(folder / "text_encoder")
        else:
            self.text_encoder.save_trained(network.text_encoder, folder / "text_encoder")
        if self.images.encoder:
            self.images.encoder.copy_to(folder / "image_encoder")
        return self.chosen("heads", "dropout", "pooling", "max_length", "max_images", "precision") | {
            "text_training": "frozen",
            "text_encoder": folder / "text_encoder",
            "image_encoder": folder / "image_encoder" if self.images.encoder else None,
            "image_width": self.images.width,
        }
