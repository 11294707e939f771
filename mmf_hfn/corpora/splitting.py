"""Splits for corpora that come without any."""

import random
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence


def stratified_split(labels: Sequence[Hashable], held_out: Mapping[str, float], seed: int) -> list[str]:
    """Name each item's split: `train`, or one of `held_out`, which gives their shares.

    Every split gets each label's share to within an item or two, and at least one item while
    any is left for training.
    """
    generator = random.Random(seed)
    by_label = defaultdict(list)
    for item, label in enumerate(labels):
        by_label[label].append(item)
    # Spread each label evenly along [0, 1), so that any stretch of the order is stratified.
    position = {}
    for items in by_label.values():
        generator.shuffle(items)
        position.update({item: (rank + 0.5) / len(items) for rank, item in enumerate(items)})
    order = sorted(position, key=position.__getitem__)

    splits = ["train"] * len(labels)
    for name, share in held_out.items():
        for _ in range(min(max(1, round(share * len(labels))), len(order) - 1)):
            splits[order.pop()] = name
    return splits
