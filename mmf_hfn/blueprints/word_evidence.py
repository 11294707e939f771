"""Each word's effect on the log-odds of its post's label, for the models that have a pretrained encoder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.blueprints.base import Blueprint
from mmf_hfn.corpora import Post
from mmf_hfn.features.inputs import Batch
from mmf_hfn.features.ragged import batches_of_tokens
from mmf_hfn.features.text_encoder import of_the_text
from mmf_hfn.features.text_inputs import TOKEN_FIELDS, Tokens
from mmf_hfn.features.token_encoder import TokenEncoder
from mmf_hfn.features.word_spans import Effects, by_word, word_spans
from mmf_hfn.nn.attribution import log_odds, token_effects

_CHECKED = 2  # each costs one more prediction
_UNCHECKED_SHARE = 0.5  # so that a mere estimate seldom outshines a word that was checked
_OF_TOKENS = (*TOKEN_FIELDS, "token_roles")
_OF_PHOTOS = ("image_features", "image_mask")


def token_gradients(
    tokens: Tokens,
    encoder: TokenEncoder,
    network: Callable[[Batch], Batch],
    posts: Sequence[Post],
    batch: Batch,
    output: Batch,
) -> list[Effects]:
    """For the models that read a text encoder's tokens. `network` must pass them through `encoder`."""

    def odds(part: Batch, labels: Tensor) -> Tensor:
        return log_odds(network(part)["scores"], labels)

    lengths, labels = batch["input_mask"].sum(dim=1).cpu(), output["scores"].argmax(dim=1)
    table, effects = encoder.transformer.get_input_embeddings(), [Effects() for _ in posts]
    for places in batches_of_tokens(lengths, labels.device, share=0.5):
        part = {name: batch[name][places, : int(lengths[places].max())] for name in _OF_TOKENS if name in batch}
        part |= {name: batch[name][places] for name in _OF_PHOTOS if name in batch}
        own = [posts[place] for place in places.tolist()]
        spans = [tokens.encoder.spans(post, tokens.max_length) for post in own]
        with torch.backends.cudnn.flags(enabled=False):  # its GRU has no gradient outside training
            values = token_effects(
                table, odds, (part, labels[places]), torch.ones(len(own)), of_the_text(own, spans, part["input_mask"])
            )
        for place, of_tokens, row in zip(places.tolist(), spans, values.tolist(), strict=True):
            effects[place] = [*zip(of_tokens, row, strict=False)]
    return effects


def checked_words(
    blueprint: Blueprint, network: Any, posts: Sequence[Post], batch: Batch, output: Batch, estimates: Sequence[Effects]
) -> list[dict[str, Any]]:
    """Gradients are noisy, so each post's strongest words are really deleted, and get the fall that follows."""
    words = [by_word(post.text, own) for post, own in zip(posts, estimates, strict=True)]
    strongest = [np.argsort([-abs(value or 0) for _, value in own])[:_CHECKED].tolist() for own in words]
    words = [[(word, value and value * _UNCHECKED_SHARE) for word, value in own] for own in words]
    labels, texts = (
        output["scores"].argmax(dim=1),
        [source for name, source in blueprint.inputs.items() if name != "images"],
    )
    for rank in range(max(map(len, strongest))):
        cut = [
            _without(post, own[rank]) if rank < len(own) else post for post, own in zip(posts, strongest, strict=True)
        ]
        scores = network(batch | blueprint.on_device(source.encode(cut) for source in texts))["scores"]
        falls = (log_odds(output["scores"], labels) - log_odds(scores, labels)).tolist()
        for own, places, fall in zip(words, strongest, falls, strict=True):
            if rank < len(places) and own[places[rank]][1] is not None:
                own[places[rank]] = own[places[rank]][0], fall
    return [{"words": own} for own in words]


def _without(post: Post, word: int) -> Post:
    start, end = word_spans(post.text)[word]
    return replace(post, text=(post.text[:start] + post.text[end:].removeprefix(" ")).strip())
