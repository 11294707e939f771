"""Splits for corpora that come without any."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mmf_hfn.corpora.post import SPLITS
from mmf_hfn.errors import UserError


def stratified_split(
    labels: ArrayLike, held_out: Mapping[str, float], seed: int, sizes: ArrayLike | None = None
) -> dict[str, NDArray[np.bool_]]:
    """A mask over the items for each split. `held_out` gives the shares of `val` and `test`.

    Every split gets each label's share to within an item or two, and each that has a share gets at
    least one item while any is left for training. With `sizes`, an item is a group of that many
    posts, and the shares are of the posts.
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

    sizes = np.ones(len(labels), int) if sizes is None else np.asarray(sizes)
    masks = {split: np.zeros(len(labels), bool) for split in SPLITS}
    for split, share in held_out.items():
        taken = _nearest_total(sizes[order[:-1]], max(share > 0, round(share * int(sizes.sum()))))
        masks[split][order[taken]] = True
        order = np.delete(order, taken)
    masks["train"][order] = True
    return masks


def _nearest_total(sizes: NDArray[np.int64], wanted: int) -> list[int]:
    """The places of the first items that bring the total nearer to `wanted`, or else of the smallest."""
    taken, left = [], wanted
    for place, size in enumerate(sizes):
        if left <= 0:
            break
        if size < 2 * left and size <= 1.25 * wanted:
            taken.append(place)
            left -= size
    return taken or ([int(sizes.argmin())] if wanted and len(sizes) else [])
