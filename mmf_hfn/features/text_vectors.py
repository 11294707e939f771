"""A post's text as one vector from a frozen encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.frozen_encoder import FrozenEncoder
from mmf_hfn.features.inputs import Batch, Column, Input, Workspace
from mmf_hfn.features.ragged import Ragged, batches_by_length
from mmf_hfn.features.store import KEY, Encoded, FeatureStore
from mmf_hfn.nn.packing import ARITHMETIC_VERSION
from mmf_hfn.utils.files import content_key

UNREADABLE_SHARE = 0.2
"""A text with more unknown tokens than this is in a script that the encoder cannot read."""


class VectorColumn(Column):
    def __init__(self, name: str, vectors: Ragged) -> None:
        self._name, self._vectors = name, vectors

    def gather(self, posts: Tensor) -> Batch:
        return {self._name: self._vectors.values().index_select(0, self._vectors.starts[posts])}


@dataclass
class TextVectors(Input):
    """Gives the field `name`, (B, D)."""

    name: str
    encoder: FrozenEncoder
    max_length: int
    question: str
    dtype: torch.dtype
    workspace: Workspace
    _loaded: dict[torch.device, nn.Module] = field(default_factory=dict, init=False)

    def column(self, split: Split) -> VectorColumn:
        return VectorColumn(self.name, self._fetch(split, f"Encoding {split.name} texts"))

    def store(self, split: Split) -> None:
        self._fetch(split, "")

    def _fetch(self, split: Split, task: str) -> Ragged:
        keys = np.fromiter((content_key(post.content) for post in split), KEY)
        recipe = (self.encoder.digest, self.max_length, self.encoder.answers and self.question, ARITHMETIC_VERSION)
        store = FeatureStore(self.workspace, "vectors", recipe, self.encoder.width, self.dtype)
        return store.fetch(keys, lambda: split, self._by_length, task, window=1024)

    def encode(self, posts: Sequence[Post]) -> Batch:
        vectors = torch.empty(len(posts), self.encoder.width, dtype=self.dtype)
        for places, rows in self._by_length(posts):
            vectors[places] = torch.cat(list(rows)).to(self.dtype)
        return {self.name: vectors}

    def adopt(self, batch: Batch) -> Batch:
        return {} if self.name in batch else super().adopt(batch)

    def release(self) -> None:
        self._loaded.clear()

    def measure(self, posts: Sequence[Post]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's number of tokens before it is cut, and the share of them that the encoder does not know."""
        pieces, unknown = self.encoder.pieces(posts, self.max_length), self.encoder.tokenizer.unk_token_id
        lengths = np.array([*map(len, pieces)])
        return lengths, np.array([ids.count(unknown) for ids in pieces]) / np.maximum(1, lengths)

    @torch.no_grad()
    def _by_length(self, posts: Sequence[Post]) -> Encoded:
        if (device := self.workspace.device) not in self._loaded:
            self._loaded = {device: self.encoder.summarizer(self.dtype, device)}
        framed = self.encoder.framed(self.encoder.pieces(posts, self.max_length), self.max_length, self.question)
        tokens = Ragged.of([torch.tensor(ids)[:, None] for ids in framed])
        limit = self.encoder.description["max_length"]
        for batch in batches_by_length(tokens.lengths, limit, device):
            ids, mask = tokens.padded(batch, limit)
            yield batch.tolist(), self._loaded[device](ids[..., 0].to(device), mask.to(device)).cpu().split(1)


def texts_left_out(sources: Sequence[TextVectors], posts: Sequence[Post]) -> dict[str, int]:
    """The texts that every encoder cuts, and those that none can read."""
    if not sources:
        return {}
    lengths, unknown = np.min([source.measure(posts) for source in sources], axis=0)
    return {
        f"texts cut to {sources[0].max_length} tokens, from their opening and ending": int(
            (lengths > sources[0].max_length).sum()
        ),
        "rows in a script that the model's encoders cannot read": int((unknown > UNREADABLE_SHARE).sum()),
    }
