"""The little that is kept in memory of a split."""

import hashlib
from array import array

import numpy as np

from mmf_hfn.corpora import Split
from mmf_hfn.errors import UserError

UNLABELLED = -1
NO_GROUP = -1


class SplitIndex:
    """Each post's label and group as numbers, and a fingerprint of the texts and labels."""

    def __init__(self, split: Split) -> None:
        labels, groups = array("i"), array("i")
        numbers: dict[str, int] = {}
        content = hashlib.sha256()
        for post in split:
            labels.append(UNLABELLED if post.label is None else post.label)
            groups.append(NO_GROUP if post.group is None else numbers.setdefault(post.group, len(numbers)))
            content.update(f"{post.label} {len(post.text)} {post.text}".encode(errors="ignore"))
        if not labels:
            raise UserError(
                f"The {split.name} split has no labelled posts. Each of train, val and test needs at least one."
            )
        self.labels = np.asarray(labels)
        self.groups = np.asarray(groups)
        self.group_names = list(numbers)
        self.fingerprint = content.hexdigest()
