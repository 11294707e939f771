"""Digests of the rows that a model learnt from, so that a later run never scores it on them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from mmf_hfn.corpora.post import Embedded, Image, Post

LEARNT_ROWS = "rows.npy"


def row_digests(posts: Iterable[Post], classes: Sequence[str]) -> NDArray[np.uint64]:
    """Of each post's text, target, label and photos' names. A corrected label makes a new row."""
    labels: dict[int | None, bytes] = {number: name.encode(errors="ignore") for number, name in enumerate(classes)}
    rows = (b"\xfe".join([post.content, labels.get(post.label, b""), *map(_name, post.images)]) for post in posts)
    return np.fromiter(map(xxh3_64_intdigest, rows), np.uint64)


def read_learnt_rows(file: str | Path | None) -> NDArray[np.uint64]:
    return np.load(file, allow_pickle=False) if file else np.empty(0, np.uint64)


def _name(image: Image) -> bytes:
    return image.content if isinstance(image, Embedded) else f"{getattr(image, 'name', image)}".encode(errors="ignore")
