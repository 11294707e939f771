"""Going on from an earlier model: each voter is fitted to what it still gets wrong, and the two fits are added."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class EarlierModel:
    """`weights` are its network's. `present` (C,) is True for the classes that the new rows have."""

    weights: Mapping[str, Tensor]
    present: Tensor

    def errors(self, targets: Tensor, votes: Tensor) -> Tensor:
        """Both (N, C). Only the classes that are present are told apart, so that the others are not unlearnt."""
        errors = (targets - votes - self.weights["head.log_shares"].exp()) * self.present
        return (errors - errors.sum(dim=1, keepdim=True) / self.present.sum()) * self.present

    @property
    def head(self) -> dict[str, Tensor]:
        return {name: values for name, values in self.weights.items() if name.startswith("head.")}
