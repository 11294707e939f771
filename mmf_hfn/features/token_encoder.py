"""A loaded text encoder, as the module that trains."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from mmf_hfn.errors import UserError
from mmf_hfn.nn.dropout import CheapOnCpu

_TOKENS_PER_BACKWARD = 32 * 256  # the paper's fine-tuning batch


class TokenEncoder(nn.Module):
    """A transformer that gives a state for each token."""

    def __init__(self, transformer: Any, reads_segments: bool) -> None:
        super().__init__()
        self.transformer = transformer
        self.reads_segments = reads_segments

    def forward(self, input_ids: Tensor, input_mask: Tensor, segment_ids: Tensor) -> Tensor:
        """Three tensors (B, L) -> states (B, L, D)."""
        fields = (input_ids, input_mask, segment_ids)
        posts = max(1, _TOKENS_PER_BACKWARD // input_ids.size(1))
        if len(input_ids) <= posts or not torch.is_grad_enabled():
            return self._states(*fields)
        # Recomputing a slice at a time bounds the memory of a large batch, with the same gradient.
        slices = zip(*(field.split(posts) for field in fields), strict=True)
        return torch.cat([checkpoint(self._states, *part, use_reentrant=False) for part in slices])

    def freeze_lowest(self, share: float) -> None:
        """Unless `share` is 0, keep the embeddings and that share of the layers as they were pretrained."""
        if not 0 <= share < 1:
            raise UserError(f"frozen_share must be from 0 to under 1, not {share}.")
        if share and (depth := getattr(self.transformer.config, "num_hidden_layers", 0)):
            stacks = (part for part in self.modules() if isinstance(part, nn.ModuleList) and len(part) == depth)
            embeddings = getattr(self.transformer, "embeddings", None) or self.transformer.get_input_embeddings()
            for part in (embeddings, *list(next(stacks, ()))[: int(share * depth)]):
                part.requires_grad_(False)

    def _states(self, input_ids: Tensor, input_mask: Tensor, segment_ids: Tensor) -> Tensor:
        segments = {"token_type_ids": segment_ids} if self.reads_segments else {}
        with CheapOnCpu() if self.training and input_ids.is_cpu else nullcontext():
            return self.transformer(input_ids=input_ids, attention_mask=input_mask.long(), **segments)[0]
