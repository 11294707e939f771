"""A text encoder that is never trained, and gives one vector for a post."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.tables.cells import NUMBER
from mmf_hfn.corpora.tables.labels import label_key
from mmf_hfn.features.ragged import Ragged
from mmf_hfn.features.text_encoder import TextEncoder, load_transformer
from mmf_hfn.features.tokens import Framing, PlainTokenizer
from mmf_hfn.nn.encoders.bert import Bert
from mmf_hfn.nn.encoders.layers import Weights
from mmf_hfn.nn.encoders.projection import in_int8
from mmf_hfn.nn.encoders.t5 import T5
from mmf_hfn.nn.masking import masked_mean
from mmf_hfn.nn.packing import frozen_for_speed

_WEIGHTS = "model.safetensors"
TYPICAL_TEXTS = (
    "We waited an hour, and the soup came cold. Never again!",
    "@shop thanks so much, I love it :) #happy",
    "Sales rose by 4.5% to EUR 120 million in the second quarter of the year.",
    "A slow film, but its last scene stays with you.",
    "Le service était correct, sans plus.",
    "味道不错，送餐很快。",
)
"""These show which channels have outliers, which hardly depends on the text."""
_SCALES = {
    3: ("negative", "neutral", "positive"),
    4: ("terrible", "bad", "good", "great"),
    5: ("terrible", "bad", "okay", "good", "great"),
}
_MOST_OPTIONS = 12


def class_words(classes: Sequence[str]) -> Sequence[str]:
    """Stars are asked about in words. Two or three numbers may be codes, whose order says nothing."""
    if len(classes) in (4, 5) and all(NUMBER.fullmatch(name) for name in classes):
        ranked = sorted(classes, key=label_key)
        return [_SCALES[len(classes)][ranked.index(name)] for name in classes]
    return [name.replace("_", " ").lower()[:40] for name in classes]


def question_about(classes: Sequence[str]) -> str:
    words = class_words(classes)
    if len(words) > _MOST_OPTIONS or any(NUMBER.fullmatch(word) for word in words):
        words = _SCALES[3]
    return f"What is the sentiment of this text? OPTIONS: - {' - '.join(words)}"


class FrozenEncoder(TextEncoder):
    """An encoder gives the mean of its states. An encoder-decoder, such as Flan-T5, reads the text and then a
    question, and gives the state from which it would start its answer. Weights are kept in bfloat16.
    """

    kind = "frozen encoder"
    _head = "decoder"

    @classmethod
    def _read_transformer(cls, name: str, **options: Any) -> Any:
        return load_transformer(name, head=cls._head, **{"dtype": torch.bfloat16} | options)

    @classmethod
    def _write_parts(cls, parts: tuple[Any, Any], folder: Path) -> dict[str, Any]:
        return super()._write_parts(parts, folder) | {
            "answers": bool(getattr(parts[0].config, "is_encoder_decoder", False))
        }

    @property
    def answers(self) -> bool:
        return self.description["answers"]

    @cached_property
    def tokenizer(self) -> Any:
        return PlainTokenizer(self.folder) if (self.folder / "tokenizer.json").is_file() else super().tokenizer

    def framing(self, max_length: int, question: str, brackets_target: bool = False) -> Framing:
        starts_with_cls = self.description["starts_with_cls"]
        return Framing(self.tokenizer, max_length, question * self.answers, starts_with_cls, brackets_target)

    @cached_property
    def own_network(self) -> Callable[[Weights], nn.Module] | None:
        """What builds it from `nn.encoders`, if it is of a kind that they have."""
        config = json.loads((self.folder / "config.json").read_text("utf-8"))
        kind = next((kind for kind in (Bert, T5) if kind.fits(config)), None)
        return partial(kind, config) if kind and (self.folder / _WEIGHTS).is_file() else None

    def network(self, dtype: torch.dtype) -> nn.Module:
        """From token ids and their mask to (B, D). One of `nn.encoders` is left as it is stored, whatever `dtype`."""
        if self.own_network:
            return self.own_network(Weights(load_file(self.folder / _WEIGHTS)))
        with torch.random.fork_rng(devices=[]):
            options = {"trust_remote_code": False, "use_safetensors": True}
            return _Summarizer(self._read_transformer(str(self.folder), dtype=dtype, **options))

    def typical_tokens(self) -> tuple[Tensor, Tensor]:
        ids = self.framing(64, question_about(_SCALES[3])).ids([Post("", text) for text in TYPICAL_TEXTS])
        tokens, mask = Ragged.of([torch.tensor(text)[:, None] for text in ids]).padded()
        return tokens[..., 0], mask

    def summarizer(self, dtype: torch.dtype, device: torch.device, traced: bool = False) -> nn.Module:
        """`network`, ready to run. A `traced` one is slower, and gradients pass through it."""
        if dtype == torch.int8:
            return in_int8(self.network(dtype), *self.typical_tokens())
        if traced:
            return self.network(dtype).eval().requires_grad_(False).to(device, dtype)
        return frozen_for_speed(self.network(dtype), dtype, device)

    def answer_vectors(self, answers: Sequence[str]) -> Tensor | None:
        """(answers, width): a vector's product with these is the logits of the answers' first tokens.

        None if those do not tell the answers apart, or the answers are bare numbers.
        """
        if not self.answers or any(map(NUMBER.fullmatch, answers)):
            return None
        spelt = self.tokenizer([*answers], add_special_tokens=False)["input_ids"]
        firsts = [
            next((i for i in ids if self.tokenizer.decode([i]).strip()), self.tokenizer.unk_token_id) for ids in spelt
        ]
        with safe_open(self.folder / _WEIGHTS, "pt") as weights:
            if len({*firsts, self.tokenizer.unk_token_id}) <= len(firsts) or "lm_head.weight" not in weights.keys():  # noqa: SIM118
                return None
            return weights.get_tensor("lm_head.weight")[firsts].float()


class StarRater(FrozenEncoder):
    """A classifier of reviews, which gives the logits of one to five stars."""

    kind = "star rater"
    _head = "classifier"

    @classmethod
    def _write_parts(cls, parts: tuple[Any, Any], folder: Path) -> dict[str, Any]:
        return super()._write_parts(parts, folder) | {"width": parts[0].config.num_labels}


class _Summarizer(nn.Module):
    """For any other kind of transformer."""

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self._start: Any = (
            transformer.config.decoder_start_token_id
            if getattr(transformer.config, "is_encoder_decoder", False)
            else None
        )
        self.encoder = transformer if self._start is None else transformer.get_encoder()
        self.decoder = None if self._start is None else transformer.get_decoder()

    @property
    def words(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def forward(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """Two tensors (B, L) -> (B, D)."""
        states = self.encoder(input_ids=input_ids, attention_mask=mask.long())[0]
        if self.decoder is None:
            return masked_mean(states.float(), mask) if states.dim() == 3 else states.float()
        start = input_ids.new_full((len(input_ids), 1), self._start)
        read = {"encoder_hidden_states": states, "encoder_attention_mask": mask.long()}
        return self.decoder(input_ids=start, use_cache=False, **read)[0][:, 0].float()
