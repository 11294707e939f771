"""What MMF's own `accuracy` and `macro_f1` leave out."""

import torch
from mmf.common.registry import registry
from mmf.modules.metrics import BaseMetric
from torch import Tensor

from mmf_hfn.features.inputs import Batch
from mmf_hfn.nn.hfn import CLASSIFIERS
from mmf_hfn.utils.scores import Confusion


@registry.register_metric("weighted_f1")
class WeightedF1(BaseMetric):
    lower_is_better = False

    def __init__(self) -> None:
        super().__init__("weighted_f1")

    def calculate(self, sample_list: Batch, model_output: Batch) -> Tensor:
        """On the scores' device: across processes, MMF stacks all the metrics."""
        scores = model_output["scores"]
        confusion = Confusion.of(sample_list["targets"].cpu().numpy(), scores.argmax(-1).cpu().numpy(), scores.size(1))
        return torch.tensor(confusion.weighted_f1, device=scores.device)


class _ClassifierAccuracy(BaseMetric):
    """The accuracy of one of HFN's three classifiers, before their decisions are fused."""

    classifier: str
    lower_is_better = False

    def __init__(self) -> None:
        super().__init__(f"{self.classifier}_accuracy")
        self.required_params = ["decisions", "targets"]

    def calculate(self, sample_list: Batch, model_output: Batch) -> Tensor:
        decision = model_output["decisions"][:, CLASSIFIERS.index(self.classifier)]
        return (decision.argmax(dim=-1) == sample_list["targets"]).float().mean()


@registry.register_metric("fusion_accuracy")
class FusionAccuracy(_ClassifierAccuracy):
    classifier = "fusion"


@registry.register_metric("text_accuracy")
class TextAccuracy(_ClassifierAccuracy):
    classifier = "text"


@registry.register_metric("image_accuracy")
class ImageAccuracy(_ClassifierAccuracy):
    classifier = "image"


@registry.register_metric("linear_accuracy")
class LinearAccuracy(BaseMetric):
    """The accuracy of `frozen_hfn`'s n-gram voter alone."""

    def __init__(self) -> None:
        super().__init__("linear_accuracy")
        self.required_params = ["linear_scores", "targets"]

    def calculate(self, sample_list: Batch, model_output: Batch) -> Tensor:
        return (model_output["linear_scores"].argmax(dim=-1) == sample_list["targets"]).float().mean()
