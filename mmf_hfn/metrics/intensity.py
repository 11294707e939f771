"""The scores of CMU-MOSI and CMU-MOSEI. Each name says how it treats the cases that papers differ on."""

import numpy as np
import torch
from mmf.common.registry import registry
from mmf.modules.metrics import BaseMetric

from mmf_hfn.errors import UserError
from mmf_hfn.features.inputs import Batch
from mmf_hfn.utils.scores import Confusion

TWO_CLASS = ("acc2_with_zeros", "acc2_without_zeros", "weighted_f1_with_zeros", "weighted_f1_without_zeros")
SEVEN_CLASS = ("acc7_half_to_even",)


class _OfIntensities(BaseMetric):
    lower_is_better = False
    key: str

    def __init__(self) -> None:
        super().__init__(self.key)
        self.required_params = ["scores", "intensities"]

    def calculate(self, sample_list: Batch, model_output: Batch) -> torch.Tensor:
        scores = model_output["scores"]
        return torch.tensor(self._score(sample_list, scores.cpu()), device=scores.device)

    def _score(self, sample_list: Batch, scores: torch.Tensor) -> float:
        if "intensities" not in sample_list or scores.size(1) not in ((7,) if self.key in SEVEN_CLASS else (2, 7)):
            raise UserError(f"The metric {self.key} needs mosi or mosei, and Acc-7 needs their classes=7.")
        truth, predicted = sample_list["intensities"].cpu().numpy(), scores.argmax(dim=-1).numpy()
        if self.key in SEVEN_CLASS:
            return float(np.mean(np.round(truth) + 3 == predicted))
        kept = (truth != 0) | self.key.endswith("with_zeros")
        non_negative = predicted >= scores.size(1) // 2
        signs = Confusion.of((truth[kept] >= 0).astype(int), non_negative[kept].astype(int), 2)
        return signs.summary()["accuracy" if self.key.startswith("acc2") else "weighted_f1"] if kept.any() else 0.0


for _key in TWO_CLASS + SEVEN_CLASS:
    registry.register_metric(_key)(type(_key, (_OfIntensities,), {"key": _key}))
