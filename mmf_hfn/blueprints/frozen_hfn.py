"""HFN on frozen encoders: linear voters, and a weighted vote that learns from their held-out decisions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mmf_hfn.blueprints.base import Blueprint, Settings
from mmf_hfn.blueprints.hfn import classifier_evidence
from mmf_hfn.blueprints.training_data import TrainingData
from mmf_hfn.corpora import Corpus, Post
from mmf_hfn.features.fitted_votes import FittedVotes
from mmf_hfn.features.frozen_encoder import FrozenEncoder, class_words, question_about
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Input, Workspace
from mmf_hfn.features.text_vectors import TextVectors, texts_left_out
from mmf_hfn.features.words.ngrams import NGrams
from mmf_hfn.nn.masking import masked_sum
from mmf_hfn.nn.voting import WeightedVote

_PHRASES = 8  # that a text is explained in, each at the cost of one prediction
_SAVED = ("max_length", "ngram_buckets", "ngram_characters", "precision")


class FrozenHfnNetwork(nn.Module):
    """`sources` has the field that each dense voter reads, and its width. The n-grams vote last."""

    idf: Tensor
    ngram_weight: Tensor
    ngram_bias: Tensor

    def __init__(self, sources: Mapping[str, tuple[str, int]], buckets: int, head: WeightedVote, rows: int) -> None:
        super().__init__()
        classes = len(head.log_shares)
        self.head, self._rows = head, rows
        self._fields = {voter: field for voter, (field, _) in sources.items()}
        self.voters = nn.ModuleDict({voter: nn.Linear(width, classes) for voter, (_, width) in sources.items()})
        self.voters.requires_grad_(False)
        for name, shape in {"idf": (buckets,), "ngram_weight": (buckets, classes), "ngram_bias": (classes,)}.items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, batch: Batch) -> Batch:
        if "held_out_votes" in batch:
            votes, has_images, embedding = batch["held_out_votes"], batch["has_images"], {}
        else:
            vectors, has_images = dense_vectors(batch, set(self._fields.values()))
            each = [self.voters[voter](vectors[field]) for voter, field in self._fields.items()]
            if "images" in self._fields:
                each[-1] = each[-1] * has_images[:, None]
            votes = torch.stack([*each, self._ngram_vote(batch["ngrams"])], dim=1)
            embedding = {"embedding": torch.cat([vectors[field] for field in sorted(vectors)] or [votes[:, 0]], dim=1)}
        output = self.head(votes, has_images)
        linear = votes[:, -1] + self.head.log_shares.exp()
        return output | embedding | {"prior_cost": output["prior_cost"] / self._rows, "linear_scores": linear}

    def _ngram_vote(self, ngrams: Any) -> Tensor:
        """A linear model of TF-IDF rows, which have a length of 1."""
        ids, starts = ngrams.ids.long(), ngrams.offsets[:-1]
        sums = nn.functional.embedding_bag(ids, self.ngram_weight, starts, mode="sum", per_sample_weights=self.idf[ids])
        lengths = nn.functional.embedding_bag(ids, self.idf.square()[:, None], starts, mode="sum").sqrt()
        return sums / lengths.clamp(min=1e-6) + self.ngram_bias


def dense_vectors(batch: Batch, fields: set[str]) -> tuple[dict[str, Tensor], Tensor]:
    """Each field's (B, width), where `images` is the mean of a post's photos, and whether it has any (B,)."""
    vectors = {field: batch[field].float() for field in fields - {"images"}}
    if "images" not in fields:
        return vectors, batch["ngrams"].lengths < 0
    counts = batch["image_mask"].sum(dim=1, keepdim=True)
    mean = masked_sum(batch["image_features"].float(), batch["image_mask"]) / counts.clamp(min=1)
    return vectors | {"images": mean}, counts[:, 0] > 0


class FrozenHfnBlueprint(Blueprint):
    name = "frozen_hfn"

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        in_folder = [settings[name] for name in sorted(settings) if re.fullmatch(r"text_encoder(_\d+)?", name)]
        self.texts = [
            TextVectors(
                f"text_{number}",
                FrozenEncoder.obtain(source, workspace.cache),
                settings["max_length"],
                question_about(self.classes),
                self.dtype,
                workspace,
            )
            for number, source in enumerate(settings.get("text_encoders") or in_folder, 1)
        ]
        self.ngrams = NGrams(settings["ngram_buckets"] or 1, bool(settings["ngram_characters"]))
        self.inputs = {text.name: text for text in self.texts}
        if settings.get("image_encoder"):
            self.inputs["images"] = self.images = ImageFeatures.from_settings(settings, self.dtype, workspace)
        self.inputs["ngrams"] = self.ngrams

    @cached_property
    def answer_vectors(self) -> Tensor | None:
        """With these, the first encoder votes for the classes' names, as it would with no training."""
        return self.texts[0].encoder.answer_vectors(class_words(self.classes)) if self.texts else None

    @property
    def voters(self) -> dict[str, tuple[str, int]]:
        """The field that each dense voter reads, and its width."""
        voters = {text.name: (text.name, text.encoder.width) for text in self.texts}
        answers = {} if self.answer_vectors is None else {"answers": voters["text_1"]}
        return voters | answers | ({"images": ("images", self.images.width or 0)} if "images" in self.inputs else {})

    @cached_property
    def _fit(self) -> FittedVotes | None:
        return FittedVotes(Path(self.settings["fit"])) if self.settings.get("fit") else None

    @classmethod
    def extended(cls, corpus: Corpus, settings: Settings) -> Corpus:
        return FittedVotes(Path(settings["fit"])).rows_of(corpus)

    def inputs_for(self, split: str) -> Mapping[str, Input]:
        """The rows that the voters were fitted on get the votes that were made without them."""
        return {"votes": self._fit} if self._fit and split in self._fit.splits else self.inputs

    def adopt(self, batch: Batch) -> Batch:
        return batch if "held_out_votes" in batch else super().adopt(batch)

    def network(self) -> FrozenHfnNetwork:
        voters = self.voters
        lesser = 1.0 if any(text.encoder.answers for text in self.texts) else 2.0
        usual = {text.name: 2.0 if text.encoder.answers else lesser for text in self.texts} | {"answers": 0.3}
        weights = torch.tensor([usual.get(voter, 2.0) for voter in (*voters, "ngrams")])
        shares = torch.tensor(self._fit.class_shares if self._fit else [1 / len(self.classes)] * len(self.classes))
        head = WeightedVote(weights, torch.tensor([voter == "images" for voter in (*voters, "ngrams")]), shares)
        network = FrozenHfnNetwork(voters, self.ngrams.buckets, head, len(self._fit.rows) if self._fit else 1)
        network.load_state_dict(self._fit.weights() if self._fit else {}, strict=False)
        return network

    def identity(self) -> dict[str, Any]:
        images = self.images.identity() if "images" in self.inputs else {}
        return self.values_of(*_SAVED[:-1]) | images | {"text_encoders": [text.encoder.digest for text in self.texts]}

    def save_parts(self, network: FrozenHfnNetwork, folder: Path) -> dict[str, Any]:
        parts = {f"text_encoder{f'_{number}' * (number > 1)}": text for number, text in enumerate(self.texts, 1)}
        for name, text in parts.items():
            text.encoder.copy_to(folder / name)
        images = self.images.save_parts(folder) if "images" in self.inputs else {}
        return self.values_of(*_SAVED) | images | {name: folder / name for name in parts}

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        return super().left_out(posts, batch) | texts_left_out(self.texts, posts)

    def evidence(self, network: Any, posts: Sequence[Post], batch: Batch, output: Batch) -> list[dict[str, Any]]:
        """`words` pairs each phrase with how much the label's log-probability falls when it is left out."""
        phrases = [_phrases(post.text) for post in posts]
        owners = [place for place, parts in enumerate(phrases) for _ in parts]
        cut = [
            replace(post, text="".join(parts[:place] + parts[place + 1 :]))
            for post, parts in zip(posts, phrases, strict=True)
            for place in range(len(parts))
        ]
        falls: list[float] = []
        if cut:
            texts = self._on_device(source.encode(cut) for source in (*self.texts, self.ngrams))
            images = {name: batch[name][owners] for name in ("image_features", "image_mask") if name in batch}
            best, without = output["scores"][owners].max(dim=1, keepdim=True), network(texts | images)["scores"]
            falls = (best.values - without.gather(1, best.indices))[:, 0].tolist()
        each = iter(falls)
        words = ({"words": [*zip(map(str.strip, parts), islice(each, len(parts)), strict=True)]} for parts in phrases)
        return [entry | found for entry, found in zip(classifier_evidence(self.classes, output), words, strict=True)]


def _phrases(text: str) -> list[str]:
    """The text in up to `_PHRASES` runs of words, or of characters in a script that has few spaces."""
    words = re.findall(r"\S+\s*", text)
    units = words if len(text) <= 12 * len(words) else list(text)
    ends = np.linspace(0, len(units), min(_PHRASES, len(units)) + 1).round().astype(int).tolist()
    return ["".join(units[start:end]) for start, end in pairwise(ends)]
