"""Which tokens spell a post's target, and which stand before, at and after its place in the text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.errors import UserError
from mmf_hfn.features.inputs import Batch, Column, Input
from mmf_hfn.features.ragged import Ragged
from mmf_hfn.features.store import KEY, Encoded, FeatureStore
from mmf_hfn.features.text_inputs import Tokens
from mmf_hfn.features.tokens import whole_characters
from mmf_hfn.features.word_spans import Span, mention
from mmf_hfn.nn.head import Role
from mmf_hfn.utils.files import content_key


@dataclass
class _RoleColumn(Column):
    roles: Ragged
    max_length: int

    def gather(self, posts: Tensor) -> Batch:
        roles, mask = self.roles.padded(posts, self.max_length)
        return {"token_roles": roles[..., 0] * mask}


@dataclass
class TokenRoles(Input):
    """Gives `token_roles` (B, L): the `Role` of each token that `tokens` gives."""

    tokens: Tokens

    def __post_init__(self) -> None:
        if not self.tokens.encoder.tokenizer.is_fast:
            raise UserError("To find the target's tokens, the text encoder needs a tokenizer.json.")

    def column(self, split: Split) -> Column:
        keys = np.fromiter((content_key(post.content) for post in split), KEY)
        recipe = (self.tokens.encoder.tokenizer_digest, self.tokens.max_length)
        store = FeatureStore(self.tokens.workspace, "roles", recipe, 1, torch.uint8)
        roles = store.fetch(keys, lambda: split, self._encode, f"Finding {split.name} targets")
        return _RoleColumn(roles, self.tokens.max_length)

    def encode(self, posts: Sequence[Post]) -> Batch:
        return _RoleColumn(Ragged.of(self._roles(posts)), self.tokens.max_length).gather(torch.arange(len(posts)))

    def adopt(self, batch: Batch) -> Batch:
        if "token_roles" not in batch and "input_ids" in batch:
            raise UserError("To find the target, this model needs `text` and `target` as lists of strings, not tokens.")
        return {} if "token_roles" in batch else super().adopt(batch)

    def _encode(self, posts: list[Post]) -> Encoded:
        yield range(len(posts)), self._roles(posts)

    def _roles(self, posts: Sequence[Post]) -> list[Tensor]:
        pairs = [(whole_characters(post.text), whole_characters(post.target)) for post in posts]
        encoded = self.tokens.encoder.tokenizer(
            [pair if post.target else pair[0] for pair, post in zip(pairs, posts, strict=True)],
            truncation=True,
            max_length=self.tokens.max_length,
        )
        found = []
        for pair, tokens in zip(pairs, encoded.encodings, strict=True):
            place = mention(*pair)
            roles = [_role(part, span, place) for part, span in zip(tokens.sequence_ids, tokens.offsets, strict=True)]
            found.append(torch.tensor(roles or [Role.OTHER], dtype=torch.uint8)[:, None])
        return found


def _role(sentence: int | None, token: Span, place: Span) -> Role:
    if sentence != 0:
        return Role.OTHER if sentence is None else Role.TARGET
    return Role.BEFORE if token[1] <= place[0] else Role.AFTER if token[0] >= place[1] else Role.MENTION
