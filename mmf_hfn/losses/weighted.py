from torch import Tensor, nn

from mmf_hfn.features.inputs import Batch


class WeightedLoss(nn.Module):
    """MMF adds a model's losses as they come, so each carries its own weight."""

    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, sample_list: Batch, model_output: Batch) -> Tensor:
        return self.weight * self.unweighted(sample_list, model_output)

    def unweighted(self, sample_list: Batch, model_output: Batch) -> Tensor:
        raise NotImplementedError
