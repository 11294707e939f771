"""Watching the training loss without making each step wait for a GPU."""

import math

import torch
from torch import Tensor

from mmf_hfn.errors import UserError


class LossWatch:
    """Reads the losses `interval` at a time: reading one from a GPU waits for all its queued work."""

    def __init__(self, interval: int) -> None:
        self.latest = math.nan
        self._interval = interval
        self._unread: list[tuple[int, Tensor]] = []

    def add(self, update: int, loss: Tensor) -> None:
        self._unread.append((update, loss.detach().reshape(())))
        if len(self._unread) >= self._interval or math.isnan(self.latest):
            self.check()

    def check(self) -> None:
        if self._unread:
            updates, losses = zip(*self._unread, strict=True)
            self._unread = []
            for update, loss in zip(updates, torch.stack(losses).tolist(), strict=True):
                check_finite("training loss", loss, update)
                self.latest = loss


def check_finite(name: str, value: float, update: int) -> None:
    if not math.isfinite(value):
        kind = "NaN" if math.isnan(value) else "infinite"
        raise UserError(f"The {name} is {kind} at update {update}. A lower optimizer.params.lr may help.")
