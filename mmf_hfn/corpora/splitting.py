"""Splits for corpora that come without any."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmf_hfn.corpora.post import SPLITS
from mmf_hfn.errors import UserError


def stratified_split(labels: ArrayLike, held_out: Mapping[str, float], seed: int) -> dict[str, NDArray[np.bool_]]:
    """A mask over the items for each split. `held_out` gives the shares of `val` and `test`.

    Every split gets each label's share to within an item or two, and each that has a share gets at
    least one item while any is left for training.
    """
    if not all(share >= 0 for share in held_out.values()) or sum(held_out.values()) >= 1:
        raise UserError(f"The held-out shares must leave something to train on, which {dict(held_out)} do not.")
    labels, generator = np.asarray(labels), np.random.default_rng(seed)
    # Spread each label evenly along [0, 1), so that any stretch of the order is stratified.
    position = np.empty(len(labels))
    for label in np.unique(labels):
        items = np.flatnonzero(labels == label)
        position[generator.permutation(items)] = (np.arange(len(items)) + 0.5) / len(items)
    order = np.argsort(position, kind="stable")

    masks = {split: np.zeros(len(labels), bool) for split in SPLITS}
    for split, share in held_out.items():
        size = min(max(share > 0, round(share * len(labels))), max(0, len(order) - 1))
        masks[split][order[:size]] = True
        order = order[size:]
    masks["train"][order] = True
    return masks
