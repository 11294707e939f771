"""A post's text as one vector from a frozen encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.frozen_encoder import FrozenEncoder
from mmf_hfn.features.inputs import Batch, Column, Input, Workspace
from mmf_hfn.features.ragged import Ragged, batches_by_length, batches_of_tokens
from mmf_hfn.features.store import KEY, Encoded, FeatureStore
from mmf_hfn.features.text_encoder import of_the_text
from mmf_hfn.features.tokens import Framing
from mmf_hfn.features.word_spans import Effects
from mmf_hfn.nn.attribution import token_effects
from mmf_hfn.nn.packing import ARITHMETIC_VERSION
from mmf_hfn.nn.precision import compute_dtype, output_dtype
from mmf_hfn.utils.files import content_key


class VectorColumn(Column):
    def __init__(self, name: str, vectors: Ragged) -> None:
        self._name, self._vectors = name, vectors

    def gather(self, posts: Tensor) -> Batch:
        return {self._name: self._vectors.values().index_select(0, self._vectors.starts[posts])}


@dataclass
class TextVectors(Input):
    """Gives the field `name`, (B, D). `dtype` is what the encoder multiplies in."""

    name: str
    encoder: FrozenEncoder
    max_length: int
    question: str
    dtype: torch.dtype
    workspace: Workspace
    brackets_target: bool = False
    _loaded: dict[tuple[torch.device, bool], Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.dtype == torch.int8 and not self.encoder.own_network:
            self.dtype = compute_dtype("auto", self.workspace.device)

    @cached_property
    def framing(self) -> Framing:
        return self.encoder.framing(self.max_length, self.question, self.brackets_target)

    def column(self, split: Split) -> VectorColumn:
        return VectorColumn(self.name, self._fetch(split, f"Encoding {split.name} texts"))

    def store(self, split: Split) -> None:
        self._fetch(split, "")

    def _fetch(self, split: Split, task: str) -> Ragged:
        keys = np.fromiter((content_key(post.content) for post in split), KEY)
        recipe = (self.encoder.digest, self.max_length, self.framing.question, ARITHMETIC_VERSION, f"{self.dtype}")
        kind = "target-vectors" if self.brackets_target else "vectors"
        store = FeatureStore(self.workspace, kind, recipe, self.encoder.width, output_dtype(self.dtype))
        return store.fetch(keys, lambda: split, self._by_length, task, window=1024)

    def encode(self, posts: Sequence[Post]) -> Batch:
        vectors = torch.empty(len(posts), self.encoder.width, dtype=output_dtype(self.dtype))
        for places, rows in self._by_length(posts):
            vectors[places] = torch.cat(list(rows)).to(vectors.dtype)
        return {self.name: vectors}

    def adopt(self, batch: Batch) -> Batch:
        return {} if self.name in batch else super().adopt(batch)

    def release(self) -> None:
        self._loaded.clear()

    def effects(self, posts: Sequence[Post], gradients: Tensor) -> list[Effects]:
        """What each token adds to a score whose `gradients` (B, D) by the vectors are given."""
        network, spans = self._network(traced=True), self.framing.spans(posts)
        effects: list[Effects] = [[] for _ in posts]
        for places, ids, mask in self._batches(posts, share=0.5):  # its activations are kept
            movable = of_the_text([posts[p] for p in places], [spans[p] for p in places], mask)
            values = token_effects(network.words, network, (ids, mask), gradients[places], movable)
            for place, row in zip(places, values.tolist(), strict=True):
                effects[place] = [*zip(spans[place], row, strict=False)]
        return effects

    def _network(self, traced: bool = False) -> Any:
        if (key := (device := self.workspace.device, traced)) not in self._loaded:
            self._loaded = {other: network for other, network in self._loaded.items() if other[0] == device}
            dtype = compute_dtype("auto", device) if traced and self.dtype == torch.int8 else self.dtype
            self._loaded[key] = self.encoder.summarizer(dtype, device, traced)
        return self._loaded[key]

    def _batches(self, posts: Sequence[Post], share: float = 1.0) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        tokens = Ragged.of([torch.tensor(ids)[:, None] for ids in self.framing.ids(posts)])
        limit, device = self.encoder.description["max_length"], self.workspace.device
        if self.encoder.own_network:
            batches, limit = batches_of_tokens(tokens.lengths, device, share), 0
        else:
            batches = batches_by_length(tokens.lengths, limit, device)
        for batch in batches:
            ids, mask = tokens.padded(batch, limit)
            yield batch.tolist(), ids[..., 0].to(device), mask.to(device)

    @torch.no_grad()
    def _by_length(self, posts: Sequence[Post]) -> Encoded:
        for places, ids, mask in self._batches(posts):
            yield places, self._network()(ids, mask).cpu().split(1)
