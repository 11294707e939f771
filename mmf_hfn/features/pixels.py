"""Small raw pixels, in the place of an image encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mmf_hfn.features.photos import CENTRE, Crop, Photo, read_views


@dataclass(frozen=True)
class Pixels:
    """Each view of a photo, `side` pixels wide, as 3 · side² bytes."""

    side: int

    @property
    def width(self) -> int:
        return 3 * self.side**2

    @property
    def digest(self) -> str:
        return f"pixels-{self.side}"

    @property
    def crop(self) -> Crop:
        return Crop(self.side, 1.0, "box", decoded_side=2 * self.side)

    def read(self, file: Photo, views: Sequence[str] = CENTRE) -> Tensor:
        return torch.from_numpy(read_views(file, views, self.crop))

    def load(self, dtype: torch.dtype, device: torch.device) -> Callable[[Sequence[Tensor]], Tensor]:
        return lambda pixels: torch.cat(list(pixels)).flatten(1)
