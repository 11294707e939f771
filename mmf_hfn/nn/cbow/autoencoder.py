"""CBOW-DA-LR's one-layer denoising autoencoder."""

from torch import Tensor, nn

from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.masking import mean_or_zero
from mmf_hfn.nn.standardize import Standardize


class DenoisingAutoencoder(nn.Module):
    """Codes images, standardised by the training images' `mean` and `deviation` (G,).

    Training sets the share `corruption` of an image's values to their mean.
    """

    def __init__(self, mean: Tensor, deviation: Tensor, code_size: int, corruption: float) -> None:
        super().__init__()
        if not 0 <= corruption < 1:
            raise ValueError(f"corruption must be from 0 to below 1, not {corruption}")
        if code_size < 1:
            raise ValueError(f"code_size must be 1 or more, not {code_size}")
        self.standardize = Standardize(mean, deviation)
        self.corrupt = Dropout(corruption)
        self.encoder = nn.Linear(len(mean), code_size)
        self.decoder = nn.Linear(code_size, len(mean))

    def forward(self, images: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """images (B, N, G), mask (B, N) -> each post's mean code, and the reconstruction cost.

        A post with no image has the code 0. The cost is the mean squared error of the real images.
        """
        clean = self.standardize(images[mask])
        codes = self.encoder(self.corrupt(clean)).sigmoid()
        cost = nn.functional.mse_loss(self.decoder(codes), clean, reduction="sum") / max(1, clean.numel())
        return mean_or_zero(codes.new_zeros(*mask.shape, codes.size(1)).index_put((mask,), codes), mask), cost

    def mean_codes(self, images: Tensor, mask: Tensor) -> Tensor:
        """For prediction, which needs no cost."""
        return mean_or_zero(self.encoder(self.standardize(images)).sigmoid(), mask)
