"""HFN's losses, for any model that returns `scores` (B, C) and `decisions` (B, 3, C)."""

from mmf.common.registry import registry
from torch import Tensor, nn

from mmf_hfn.features.inputs import Batch
from mmf_hfn.losses.weighted import WeightedLoss
from mmf_hfn.nn.losses import decision_loss, similarity_loss


@registry.register_loss("hfn_decision")
class DecisionLoss(WeightedLoss):
    """Eq. 8."""

    def unweighted(self, sample_list: Batch, model_output: Batch) -> Tensor:
        scores, decisions = (nn.functional.log_softmax(model_output[key], -1) for key in ("scores", "decisions"))
        return decision_loss(scores, decisions, sample_list["targets"], sample_list.get("weights", 1.0))


@registry.register_loss("hfn_similarity")
class SimilarityLoss(WeightedLoss):
    """Eq. 9. Its weight is the alpha of Eq. 10."""

    def unweighted(self, sample_list: Batch, model_output: Batch) -> Tensor:
        return similarity_loss(model_output["decisions"].log_softmax(dim=-1))


@registry.register_loss("vote_prior")
class PriorLoss(WeightedLoss):
    """Holds `frozen_hfn`'s voters to their usual weights, the more firmly the fewer rows there are."""

    def unweighted(self, sample_list: Batch, model_output: Batch) -> Tensor:
        return model_output["prior_cost"]
