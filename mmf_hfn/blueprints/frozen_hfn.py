"""HFN on frozen encoders: linear voters, and a weighted vote that learns from their held-out decisions."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.blueprints.base import Blueprint, Settings
from mmf_hfn.blueprints.hfn import classifier_evidence
from mmf_hfn.blueprints.word_evidence import checked_words
from mmf_hfn.corpora import Corpus, Post
from mmf_hfn.features.fitted_votes import FittedVotes
from mmf_hfn.features.frozen_encoder import FrozenEncoder, class_words, question_about
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Input, Workspace
from mmf_hfn.features.text_vectors import TextVectors
from mmf_hfn.features.tokens import texts_left_out
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.features.words.ngrams import NGrams
from mmf_hfn.nn.attribution import log_odds
from mmf_hfn.nn.cbow.windows import span_sums
from mmf_hfn.nn.masking import mean_or_zero
from mmf_hfn.nn.voting import WeightedVote

_SAVED = ("max_length", "ngram_buckets", "ngram_characters", "brackets_target", "precision")


class FrozenHfnNetwork(nn.Module):
    """`sources` has the field that each dense voter reads, and its width. The n-grams vote last."""

    idf: Tensor
    ngram_weight: Tensor
    ngram_bias: Tensor

    def __init__(self, sources: Mapping[str, tuple[str, int]], buckets: int, head: WeightedVote, rows: int) -> None:
        super().__init__()
        classes = len(head.log_shares)
        self.head, self._rows = head, rows
        self.fields = {voter: field for voter, (field, _) in sources.items()}
        self.voters = nn.ModuleDict({voter: nn.Linear(width, classes) for voter, (_, width) in sources.items()})
        self.voters.requires_grad_(False)
        for name, shape in {"idf": (buckets,), "ngram_weight": (buckets, classes), "ngram_bias": (classes,)}.items():
            self.register_buffer(name, torch.zeros(shape))

    def forward(self, batch: Batch) -> Batch:
        if "held_out_votes" in batch:
            return self.decide(batch["held_out_votes"], batch["has_images"])
        vectors, has_images = dense_vectors(batch, set(self.fields.values()))
        each = [self.voters[voter](vectors[field]) for voter, field in self.fields.items()]
        if "images" in self.fields:
            each[-1] = each[-1] * has_images[:, None]
        votes = torch.stack([*each, self._ngram_vote(batch["ngrams"])], dim=1)
        embedding = torch.cat([vectors[field] for field in sorted(vectors)] or [votes[:, 0]], dim=1)
        return self.decide(votes, has_images) | {"embedding": embedding, "votes": votes, "has_images": has_images}

    def decide(self, votes: Tensor, has_images: Tensor) -> Batch:
        output, linear = self.head(votes, has_images), votes[:, -1] + self.head.log_shares.exp()
        return output | {"prior_cost": output["prior_cost"] / self._rows, "linear_scores": linear}

    def _ngram_vote(self, ngrams: Any) -> Tensor:
        """A linear model of TF-IDF rows, which have a length of 1."""
        ids = ngrams.ids.long()
        idf = self.idf[ids, None]
        sums = span_sums(torch.cat([idf, self.ngram_weight[ids]], dim=1) * idf, ngrams.offsets[:-1], ngrams.offsets[1:])
        return sums[:, 1:] / sums[:, :1].clamp(min=1e-6).sqrt() + self.ngram_bias

    def bucket_effects(self, gradient: Tensor, ids: Tensor) -> Tensor:
        """What each of one post's buckets adds to a score whose `gradient` (C,) by the n-grams' vote is given."""
        idf = self.idf[ids := ids.to(self.idf.device)]
        return self.ngram_weight[ids] @ gradient * idf / idf.norm().clamp(min=1e-6)


def dense_vectors(batch: Batch, fields: set[str]) -> tuple[dict[str, Tensor], Tensor]:
    """Each field's (B, width), where `images` is the mean of a post's photos, and whether it has any (B,)."""
    vectors = {field: batch[field].float() for field in fields - {"images"}}
    if "images" not in fields:
        return vectors, batch["ngrams"].lengths < 0
    mask = batch["image_mask"]
    return vectors | {"images": mean_or_zero(batch["image_features"].float(), mask)}, mask.any(dim=1)


class FrozenHfnBlueprint(Blueprint):
    name = "frozen_hfn"
    defaults = {"brackets_target": None}

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        in_folder = [settings[name] for name in sorted(settings) if re.fullmatch(r"text_encoder(_\d+)?", name)]
        self.texts = [
            TextVectors(
                f"text_{number}",
                FrozenEncoder.obtain(source, workspace.cache),
                settings["max_length"],
                question_about(self.classes),
                self.encoder_dtype,
                workspace,
                bool(self.settings["brackets_target"]),
            )
            for number, source in enumerate(settings.get("text_encoders") or in_folder, 1)
        ]
        self.ngrams = NGrams(settings["ngram_buckets"] or 1, bool(settings["ngram_characters"]))
        self.inputs = {text.name: text for text in self.texts}
        if settings.get("image_encoder"):
            self.inputs["images"] = self.images = ImageFeatures.from_settings(settings, self.encoder_dtype, workspace)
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
        head.hold_to_present_weights()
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
        return super().left_out(posts, batch) | texts_left_out([text.framing for text in self.texts], posts)

    def evidence(self, network: Any, posts: Sequence[Post], batch: Batch, output: Batch) -> list[dict[str, Any]]:
        """A word's effect is its part in the label's log-odds, through every encoder and the n-grams."""
        with torch.enable_grad():
            votes = output["votes"].detach().requires_grad_()
            odds = log_odds(network.decide(votes, output["has_images"])["scores"], output["scores"].argmax(dim=1))
            [by_vote] = torch.autograd.grad(odds.sum(), votes)
        effects = [
            self.ngrams.effects(post, partial(network.bucket_effects, own[-1]))
            for post, own in zip(posts, by_vote, strict=True)
        ]
        for text in self.texts:
            voters = [
                (place, network.voters[voter])
                for place, voter in enumerate(network.fields)
                if network.fields[voter] == text.name
            ]
            by_vector = torch.stack([by_vote[:, place] @ voter.weight for place, voter in voters]).sum(dim=0)
            effects = [earlier + own for earlier, own in zip(effects, text.effects(posts, by_vector), strict=True)]
        words = checked_words(self, network, posts, batch, output, effects)
        return [own | entry for own, entry in zip(words, classifier_evidence(self.classes, output), strict=True)]
