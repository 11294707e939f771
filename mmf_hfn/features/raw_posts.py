"""Posts as they are, in a batch's fields `text`, `images` and `target`."""

from collections.abc import Sequence

from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.inputs import Batch, Column, Input


class RawPosts(Input):
    def column(self, split: Split) -> Column:
        return _RawColumn(list(split))

    def encode(self, posts: Sequence[Post]) -> Batch:
        return {name: [getattr(post, name) for post in posts] for name in ("text", "images", "target")}


class _RawColumn(Column):
    def __init__(self, posts: list[Post]) -> None:
        self._posts = posts

    def gather(self, posts: Tensor) -> Batch:
        return RawPosts().encode([self._posts[place] for place in posts.tolist()])
