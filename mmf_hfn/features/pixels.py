"""Small raw pixels, in the place of an image encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mmf_hfn.features.photos import CENTRE, Crop, Photo, open_photo, view_pixels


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

    def read(self, file: Photo, views: Sequence[str] = CENTRE) -> Tensor:
        return view_pixels(open_photo(file, 2 * self.side), views, Crop(self.side, 1.0, "box"))

    def load(self, dtype: torch.dtype, device: torch.device) -> Callable[[Sequence[Tensor]], Tensor]:
        return lambda pixels: torch.cat(list(pixels)).flatten(1)
