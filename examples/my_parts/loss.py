from typing import Any

from mmf.common.registry import registry
from torch import Tensor

from mmf_hfn.losses.weighted import WeightedLoss


@registry.register_loss("confidence_penalty")
class ConfidencePenalty(WeightedLoss):
    """The negative entropy of the final decision."""

    def unweighted(self, sample_list: dict[str, Any], model_output: dict[str, Any]) -> Tensor:
        log_probabilities = model_output["scores"].log_softmax(dim=-1)
        return (log_probabilities.exp() * log_probabilities).sum(dim=-1).mean()
