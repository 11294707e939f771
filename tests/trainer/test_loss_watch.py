import pytest
import torch

from mmf_hfn.errors import UserError
from mmf_hfn.trainer.loss_watch import LossWatch


def test_losses_are_read_in_groups_and_the_first_bad_update_is_named():
    watch = LossWatch(interval=3)
    seen = []
    for update, loss in enumerate([1.0, 2.0, 3.0, 4.0, torch.inf, torch.nan], 1):
        watch.add(update, torch.tensor(loss))
        seen.append(watch.latest)
    assert seen == [1, 1, 1, 4, 4, 4]
    with pytest.raises(UserError, match="infinite at update 5"):
        watch.check()
