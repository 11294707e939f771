"""A split's texts, ready to be gathered into batches: as tokens, or as states wherever those are kept."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from mmf_hfn.features.inputs import Batch, Column
from mmf_hfn.features.ragged import Ragged, take_rows

_ROWS_PER_COPY = 16384


class TokenColumn(Column):
    lengths: Tensor

    def __init__(self, tokens: Ragged, max_length: int) -> None:
        self.tokens = tokens
        self.max_length = max_length
        self.lengths = tokens.lengths

    def gather(self, posts: Tensor) -> Batch:
        pairs, mask = self.tokens.padded(posts, self.max_length)
        return {"input_ids": pairs[..., 0].long(), "input_mask": mask, "segment_ids": pairs[..., 1].long()}


class StateColumn(Column):
    def __init__(self, states: Ragged, max_length: int) -> None:
        self.states = states
        self.max_length = max_length
        self.lengths = states.lengths

    def gather(self, posts: Tensor) -> Batch:
        states, mask = self.states.padded(posts, self.max_length)
        return {"text_states": states, "input_mask": mask}


class ResidentStateColumn(Column):
    """A split's states, copied to the device once, so that a step sends only their places."""

    def __init__(self, states: Ragged, max_length: int, device: torch.device) -> None:
        stored, rows = states.values(), states.rows()
        self._values = torch.empty(len(rows), stored.size(1), dtype=stored.dtype, device=device)
        for part, wanted in zip(self._values.split(_ROWS_PER_COPY), rows.split(_ROWS_PER_COPY), strict=True):
            part.copy_(stored.index_select(0, wanted))
        self._places = replace(states, starts=states.lengths.cumsum(0) - states.lengths)
        self.max_length = max_length
        self.lengths = states.lengths

    def gather(self, posts: Tensor) -> Batch:
        rows, mask = self._places.padded_rows(posts, self.max_length)
        return {"text_rows": rows, "input_mask": mask}

    def finish(self, batch: Batch) -> Batch:
        return {"text_states": take_rows(self._values, batch["text_rows"], batch["input_mask"])}


class UnstoredStateColumn(TokenColumn):
    def __init__(self, tokens: TokenColumn, encode: Callable[[Batch], Tensor]) -> None:
        super().__init__(tokens.tokens, tokens.max_length)
        self._encode = encode

    def finish(self, batch: Batch) -> Batch:
        return {"text_states": self._encode(batch)}
