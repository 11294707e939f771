"""A post's text as tokens, or as the states that a frozen encoder gives for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from mmf_hfn.corpora import Post, Split
from mmf_hfn.errors import UserError
from mmf_hfn.features.inputs import Batch, Column, Input, Workspace
from mmf_hfn.features.ragged import Ragged, batches_by_length, usual_length
from mmf_hfn.features.store import KEY, Encoded, FeatureStore, Keys
from mmf_hfn.features.text_columns import ResidentStateColumn, StateColumn, TokenColumn, UnstoredStateColumn
from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.tokens import count_cut, tokens_left_out
from mmf_hfn.nn.packing import ARITHMETIC_VERSION, frozen_for_speed
from mmf_hfn.utils.files import content_key
from mmf_hfn.utils.progress import log

TOKEN_FIELDS = ("input_ids", "input_mask", "segment_ids")
_SHORTEST_MAX_LENGTH = 3  # two special tokens and a word


@dataclass
class Tokens(Input):
    """Gives `input_ids`, `input_mask` and `segment_ids`, each (B, L)."""

    encoder: TextEncoder
    max_length: int
    workspace: Workspace

    def __post_init__(self) -> None:
        longest = self.encoder.description["max_length"]
        if not _SHORTEST_MAX_LENGTH <= self.max_length <= longest:
            raise UserError(f"max_length must be {_SHORTEST_MAX_LENGTH} to {longest}, not {self.max_length}.")

    def column(self, split: Split) -> TokenColumn:
        return self.keyed_column(split)[1]

    def keyed_column(self, split: Split) -> tuple[Keys, TokenColumn]:
        keys = np.fromiter((content_key(post.content) for post in split), KEY)
        recipe = (self.encoder.tokenizer_digest, self.max_length)
        store = FeatureStore(self.workspace, "tokens", recipe, 2, torch.int32)
        return keys, TokenColumn(
            store.fetch(keys, lambda: split, self._tokenize, f"Tokenizing {split.name}"), self.max_length
        )

    def count_cut(self, split: Split) -> int:
        """How many texts are longer than `max_length`."""
        return count_cut(self.encoder.tokenizer, self.max_length, split, self.column(split).lengths.numpy())

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        arrays = (batch[name].cpu().numpy() for name in ("input_ids", "input_mask"))
        return tokens_left_out(
            self.encoder.tokenizer, self.max_length, self.encoder.ids_of_no_word.tolist(), posts, *arrays
        )

    def direct_column(self, posts: Sequence[Post]) -> TokenColumn:
        return TokenColumn(Ragged.of(self.encoder.tokenize(posts, self.max_length)), self.max_length)

    def encode(self, posts: Sequence[Post]) -> Batch:
        return self.direct_column(posts).gather(torch.arange(len(posts)))

    def adopt(self, batch: Batch) -> Batch:
        """Also from the fields of a processor such as `bert_tokenizer`, whose mask is of integers."""
        if "input_ids" not in batch:
            return super().adopt(batch)
        ids, mask = batch["input_ids"], batch["input_mask" if "input_mask" in batch else "attention_mask"]
        if mask.dtype == torch.bool and "segment_ids" in batch:
            return {}
        self._check_tokenizer(batch)
        length = usual_length(int(mask.sum(dim=1).max()), mask.size(1))
        fields = {"input_ids": ids, "input_mask": mask.bool(), "segment_ids": batch.get("segment_ids", 0 * ids)}
        return {name: values[:, :length] for name, values in fields.items()}

    def _check_tokenizer(self, batch: Batch) -> None:
        spelt = batch.get("tokens", batch.get("text"))
        tokens = spelt[0] if isinstance(spelt, list) and isinstance(spelt[0], list) else []
        if tokens != self.encoder.tokenizer.convert_ids_to_tokens(batch["input_ids"][0, : len(tokens)].tolist()):
            raise UserError("The dataset's tokenizer is not the text_encoder's. Name the same model for both.")

    def _tokenize(self, posts: list[Post]) -> Encoded:
        yield range(len(posts)), self.encoder.tokenize(posts, self.max_length)


@dataclass
class TextStates(Input):
    """Gives `text_states` (B, L, D) and `input_mask` (B, L).

    States are stored if `stored` is set and the disk has room, and else encoded batch by batch.
    """

    tokens: Tokens
    dtype: torch.dtype
    stored: bool = True
    _loaded: dict[torch.device, nn.Module] = field(default_factory=dict, init=False)

    def column(self, split: Split) -> Column:
        keys, tokens = self.tokens.keyed_column(split)
        encoder = self.tokens.encoder
        recipe = (encoder.digest, self.tokens.max_length, ARITHMETIC_VERSION)
        store = FeatureStore(self.tokens.workspace, "text", recipe, encoder.width, self.dtype)
        if not self.stored:
            return UnstoredStateColumn(tokens, self.states)
        if not store.has_room_for(int(tokens.lengths.numpy()[store.pending(keys)].sum())):
            log.warning("The cache's disk has no room for the %s texts' states: encoding each batch anew.", split.name)
            return UnstoredStateColumn(tokens, self.states)
        task = f"Encoding {split.name} texts"
        states = store.fetch(keys, lambda: range(len(keys)), lambda posts: self._by_length(tokens, posts), task)
        device = self.tokens.workspace.device
        if int(states.lengths.sum()) * encoder.width * self.dtype.itemsize < spare_bytes(device):
            return ResidentStateColumn(states, self.tokens.max_length, device)
        return StateColumn(states, self.tokens.max_length)

    def encode(self, posts: Sequence[Post]) -> Batch:
        tokens, every = self.tokens.direct_column(posts), torch.arange(len(posts))
        batches = self._by_length(tokens, range(len(posts)))
        states = {place: rows for places, batch in batches for place, rows in zip(places, batch, strict=True)}
        in_order = Ragged.of([states[place] for place in range(len(posts))])
        return tokens.gather(every) | StateColumn(in_order, self.tokens.max_length).gather(every)

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        return self.tokens.left_out(posts, batch)

    def adopt(self, batch: Batch) -> Batch:
        if "text_states" in batch:
            return {}
        if "input_ids" not in batch:
            return super().adopt(batch)
        tokens = self.tokens.adopt(batch)
        return tokens | {"text_states": self.states({**batch, **tokens})}

    def release(self) -> None:
        self._loaded.clear()

    @torch.no_grad()
    def states(self, tokens: Batch) -> Tensor:
        device = self.tokens.workspace.device
        return self._module(*(tokens[name].to(device) for name in TOKEN_FIELDS))

    def _by_length(self, tokens: TokenColumn, posts: Sequence[int]) -> Encoded:
        indices = torch.tensor(posts)
        lengths = tokens.lengths[indices]
        for batch in batches_by_length(lengths, tokens.max_length, self.tokens.workspace.device):
            states = self.states(tokens.gather(indices[batch])).cpu()
            yield batch.tolist(), [rows[:n] for rows, n in zip(states, lengths[batch].tolist(), strict=True)]

    @property
    def _module(self) -> nn.Module:
        if (device := self.tokens.workspace.device) not in self._loaded:
            self._loaded = {device: frozen_for_speed(self.tokens.encoder.load(), self.dtype, device)}
        return self._loaded[device]


def spare_bytes(device: torch.device) -> int:
    """What a store may take of a GPU: half of what is free, which leaves the rest to the steps."""
    return torch.cuda.mem_get_info(device)[0] // 2 if device.type == "cuda" else 0
