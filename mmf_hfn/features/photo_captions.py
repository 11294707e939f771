"""How well a photo fits each class's name, by CLIP, with no training."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import normalize

from mmf_hfn.errors import UserError
from mmf_hfn.features.tokens import FILES, PlainTokenizer
from mmf_hfn.nn.encoders.clip_text import described
from mmf_hfn.nn.encoders.layers import Weights

_CAPTIONS = ("a {} photo.", "a photo with a {} mood.", "a photo that makes me feel {}.", "something {}.")
_LOGIT_SCALE = 100  # CLIP's own
_MOODS = {
    "negative": (("sad", "ugly", "angry", "disgusting", "negative"), -0.22),
    "neutral": (("ordinary", "plain", "neutral", "normal", "informative"), -0.14),
    "positive": (("happy", "beautiful", "delightful", "lovely", "positive"), 0.37),
}
"""Words for each, and an offset with which the average of MVSA's training photos favours none."""
_MOOD_OF = {"terrible": "negative", "bad": "negative", "okay": "neutral", "good": "positive", "great": "positive"}


@dataclass(frozen=True)
class Captions:
    """`projection` takes a photo's features to where the classes' `directions` (C, width) lie."""

    projection: Tensor
    directions: Tensor
    offsets: Tensor

    @classmethod
    @torch.no_grad()
    def of(cls, repository: str, names: Sequence[str]) -> Self:
        from huggingface_hub import hf_hub_download

        try:
            file, *_ = [Path(hf_hub_download(repository, name)) for name in ("open_clip_model.safetensors", *FILES)]
        except Exception as error:  # it has its own types for a wrong name or no network
            raise UserError(f"Could not load {repository}: {str(error).strip().splitlines()[0]}") from error
        weights, tokenizer = Weights(load_file(file)), PlainTokenizer(file.parent)
        moods = [_MOODS.get(_MOOD_OF.get(name, name), ((name,), 0.0)) for name in names]
        directions = []
        for words, _ in moods:
            captions = tokenizer([caption.format(word) for caption in _CAPTIONS for word in words])["input_ids"]
            directions.append(torch.stack([described(weights, torch.tensor(ids)) for ids in captions]).mean(dim=0))
        offsets = torch.tensor([offset for _, offset in moods])
        return cls(weights["visual.proj"].clone(), normalize(torch.stack(directions)), offsets)

    def logits(self, features: Tensor) -> Tensor:
        """(..., G) -> (..., C)."""
        return _LOGIT_SCALE * normalize(features @ self.projection, dim=-1) @ self.directions.T + self.offsets
