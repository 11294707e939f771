"""A split's image features, ready to be gathered into batches."""

import torch
from torch import Tensor

from mmf_hfn.features.inputs import Batch, Column
from mmf_hfn.features.ragged import Ragged, take_rows


class ImageColumn(Column):
    """`images` holds every post's images in turn, each as a row for each view or, if unusable, none.

    `counts` says how many of them each post has.
    """

    def __init__(self, images: Ragged, counts: Tensor) -> None:
        self._values = images.values
        self._rows = images.rows()
        owners = torch.arange(len(counts)).repeat_interleave(counts)
        self._counts = torch.zeros_like(counts).index_add_(0, owners, images.lengths)
        self._firsts = self._counts.cumsum(0) - self._counts

    def gather(self, posts: Tensor) -> Batch:
        rows, mask = Ragged(lambda: self._rows.unsqueeze(1), self._firsts, self._counts).padded(posts)
        return {"image_features": take_rows(self._values(), rows.squeeze(-1), mask), "image_mask": mask}

    def moments(self) -> tuple[Tensor, Tensor]:
        """The mean and the deviation (G,) of the usable images; 0 and 1 if there is none."""
        values = self._values()
        sums = torch.zeros(2, values.size(1), dtype=torch.float64)
        for rows in self._rows.split(256):
            features = values.index_select(0, rows).double()
            sums += torch.stack([features.sum(dim=0), features.square().sum(dim=0)])
        mean, mean_square = sums / max(1, len(self._rows))
        variance = (mean_square - mean.square()).clamp(min=0).float()
        # The floor keeps a feature that hardly varies in training from exploding afterwards.
        return mean.float(), (variance + (0.01 * variance.mean() or 1.0)).sqrt()
