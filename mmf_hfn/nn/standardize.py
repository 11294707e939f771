from torch import Tensor, nn


class Standardize(nn.Module):
    """Centres and scales features (..., G) by the training set's mean and deviation (G,)."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: Tensor, deviation: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.register_buffer("deviation", deviation)

    def forward(self, features: Tensor) -> Tensor:
        return (features.float() - self.mean) / self.deviation
