"""Each word's effect, for the models that read a text encoder's tokens."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from mmf_hfn.corpora import Post
from mmf_hfn.features.inputs import Batch
from mmf_hfn.features.ragged import batches_of_tokens
from mmf_hfn.features.text_inputs import Tokens
from mmf_hfn.features.token_encoder import TokenEncoder
from mmf_hfn.features.word_spans import by_word
from mmf_hfn.nn.relevance import log_odds, token_relevance

_OF_TOKENS = ("input_ids", "input_mask", "segment_ids")
_OF_PHOTOS = ("image_features", "image_mask")


def word_evidence(
    tokens: Tokens,
    encoder: TokenEncoder,
    network: Callable[[Batch], Batch],
    posts: Sequence[Post],
    batch: Batch,
    output: Batch,
) -> list[dict[str, Any]]:
    """`network` must pass the tokens through `encoder`."""

    def odds(part: Batch, labels: Tensor) -> Tensor:
        return log_odds(network(part)["scores"], labels)

    lengths, labels, table = (
        batch["input_mask"].sum(dim=1).cpu(),
        output["scores"].argmax(dim=1),
        encoder.transformer.get_input_embeddings(),
    )
    found: list[dict[str, Any]] = [{} for _ in posts]
    for places in batches_of_tokens(lengths, labels.device, share=0.5):
        part = {name: batch[name][places, : int(lengths[places].max())] for name in _OF_TOKENS}
        part |= {name: batch[name][places] for name in _OF_PHOTOS if name in batch}
        with torch.backends.cudnn.flags(enabled=False):  # its GRU has no gradient outside training
            values = token_relevance(table, odds, (part, labels[places]), torch.ones(len(places)))
        for place, row in zip(places.tolist(), values.tolist(), strict=True):
            spans = tokens.encoder.spans(posts[place], tokens.max_length)
            found[place]["words"] = by_word(posts[place].text, [*zip(spans, row, strict=False)])
    return found
