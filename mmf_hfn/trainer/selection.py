"""Choosing the best checkpoint."""

import math
from types import SimpleNamespace
from typing import Any

from mmf.utils.early_stopping import EarlyStopping

from mmf_hfn.host.patching import do_nothing
from mmf_hfn.runs.checkpoint_file import STAMP
from mmf_hfn.runs.processes import rank
from mmf_hfn.utils.progress import log


class Selection(EarlyStopping):
    """MMF's early stopping, which also survives a resume, and gives a tie to the lower loss."""

    def __init__(self, model: Any, checkpoint: Any, *args: Any, **kwargs: Any) -> None:
        # On stopping, the first process would restore the best weights alone, and hang on a barrier.
        # The trainer restores them in all the processes a moment later.
        saving = SimpleNamespace(save=checkpoint.write, restore=do_nothing, finalize=do_nothing)
        super().__init__(model, saving, *args, **kwargs)
        self.best_loss = math.inf
        self._trainer = checkpoint.trainer
        self._trainer.selection = self

    def init_from_checkpoint(self, content: dict[str, Any]) -> None:
        super().init_from_checkpoint(content)
        self.best_monitored_update: int = content.get("best_update", self.best_monitored_update)
        self.best_loss = content.get(STAMP, {}).get("best_loss", -math.inf)

    def __call__(self, update: int, iteration: int, meter: Any) -> bool:
        if rank():
            return False
        name, sign = self.early_stop_criteria, 1 if self.minimize else -1
        value, loss = (float(meter.meters[key].global_avg) for key in (name, "val/total_loss"))
        if (sign * value, loss) < (sign * self.best_monitored_value, self.best_loss):
            self.best_monitored_value: float = sign * math.inf  # so that MMF, which keeps the first of a tie, agrees
            self.best_loss = loss
        stop = super().__call__(update, iteration, meter)
        note = ", the best so far" if self.best_monitored_update == update else ", stopping early" * stop
        epoch = self._trainer.current_epoch
        log.info("epoch %d, update %d: val %s %.4f%s", epoch, update, name.rpartition("/")[2], value, note)
        return stop
