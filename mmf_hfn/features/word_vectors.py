"""A table of word vectors, shaped like a transformer and its tokenizer so that it can take their place."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from mmf_hfn.corpora.word_vectors import read_word_vectors

_TABLE = "model_vectors.safetensors"
_UNKNOWN = "[no vector]"
_WORD = r"'(?:s|re|ve|ll|d|m)\b|\w+(?:'\w+)?|[^\w\s]"


class _Lookup(nn.Module):
    def forward(self, ids: Tensor, table: Tensor) -> Tensor:
        return nn.functional.embedding(ids, table)


class WordVectors(nn.Module):
    """The vectors stay as they are, and out of checkpoints. An unknown word has the vector 0."""

    table: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.register_buffer("table", table, persistent=False)
        self.lookup = _Lookup()
        self.config = SimpleNamespace(hidden_size=table.size(1))

    def get_input_embeddings(self) -> nn.Module:
        return self.lookup

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        return (self.lookup(input_ids, self.table),)

    def save_pretrained(self, folder: Path) -> None:
        save_file({"table": self.table.cpu()}, folder / _TABLE)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _TABLE).is_file()

    @classmethod
    def from_pretrained(cls, folder: Path) -> Self:
        return cls(load_file(folder / _TABLE)["table"])


def word_vector_encoder(file: Path) -> tuple[WordVectors, Any]:
    """The table, and a tokenizer that keeps letter case only if the file does."""
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    vectors = read_word_vectors(file)
    vectors = {_UNKNOWN: np.zeros_like(next(iter(vectors.values())))} | vectors
    tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(vectors)}, _UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)
    if not any(word.istitle() and word.isalpha() for word in vectors):
        tokenizer.normalizer = normalizers.Lowercase()
    wrapped = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, unk_token=_UNKNOWN, model_input_names=["input_ids", "attention_mask"]
    )
    return WordVectors(torch.from_numpy(np.stack(list(vectors.values())))), wrapped
