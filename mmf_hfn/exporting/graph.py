"""A model as one module from arrays to scores, and the description of how those arrays are made."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.blueprints import Blueprint
from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.exporting.quantized import portable
from mmf_hfn.features import tokens
from mmf_hfn.features.frozen_encoder import TYPICAL_TEXTS
from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Input
from mmf_hfn.features.text_inputs import TOKEN_FIELDS, TextStates, Tokens
from mmf_hfn.features.text_vectors import TextVectors
from mmf_hfn.features.words.inputs import WordIds
from mmf_hfn.features.words.ngrams import NGrams
from mmf_hfn.nn.cbow.windows import Words


@dataclass
class Part:
    """One input: what `inference.arrays` is told, and how its arrays become the network's fields."""

    described: dict[str, Any]
    fields: Callable[[Batch], Batch]
    encoder: nn.Module | None = None


class Graph(nn.Module):
    """Writes the tokenizers and any vocabulary into `folder` as it is built."""

    def __init__(self, blueprint: Blueprint, network: Any, dtype: torch.dtype, folder: Path) -> None:
        super().__init__()
        blueprint.fix_for_prediction(network)
        if isinstance(own := blueprint.inputs.get("text"), Tokens):  # the network holds its encoder
            portable(network.text_encoder, _typical_tokens(own), dtype)
        self.parts = [_part(source, dtype, folder) for source in blueprint.inputs.values()]
        self.network, self.encoders = network, nn.ModuleList(part.encoder for part in self.parts if part.encoder)

    def forward(self, arrays: dict[str, Tensor]) -> Tensor:
        batch = dict(arrays)
        for part in self.parts:
            batch |= part.fields(arrays)
        return self.network(batch)["scores"]


class PhotoGraph(nn.Module):
    """Pixels as bytes (P, side, side, 3) -> features (P, G)."""

    def __init__(self, encoder: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self._encoder, self.network = encoder, None
        if isinstance(encoder, ImageEncoder):
            self.network = portable(encoder.network(own=encoder.has_int8), (encoder.typical_photos(),), dtype)

    def forward(self, arrays: dict[str, Tensor]) -> Tensor:
        pixels = arrays["pixels"]
        return self.network(self._encoder.normalized(pixels)) if self.network else pixels.flatten(1).float()


def _part(source: Input, dtype: torch.dtype, folder: Path) -> Part:
    match source:
        case TextVectors(name=name, encoder=frozen, framing=framing):
            _copy_tokenizer(frozen.folder, folder / name)
            encoder = portable(frozen.network(torch.float32), frozen.typical_tokens(), dtype)
            described = {"kind": "framed", "name": name} | {
                k: getattr(framing, k) for k in ("max_length", "question", "starts_with_cls", "brackets_target")
            }
            return Part(described, lambda a: {name: encoder(a[f"{name}_ids"], a[f"{name}_mask"])}, encoder)
        case TextStates(tokens=own):
            encoder = portable(own.encoder.load(), _typical_tokens(own), dtype)
            return Part(
                _part(own, dtype, folder).described,
                lambda a: {"text_states": encoder(*(a[n] for n in TOKEN_FIELDS))},
                encoder,
            )
        case Tokens():
            _copy_tokenizer(source.encoder.folder, folder / "text")
            no_word = source.encoder.ids_of_no_word.tolist()
            return Part(
                {"kind": "tokens", "name": "text", "max_length": source.max_length, "ids_of_no_word": no_word},
                lambda _: {},
            )
        case NGrams():
            return Part(
                {"kind": "ngrams", **asdict(source)}, lambda a: {"ngrams": Words(a["ngram_ids"], a["ngram_offsets"])}
            )
        case WordIds():
            source.vocabulary.save(folder / "vocabulary.json")
            return Part({"kind": "words"}, lambda a: {"words": Words(a["word_ids"], a["word_offsets"])})
        case ImageFeatures():
            slots = {"max_images": source.max_images, "views": source.views, "width": source.width}
            return Part(
                {"kind": "photos", **slots, "crop": source.encoder and asdict(source.encoder.crop)}, lambda _: {}
            )
    raise UserError(f"An input of the kind {type(source).__name__} cannot be exported.")


def _typical_tokens(source: Tokens) -> tuple[Tensor, ...]:
    batch = source.encode([Post("", text) for text in TYPICAL_TEXTS])
    return tuple(batch[name] for name in TOKEN_FIELDS)


def _copy_tokenizer(source: Path, target: Path) -> None:
    if not (source / tokens.FILES[0]).is_file():
        raise UserError(f"The tokenizer in {source} needs transformers to run, so this model cannot be exported.")
    target.mkdir()
    for name in tokens.FILES:
        shutil.copyfile(source / name, target / name)
