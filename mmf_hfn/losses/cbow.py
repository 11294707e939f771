"""The CBOW models compute their costs unweighted. These select and weight them."""

from mmf.common.registry import registry
from torch import Tensor

from mmf_hfn.features.inputs import Batch
from mmf_hfn.losses.weighted import WeightedLoss


@registry.register_loss("cbow_sentiment")
class SentimentLoss(WeightedLoss):
    """Its weight is the paper's λ."""

    def unweighted(self, sample_list: Batch, model_output: Batch) -> Tensor:
        return model_output["sentiment_cost"]


@registry.register_loss("cbow_semantic")
class SemanticLoss(WeightedLoss):
    """Weighted by 1 - λ, where λ is `sentiment_weight`."""

    def __init__(self, sentiment_weight: float = 0.0) -> None:
        super().__init__(1 - sentiment_weight)

    def unweighted(self, sample_list: Batch, model_output: Batch) -> Tensor:
        return model_output["semantic_cost"]


@registry.register_loss("da_reconstruction")
class ReconstructionLoss(WeightedLoss):
    def unweighted(self, sample_list: Batch, model_output: Batch) -> Tensor:
        return model_output["reconstruction_cost"]
