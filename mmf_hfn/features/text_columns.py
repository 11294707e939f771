"""A split's texts, ready to be gathered into batches: as tokens, or as states wherever those are kept."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from mmf_hfn.features.inputs import Batch, Column
from mmf_hfn.features.ragged import Ragged, take_rows

_ROWS_PER_COPY = 16384


class _TextColumn(Column):
    """`texts` has a row for each token."""

    lengths: Tensor

    def __init__(self, texts: Ragged, max_length: int) -> None:
        self.texts = texts
        self.max_length = max_length
        self.lengths = texts.lengths


class TokenColumn(_TextColumn):
    def gather(self, posts: Tensor) -> Batch:
        pairs, mask = self.texts.padded(posts, self.max_length)
        return {"input_ids": pairs[..., 0].long(), "input_mask": mask, "segment_ids": pairs[..., 1].long()}


class StateColumn(_TextColumn):
    def gather(self, posts: Tensor) -> Batch:
        states, mask = self.texts.padded(posts, self.max_length)
        return {"text_states": states, "input_mask": mask}


class ResidentStateColumn(_TextColumn):
    """A split's states, copied to the device once, so that a step sends only their places."""

    def __init__(self, states: Ragged, max_length: int, device: torch.device) -> None:
        stored, rows = states.values(), states.rows()
        self._values_for_finish = torch.empty(len(rows), stored.size(1), dtype=stored.dtype, device=device)
        for part, wanted in zip(self._values_for_finish.split(_ROWS_PER_COPY), rows.split(_ROWS_PER_COPY), strict=True):
            part.copy_(stored.index_select(0, wanted))
        super().__init__(replace(states, starts=states.lengths.cumsum(0) - states.lengths), max_length)

    def gather(self, posts: Tensor) -> Batch:
        rows, mask = self.texts.padded_rows(posts, self.max_length)
        return {"text_rows": rows, "input_mask": mask}

    def finish(self, batch: Batch) -> Batch:
        return {"text_states": take_rows(self._values_for_finish, batch["text_rows"], batch["input_mask"])}


class UnstoredStateColumn(TokenColumn):
    def __init__(self, tokens: TokenColumn, encode: Callable[[Batch], Tensor]) -> None:
        super().__init__(tokens.texts, tokens.max_length)
        self._encode_for_finish = encode

    def finish(self, batch: Batch) -> Batch:
        return {"text_states": self._encode_for_finish(batch)}
