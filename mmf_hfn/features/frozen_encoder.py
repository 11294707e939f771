"""A text encoder that is never trained, and gives one vector for a post."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.tables.cells import NUMBER
from mmf_hfn.corpora.tables.labels import label_key
from mmf_hfn.features.text_encoder import TextEncoder, load_transformer, whole_characters
from mmf_hfn.nn.masking import masked_mean
from mmf_hfn.nn.packing import frozen_for_speed

_CHARACTERS_PER_TOKEN = 8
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

    def pieces(self, posts: Sequence[Post], max_length: int) -> list[list[int]]:
        """Each text's tokens, then its target's. Of a very long text, only the ends are tokenized."""
        reach = _CHARACTERS_PER_TOKEN * max_length
        ends = (f"{p.text[:reach]} {p.text[-reach:]}" if len(p.text) > 2 * reach else p.text for p in posts)
        texts = [
            f"{text}\nAbout: {post.target}" if post.target else text for text, post in zip(ends, posts, strict=True)
        ]
        options = {"add_special_tokens": False, "return_attention_mask": False, "return_token_type_ids": False}
        return self.tokenizer([*map(whole_characters, texts)], verbose=False, **options)["input_ids"]

    def framed(self, pieces: Sequence[list[int]], max_length: int, question: str) -> list[list[int]]:
        """A long text keeps its opening and its ending, where a review gives its verdict."""
        frame = self.tokenizer(question if self.answers else "")["input_ids"]
        before, half = int(self.description["starts_with_cls"]), max_length // 2
        kept = (ids if len(ids) <= max_length else ids[:half] + ids[half - max_length :] for ids in pieces)
        return [frame[:before] + ids + frame[before:] or [0] for ids in kept]

    def summarizer(self, dtype: torch.dtype, device: torch.device) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            options = {"trust_remote_code": False, "use_safetensors": True}
            transformer = self._read_transformer(str(self.folder), dtype=dtype, **options)
        return frozen_for_speed(_Summarizer(transformer), dtype, device)

    def answer_vectors(self, answers: Sequence[str]) -> Tensor | None:
        """(answers, width): a vector's product with these is the logits of the answers' first tokens.

        None if those do not tell the answers apart, or the answers are bare numbers.
        """
        from safetensors import safe_open

        if not self.answers or any(map(NUMBER.fullmatch, answers)):
            return None
        spelt = self.tokenizer([*answers], add_special_tokens=False)["input_ids"]
        firsts = [
            next((i for i in ids if self.tokenizer.decode([i]).strip()), self.tokenizer.unk_token_id) for ids in spelt
        ]
        with safe_open(self.folder / "model.safetensors", "pt") as weights:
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
    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self._start: Any = (
            transformer.config.decoder_start_token_id
            if getattr(transformer.config, "is_encoder_decoder", False)
            else None
        )
        self.encoder = transformer if self._start is None else transformer.get_encoder()
        self.decoder = None if self._start is None else transformer.get_decoder()

    def forward(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """Two tensors (B, L) -> (B, D)."""
        states = self.encoder(input_ids=input_ids, attention_mask=mask.long())[0]
        if self.decoder is None:
            return masked_mean(states.float(), mask) if states.dim() == 3 else states.float()
        start = input_ids.new_full((len(input_ids), 1), self._start)
        read = {"encoder_hidden_states": states, "encoder_attention_mask": mask.long()}
        return self.decoder(input_ids=start, use_cache=False, **read)[0][:, 0].float()
