"""Any Hugging Face text encoder with its tokenizer, or word vectors in their place."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.features.encoder_folder import DESCRIPTION, EncoderFolder
from mmf_hfn.features.token_encoder import TokenEncoder
from mmf_hfn.features.tokens import tokenize, whole_characters
from mmf_hfn.features.word_spans import Span
from mmf_hfn.features.word_vectors import WordVectors, word_vector_encoder
from mmf_hfn.nn.masking import masked_mean
from mmf_hfn.utils.files import digest_files

SUMMARIES = ("cls", "mean")


class TextEncoder(EncoderFolder):
    kind = "text encoder"

    @staticmethod
    def names_word_vectors(source: str) -> bool:
        return Path(source).expanduser().is_file() or WordVectors.is_in(Path(source).expanduser())

    @property
    def is_word_vectors(self) -> bool:
        return WordVectors.is_in(self.folder)

    @classmethod
    def _read_source(cls, source: str) -> tuple[Any, Any]:
        from transformers import AutoTokenizer

        if Path(source).is_file():
            return word_vector_encoder(Path(source))
        name, _, revision = (source, "", "") if Path(source).is_dir() else source.partition("@")
        options = {"revision": revision or None, "trust_remote_code": False}
        transformer = cls._read_transformer(name, **options)
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no tokenizer files")
        return transformer, tokenizer

    @classmethod
    def _read_transformer(cls, name: str, **options: Any) -> Any:
        return load_transformer(name, **options)

    @classmethod
    def _write_parts(cls, parts: tuple[Any, Any], folder: Path) -> dict[str, Any]:
        transformer, tokenizer = parts
        with _quiet():
            transformer.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return {
            "width": transformer.config.hidden_size,
            "max_length": min(tokenizer.model_max_length, _positions(transformer)),
            "reads_segments": "token_type_ids" in tokenizer.model_input_names,
            "starts_with_cls": tokenizer("a")["input_ids"][0] == tokenizer.cls_token_id,
        }

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes an empty one, and says nothing
            raise UserError(f"{self.folder} is damaged: its tokenizer.json is missing. Copy the folder again.")
        return tokenizer

    @cached_property
    def ids_of_no_word(self) -> Tensor:
        """Special tokens, the unknown one among them, and bare punctuation."""
        return torch.tensor([*self.tokenizer.all_special_ids, *self.tokens_made_of(".,!?。，！？")], dtype=torch.long)

    def check(self) -> None:
        weights = [] if self.is_word_vectors else ["config.json", "model*.safetensors"]
        self._check_files(*weights, "tokenizer_config.json")
        self.tokenizer  # noqa: B018

    def _tokenizer_files(self) -> list[Path]:
        return [file for file in self.files() if not file.name.startswith(("model", "config."))]

    @cached_property
    def tokenizer_digest(self) -> str:
        return digest_files(file for file in self._tokenizer_files() if file.name != DESCRIPTION)

    def tokenize(self, posts: Sequence[Post], max_length: int) -> list[Tensor]:
        """Each post's (token id, segment id) pairs: (length, 2), with at least one token."""
        return [*map(torch.from_numpy, tokenize(self.tokenizer, posts, max_length))]

    def spans(self, post: Post, max_length: int) -> list[Span]:
        """Where each of the post's tokens lies in its text. Only a fast tokenizer says."""
        if not self.tokenizer.is_fast:
            return []
        texts = map(whole_characters, [post.text, post.target] if post.target else [post.text])
        encoded = self.tokenizer(*texts, truncation=True, max_length=max_length, return_offsets_mapping=True)
        return [
            span if text == 0 else (0, 0)
            for span, text in zip(encoded["offset_mapping"], encoded.sequence_ids(), strict=True)
        ]

    def tokens_made_of(self, characters: str) -> list[int]:
        """The ids of the tokens that hold nothing else, a leading space aside."""
        spellings = ((token.lstrip("Ġ▁"), place) for token, place in self.tokenizer.get_vocab().items())
        return [place for token, place in spellings if token and not token.strip(characters)]

    def summarize(self, states: Tensor, mask: Tensor, kind: str = "cls") -> Tensor:
        """T_CLS (B, D): the first token's state, or the mean if that is asked for or there is no such token."""
        first = kind == "cls" and self.description["starts_with_cls"]
        return states[:, 0] if first else masked_mean(states.float(), mask)

    def load(self, frozen_share: float = 0.0) -> TokenEncoder:
        if self.is_word_vectors:
            return TokenEncoder(WordVectors.from_pretrained(self.folder), reads_segments=False)
        with torch.random.fork_rng(devices=[]):
            transformer = load_transformer(str(self.folder), trust_remote_code=False, use_safetensors=True)
        module = TokenEncoder(transformer, self.description["reads_segments"])
        module.freeze_lowest(frozen_share)
        return module

    def save_trained(self, module: TokenEncoder | None, folder: Path) -> None:
        """Write this encoder, with `module`'s weights if one was trained."""
        if module is None:
            return self.copy_to(folder)
        self.copy_to(folder, self._tokenizer_files())
        with _quiet():
            module.transformer.save_pretrained(folder)


def of_the_text(posts: Sequence[Post], spans: Sequence[Sequence[Span]], mask: Tensor) -> Tensor:
    """True, in the shape of `mask`, for the tokens that spell each post's own text."""
    found = torch.zeros_like(mask)
    for row, post, own in zip(found, posts, spans, strict=True):
        row[: len(own)] = torch.tensor([start < min(end, len(post.text)) for start, end in own], dtype=torch.bool)
    return found


def _positions(transformer: Any) -> int:
    """RoBERTa counts positions from past its padding id. XLNet has no limit, and gives that as -1."""
    positions = getattr(transformer.config, "max_position_embeddings", None) or -1
    table = getattr(getattr(transformer, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 2**20 if positions < 0 else positions if padding is None else positions - padding - 1


def load_transformer(name: str, head: str | None = None, dtype: torch.dtype = torch.float32, **options: Any) -> Any:
    from transformers import (
        MODEL_FOR_TEXT_ENCODING_MAPPING,
        AutoConfig,
        AutoModel,
        AutoModelForSeq2SeqLM,
        AutoModelForSequenceClassification,
        AutoModelForTextEncoding,
    )

    os.environ.setdefault("USE_HUB_KERNELS", "0")  # on a GPU, transformers would download and run compiled code
    with _quiet():
        config = AutoConfig.from_pretrained(name, **options)
        loader = AutoModelForTextEncoding if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING else AutoModel
        loader = AutoModelForSeq2SeqLM if head == "decoder" and getattr(config, "is_encoder_decoder", False) else loader
        loader = AutoModelForSequenceClassification if head == "classifier" else loader
        transformer, report = loader.from_pretrained(name, dtype=dtype, output_loading_info=True, **options)
    if absent := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise UserError(f"{name} lacks {len(absent)} of its weights, such as {absent[0]}.")
    if getattr(transformer, "pooler", None) is not None:
        transformer.pooler = torch.nn.Identity()  # unused here, and DDP rejects weights that get no gradient
    return transformer


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide transformers' bars, and its table of the heads that an encoder leaves unused."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
