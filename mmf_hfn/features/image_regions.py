"""An image encoder's last feature map, as a grid of regions."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mmf_hfn.errors import UserError
from mmf_hfn.features.image_encoder import ImageEncoder, LoadedImageEncoder, empty_network
from mmf_hfn.nn.packing import frozen_for_speed

MAX_SIDE = 32


@dataclass(frozen=True)
class Grid:
    """`side` × `side` regions of each view of a photo, row by row."""

    encoder: ImageEncoder
    side: int

    @property
    def width(self) -> int:
        if self.encoder.description["library"] != "timm":
            raise UserError("image_grid needs an image encoder from timm, such as timm/resnet50.a1_in1k.")
        with torch.device("meta"):
            return empty_network(self.encoder.description).num_features  # type: ignore[return-value]

    def load(self, dtype: torch.dtype, device: torch.device) -> LoadedImageEncoder:
        network = _Regions(self.encoder.network().to(memory_format=torch.channels_last), self.side)
        return LoadedImageEncoder(frozen_for_speed(network, dtype, device), self.encoder, dtype, device)


class _Regions(nn.Module):
    def __init__(self, network: nn.Module, side: int) -> None:
        super().__init__()
        self.network, self.side = network, side

    def forward(self, photos: Tensor) -> Tensor:
        """(P, 3, height, width) -> (P · side², G)."""
        last = self.network.forward_features(photos)  # type: ignore[operator]
        if last.dim() == 3:  # a transformer's patches, after any class tokens
            patches = last[:, getattr(self.network, "num_prefix_tokens", 0) :]
            last = patches.mT.unflatten(2, (round(patches.size(1) ** 0.5), -1))
        elif getattr(self.network, "output_fmt", None) == "NHWC":
            last = last.permute(0, 3, 1, 2)
        return nn.functional.adaptive_avg_pool2d(last, self.side).permute(0, 2, 3, 1).flatten(0, 2)
