from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora.tables.labels import label_key
from mmf_hfn.errors import UserError, unknown


def class_weights(setting: Any, classes: Sequence[str], labels: NDArray[Any]) -> NDArray[np.float32]:
    """A weight for each class, scaled so that the labelled training posts average 1.

    `setting` is `balanced`, `softened` (its square root), or gives some labels their weights; the others weigh 1.
    """
    counts = np.bincount(labels[labels >= 0], minlength=len(classes))
    if setting in ("balanced", "softened"):
        weights = np.maximum(1, counts) ** (-1.0 if setting == "balanced" else -0.5)
    elif isinstance(setting, Mapping):
        weights, keys = np.ones(len(classes)), [label_key(name) for name in classes]
        for name, weight in setting.items():
            if label_key(str(name)) not in keys:
                raise unknown("label in class_weights,", name, classes)
            if not isinstance(weight, int | float) or not 0 < weight < np.inf:
                raise UserError(f"The class weight of {name} must be a number above 0, not {weight!r}.")
            weights[keys.index(label_key(str(name)))] = weight
    else:
        raise UserError(f"class_weights must be balanced, softened, or a weight for each label, not {setting!r}.")
    return (weights * counts.sum() / (weights @ counts)).astype(np.float32)
