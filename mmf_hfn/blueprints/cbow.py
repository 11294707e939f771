"""CBOW-LR and CBOW-DA-LR with their vocabulary and images."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.blueprints.base import Blueprint, Settings, settings_checked
from mmf_hfn.corpora import Corpus, Post
from mmf_hfn.corpora.unlabelled import WithUnlabelled
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.features.pixels import Pixels
from mmf_hfn.features.ragged import Ragged
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.features.word_spans import by_word
from mmf_hfn.features.words.hashing import hashed_ngrams
from mmf_hfn.features.words.inputs import WordIds
from mmf_hfn.features.words.scanner import token_spans, tokenize
from mmf_hfn.features.words.vocabulary import Vocabulary
from mmf_hfn.nn.cbow.autoencoder import DenoisingAutoencoder
from mmf_hfn.nn.cbow.model import RUN_BUCKETS, SCORINGS, SENTIMENT_WINDOWS, CbowLr

_OWN_LOSSES = {"cbow_sentiment", "cbow_semantic", "da_reconstruction"}
_TEXT_SETTINGS = ("vector_size", "window", "sentiment_windows", "candidates", "word_pairs", "pair_buckets", "scoring")
_RUNS_PER_WORD = 32
_IMAGE_SETTINGS = ("code_size", "corruption", "image_side", "precision")


class CbowNetwork(nn.Module):
    """The autoencoder's code, if there is one, joins every window's sum before the classifier."""

    def __init__(self, cbow: CbowLr, autoencoder: DenoisingAutoencoder | None = None) -> None:
        super().__init__()
        self.cbow = cbow
        self.autoencoder = autoencoder
        if autoencoder:
            self.code_classifier = nn.Linear(autoencoder.encoder.out_features, cbow.classifier.out_features, bias=False)
            nn.init.zeros_(self.code_classifier.weight)

    def forward(self, batch: Batch) -> Batch:
        output, image_logits = {}, None
        with torch.autocast(batch["words"].ids.device.type, enabled=False):  # long sums need float32
            if self.autoencoder:
                images = batch["image_features"], batch["image_mask"]
                if "targets" in batch:
                    output["codes"], output["reconstruction_cost"] = self.autoencoder(*images)
                else:
                    output["codes"] = self.autoencoder.mean_codes(*images)
                image_logits = self.code_classifier(output["codes"])
            if "class_bias" in batch:
                image_logits = batch["class_bias"] + (0 if image_logits is None else image_logits)
            return output | self.cbow(batch["words"], batch.get("targets"), image_logits, batch.get("weights"))


class CbowLrBlueprint(Blueprint):
    name = "cbow_lr"
    learns_without_labels = True
    can_read_target = False
    posts_per_prediction = 8192
    defaults = {"character_ngrams": False}

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        self.vocabulary = (
            Vocabulary.load(Path(settings["vocabulary"])) if settings["vocabulary"] else Vocabulary.hashed()
        )
        self.inputs = {"text": WordIds(self.vocabulary, workspace)}
        self.check(settings)

    @classmethod
    def check(cls, settings: Settings) -> None:
        one_of("scoring", settings["scoring"], SCORINGS)
        one_of("sentiment_windows", settings["sentiment_windows"], SENTIMENT_WINDOWS)
        if not 0 <= settings.get("sentiment_weight", 0) <= 1:
            raise UserError(f"sentiment_weight must be from 0 to 1, not {settings['sentiment_weight']}.")
        with settings_checked(cls.name), torch.device("cpu"):  # its table of wrong words needs real counts
            _cbow(settings, [1], 2)

    @classmethod
    def extended(cls, corpus: Corpus, settings: Settings) -> Corpus:
        return WithUnlabelled(corpus, settings["unlabelled_text"], settings.get("unlabelled_images", ()))

    def network(self) -> CbowNetwork:
        spellings = _spellings(self.vocabulary.words) if self.settings["character_ngrams"] else None
        return CbowNetwork(_cbow(self.settings, self.vocabulary.counts, len(self.classes), spellings))

    def why_not_exportable(self) -> str | None:
        return (
            "it scores by a vote of windows. Train it with scoring=mean" if self.settings["scoring"] == "vote" else None
        )

    def fix_for_prediction(self, network: CbowNetwork) -> None:
        network.cbow.word_logits = network.cbow.logits_of_vocabulary()

    def identity(self) -> dict[str, Any]:
        return self.values_of("window", "sentiment_windows", "word_pairs") | {"vocabulary": self.vocabulary.digest}

    def save_parts(self, network: CbowNetwork, folder: Path) -> dict[str, Any]:
        self.vocabulary.save(folder / "vocabulary.json")
        return self.values_of(*_TEXT_SETTINGS, "character_ngrams") | {"vocabulary": folder / "vocabulary.json"}

    def embed(self, network: CbowNetwork, batch: Batch) -> Tensor:
        words = batch["words"]
        means = nn.functional.embedding_bag(words.ids.long(), network.cbow.vectors.weight, words.offsets[:-1])
        return torch.cat([means, network(batch)["codes"]], dim=1) if network.autoencoder else means

    def evidence(
        self, network: CbowNetwork, posts: Sequence[Post], batch: Batch, output: Batch
    ) -> list[dict[str, Any]]:
        """A word's effect is exactly what it adds to the label's centred logit."""
        words, labels, version = batch["words"], output["scores"].argmax(dim=1), self.vocabulary.version
        values = iter(network.cbow.polarity(words).take_along_dim(labels[words.posts(), None], dim=1)[:, 0].tolist())
        found = []
        for post in posts:
            tokens = zip(tokenize(post.text, version), token_spans(post.text, version), strict=True)
            effects = [(span, next(values)) for token, span in tokens if self.vocabulary.knows(token)]
            found.append({"words": by_word(post.text, effects)})
        return found


class CbowDaLrBlueprint(CbowLrBlueprint):
    name = "cbow_da_lr"
    posts_per_prediction = 1024

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        if settings["image_encoder"] == "pixels":
            self.images = ImageFeatures(Pixels(settings["image_side"]), settings["max_images"], torch.uint8, workspace)
        else:
            self.images = ImageFeatures.from_settings(settings, self.encoder_dtype, workspace)
        self.inputs["images"] = self.images

    @classmethod
    def check(cls, settings: Settings) -> None:
        super().check(settings)
        if not 1 <= settings["image_side"] <= 256:
            raise UserError(f"image_side must be from 1 to 256, not {settings['image_side']}.")
        with settings_checked(cls.name):
            DenoisingAutoencoder(torch.zeros(1), torch.ones(1), settings["code_size"], settings["corruption"])

    def network(self) -> CbowNetwork:
        mean, deviation = map(torch.tensor, self.data.moments(self.images.width or 1))
        autoencoder = DenoisingAutoencoder(mean, deviation, **self.values_of("code_size", "corruption"))
        return CbowNetwork(super().network().cbow, autoencoder)

    def identity(self) -> dict[str, Any]:
        return super().identity() | self.images.identity()

    def save_parts(self, network: CbowNetwork, folder: Path) -> dict[str, Any]:
        settings = super().save_parts(network, folder) | self.values_of(*_IMAGE_SETTINGS)
        return settings | self.images.save_parts(folder)


def _spellings(words: Sequence[str]) -> Tensor:
    """(V, R), with 0 for padding. A very long word keeps its first runs."""
    ids, offsets = map(torch.from_numpy, hashed_ngrams(words, RUN_BUCKETS, characters=True)[:2])
    buckets, mask = Ragged(lambda: ids[:, None] + 1, offsets[:-1], offsets.diff().clamp(max=_RUNS_PER_WORD)).padded()
    return buckets[..., 0] * mask


def _cbow(settings: Settings, counts: Sequence[int], classes: int, spellings: Tensor | None = None) -> CbowLr:
    losses = {loss["type"] if isinstance(loss, Mapping) else loss for loss in settings.get("losses", ())}
    return CbowLr(
        torch.tensor(counts),
        classes,
        **{name: settings[name] for name in ("vector_size", "window", "sentiment_windows", "candidates", "scoring")},
        pair_buckets=settings["pair_buckets"] if settings["word_pairs"] else 0,
        spellings=spellings,
        fused=settings.get("fused", True) and losses <= _OWN_LOSSES,  # any other loss needs `scores`' gradient
    )
