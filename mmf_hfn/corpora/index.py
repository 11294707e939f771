"""The little that is kept in memory of a split."""

import hashlib
from array import array

import numpy as np

from mmf_hfn.corpora import Split
from mmf_hfn.errors import UserError

UNLABELLED = -1
NO_GROUP = -1


class SplitIndex:
    """Each post's label, group and any intensity as numbers, and a fingerprint of the texts and labels."""

    def __init__(self, split: Split) -> None:
        labels, groups, intensities = array("i"), array("i"), array("f")
        numbers: dict[str, int] = {}
        content = hashlib.sha256()
        self.has_targets = False
        for post in split:
            labels.append(UNLABELLED if post.label is None else post.label)
            groups.append(NO_GROUP if post.group is None else numbers.setdefault(post.group, len(numbers)))
            if post.intensity is not None:
                intensities.append(post.intensity)
            self.has_targets |= bool(post.target)
            content.update(f"{post.label} {len(post.text)} ".encode() + post.content)
        if not labels:
            raise UserError(
                f"The {split.name} split has no labelled posts. Each of train, val and test needs at least one."
            )
        self.labels = np.asarray(labels)
        self.groups = np.asarray(groups)
        self.intensities = np.asarray(intensities) if len(intensities) == len(labels) else None
        self.group_names = list(numbers)
        self.fingerprint = content.hexdigest()
