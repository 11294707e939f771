"""Holding rows out of a table so that none is scored on a text or a photo that training showed."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from mmf_hfn.corpora.post import MAX_IMAGE_BYTES, SPLITS, Embedded, Image, Post
from mmf_hfn.corpora.splitting import stratified_split
from mmf_hfn.errors import UserError
from mmf_hfn.utils.files import content_key

HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 5_000
SPLIT_VERSION = 2
"""Version 1 keeps only equal texts together, and shares out texts rather than rows. Its checkpoints need it."""


def held_out(posts: list[Post], splits: list[str], seed: int, version: int = SPLIT_VERSION) -> dict[str, list[Post]]:
    groups = duplicate_groups(posts, by_photo=version > 1).tolist()
    labelled = [(group, post) for group, post in zip(groups, posts, strict=True) if post.label is not None]
    labels = {group: post.label for group, post in labelled if post.text or post.images or version == 1}
    if len(labels) <= len(splits):
        raise UserError(
            f"Only {len(labels)} of the labelled rows share no text and no photo with one another, too few to hold any "
            "out. Add rows, or give --val and --test."
        )
    rows = Counter(group for group, _ in labelled)
    sizes = [rows[group] if version > 1 else 1 for group in labels]
    total = len(labelled) if version > 1 else len(labels)
    share = min(min(HELD_OUT_SHARE, MAX_HELD_OUT / total) * (total / sum(sizes)), 1 / 3)
    masks = stratified_split(np.array([*labels.values()]), dict.fromkeys(splits, share), seed, sizes)
    members = np.array(list(labels))
    split_of = {group: split for split in SPLITS[1:] for group in members[masks[split]].tolist()}
    parts: dict[str, list[Post]] = {split: [] for split in ("train", *splits)}
    for post, group in zip(posts, groups, strict=True):
        parts[split_of.get(group, "train")].append(post)
    return parts


def duplicate_groups(posts: Sequence[Post], by_photo: bool = True) -> NDArray[np.int64]:
    """A number for each post, the same for posts that are linked by equal texts or photos."""
    firsts: dict[Hashable, int] = {}
    groups = np.array([firsts.setdefault(_text_key(post), place) for place, post in enumerate(posts)], np.int64)
    keys = _photo_keys({image for post in posts for image in post.images}) if by_photo else {}
    sharing: dict[Hashable, set[int]] = defaultdict(set)
    for place, post in enumerate(posts if keys else ()):
        for image in post.images:
            if image in keys:
                sharing[keys[image]].add(place)
    # A photo on most rows is a logo or a placeholder, and tells no row from another.
    links = [(min(rows), row) for rows in sharing.values() if 1 < len(rows) <= len(posts) / 2 for row in rows]
    if not links:
        return groups

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = groups[np.array(links).T]
    graph = coo_array((np.ones(len(links), bool), tuple(ends)), shape=(len(posts), len(posts)))
    return connected_components(graph, directed=False)[1][groups]


def _text_key(post: Post) -> Hashable:
    return xxh3_128_digest(" ".join(post.text.casefold().split()).encode(errors="ignore")) if post.text else post.images


def _photo_keys(images: set[Image]) -> dict[Image, Hashable]:
    """Copies of a photo have one key, whatever their names. Only files of equal size need to be read."""
    keys: dict[Image, Hashable] = {image: content_key(image.content) for image in images if isinstance(image, Embedded)}
    sizes: dict[Path, int] = {}
    for image in images:
        if isinstance(image, Path) and os.path.isfile(image):
            sizes[image] = image.stat().st_size
    files_of_size = Counter(sizes.values())
    for file, size in sizes.items():
        with suppress(OSError):
            keys[file] = content_key(file.read_bytes()) if files_of_size[size] > 1 and size <= MAX_IMAGE_BYTES else file
    return keys
