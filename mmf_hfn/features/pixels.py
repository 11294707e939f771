"""Small raw pixels, in the place of an image encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.features.photos import Photo, centre_square, open_photo


@dataclass(frozen=True)
class Pixels:
    """The centre square of a photo, `side` pixels wide, as 3 · side² bytes."""

    side: int

    @property
    def width(self) -> int:
        return 3 * self.side**2

    @property
    def digest(self) -> str:
        return f"pixels-{self.side}"

    def read(self, photo: Photo) -> Tensor:
        return torch.from_numpy(np.array(centre_square(open_photo(photo, 2 * self.side), self.side, 1.0, "box")))

    def load(self, dtype: torch.dtype, device: torch.device) -> Callable[[Sequence[Tensor]], Tensor]:
        return lambda pixels: torch.stack(list(pixels)).flatten(1)
