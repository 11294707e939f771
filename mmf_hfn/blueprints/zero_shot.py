"""Labels from pretrained models alone, with no training rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.blueprints.base import Blueprint, Settings
from mmf_hfn.corpora import Post
from mmf_hfn.corpora.tables.labels import label_key
from mmf_hfn.errors import UserError
from mmf_hfn.features.frozen_encoder import FrozenEncoder, StarRater, class_words, question_about
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.features.photo_captions import Captions
from mmf_hfn.features.text_vectors import TextVectors
from mmf_hfn.features.tokens import UNREADABLE_SHARE, texts_left_out
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.nn.masking import mean_or_zero
from mmf_hfn.nn.precision import output_dtype

_STARS_OF = {"negative": (1, 2), "neutral": (3,), "positive": (4, 5)}
# Chosen on the suite's training rows: the weights of the answer and of the rating, and what neutral gains.
_FOR_WORDS, _FOR_STARS = (1.0, 0.5), (0.5, 1.0)
_NEUTRAL_GAIN, _NEUTRAL_GAIN_OF_RATING = 3.0, 1.0


class ZeroShotNetwork(nn.Module):
    """Adds the log-probabilities of an answering model's words and a rating model's stars, and the photos' fit."""

    def __init__(
        self,
        answer_vectors: Tensor | None,
        stars: Tensor | None,
        weights: tuple[float, float],
        neutral: Tensor,
        captions: Captions | None,
    ) -> None:
        super().__init__()
        self._answer_vectors, self._stars, self._weights, self._neutral = answer_vectors, stars, weights, neutral
        self._captions = captions

    def forward(self, batch: Batch) -> Batch:
        readable, has_text = batch["readable"][:, None], batch["has_text"][:, None]
        logits = self._neutral * torch.where(readable, _NEUTRAL_GAIN, _NEUTRAL_GAIN_OF_RATING)
        if self._answer_vectors is not None:
            logits = logits + self._weights[0] * readable * (batch["answer"].float() @ self._answer_vectors.T)
        if self._stars is not None:
            rating = (batch["rating"].float().softmax(dim=1) @ self._stars).log()
            logits = logits + torch.where(readable, self._weights[1], 1.0) * rating
        logits, is_known = logits * has_text, has_text & (readable | (self._stars is not None))
        if self._captions:
            mask = batch["image_mask"]
            logits = logits + mean_or_zero(self._captions.logits(batch["image_features"].float()), mask)
            is_known |= mask.any(dim=1, keepdim=True)
        return {"scores": logits.log_softmax(dim=1).masked_fill(~is_known, torch.nan)}


class ZeroShotBlueprint(Blueprint):
    """A text that neither model can read gets no label. A label depends on its own text alone."""

    name = "zero_shot"

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        keys = [*map(label_key, self.classes)]
        if not 2 <= len(set(keys)) == len(keys):
            raise UserError("--classes must name two or more different classes.")
        self._are_stars = set(keys) == set(range(1, 6))
        stars = [(key,) if self._are_stars else _STARS_OF.get(f"{key}") for key in keys]
        self._stars = (
            torch.tensor([[float(n in of) for of in stars if of] for n in range(1, 6)]) if all(stars) else None
        )
        self._neutral = torch.tensor([float(key == "neutral") for key in keys])

        def vectors(name: str, encoder: FrozenEncoder) -> TextVectors:
            return TextVectors(
                name, encoder, settings["max_length"], question_about(self.classes), self.encoder_dtype, workspace
            )

        self._answer = vectors("answer", FrozenEncoder.obtain(settings["answering_encoder"], workspace.cache))
        self._texts = [self._answer]
        if self._stars is not None:
            self._texts.append(vectors("rating", StarRater.obtain(settings["rating_encoder"], workspace.cache)))
        self.inputs = {text.name: text for text in self._texts}
        if settings["image_encoder"]:
            self.inputs["images"] = ImageFeatures.from_settings(settings, self.encoder_dtype, workspace)

    def network(self) -> ZeroShotNetwork:
        answer_vectors = self._answer.encoder.answer_vectors(class_words(self.classes))
        if answer_vectors is None and self._stars is None:
            raise UserError("--classes must be the stars 1 to 5, or names that start with different English words.")
        captions = (
            Captions.of(self.settings["captions"], class_words(self.classes)) if "images" in self.inputs else None
        )
        return ZeroShotNetwork(
            answer_vectors, self._stars, _FOR_STARS if self._are_stars else _FOR_WORDS, self._neutral, captions
        )

    def encode(self, posts: Sequence[Post]) -> Batch:
        """The answering model is spared the texts that it cannot read."""
        readable = torch.from_numpy(self._answer.framing.measure(posts)[1] <= UNREADABLE_SHARE)
        answers = torch.zeros(len(posts), self._answer.encoder.width, dtype=output_dtype(self._answer.dtype))
        if readable.any():
            answers[readable] = self._answer.encode([post for post, can in zip(posts, readable, strict=True) if can])[
                "answer"
            ]
        others = (source.encode(posts) for source in self.inputs.values() if source is not self._answer)
        fields = {
            "answer": answers,
            "readable": readable,
            "has_text": torch.tensor([bool(post.text) for post in posts]),
        }
        return fields | {name: values for part in others for name, values in part.items()}

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        return super().left_out(posts, batch) | texts_left_out(
            [text.framing for text in self._texts], posts, any_will_do=True
        )

    def identity(self) -> dict[str, Any]:
        return {"text_encoders": [text.encoder.digest for text in self._texts]}

    def save_parts(self, network: Any, folder: Path) -> dict[str, Any]:
        raise UserError("A model with no training has nothing to save.")
