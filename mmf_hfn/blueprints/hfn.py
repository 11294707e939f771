"""HFN with its encoders."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from mmf_hfn.blueprints.base import Settings
from mmf_hfn.blueprints.multimodal import MultimodalBlueprint, MultimodalNetwork
from mmf_hfn.corpora import Post
from mmf_hfn.errors import one_of
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.features.word_spans import Span, by_word
from mmf_hfn.nn.ablations import FUSIONS
from mmf_hfn.nn.hfn import CLASSIFIERS, HFN
from mmf_hfn.nn.masking import POOLING

_UNEVEN = 0.25


class HfnBlueprint(MultimodalBlueprint):
    name = "hfn"
    head_settings = ("fusion", "heads", "pooling", "image_classifier_abstains")
    defaults = {**MultimodalBlueprint.defaults, "image_classifier_abstains": False, "classifier_start": "random"}

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        self.settings["heads"] = self.heads()

    def head(self, mean_image: Tensor) -> HFN:
        settings, width = self.settings, self.text_encoder.width
        fusion = FUSIONS[one_of("fusion", settings["fusion"], FUSIONS)]
        pool = POOLING[one_of("pooling", settings["pooling"], POOLING)]
        fused = fusion(width, len(mean_image), self.heads(), settings["dropout"])
        hfn = HFN(fused, pool, mean_image, width, len(self.classes), settings["image_classifier_abstains"])
        if one_of("classifier_start", settings["classifier_start"], ("random", "prior")) == "prior":
            hfn.start_from_prior(torch.tensor(self.data.class_shares or [1.0] * len(self.classes)))
        return hfn

    def evidence(
        self, network: MultimodalNetwork, posts: Sequence[Post], batch: Batch, output: Batch
    ) -> list[dict[str, Any]]:
        """Also each classifier's decision and weight, and the `attention` of the photos that favour some words."""
        pairs = zip(
            super().evidence(network, posts, batch, output), classifier_evidence(self.classes, output), strict=True
        )
        found = [words | classifiers for words, classifiers in pairs]
        if "word_attention" in output:
            by_slot, views = output["word_attention"].float().mean(dim=2).cpu(), self.images.slots_per_photo
            for post, entry, slots, images in zip(posts, found, by_slot, self.images.usable(posts, batch), strict=True):
                spans = self.text_encoder.spans(post, self.tokens.max_length) if images else []
                each = (_above_uniform(post.text, spans, shares.mean(dim=0)) for shares in slots.split(views))
                entry["attention"] = [(image, words) for image, words in zip(images, each, strict=False) if words]
        return found


def _above_uniform(text: str, spans: list[Span], attention: Tensor) -> list[tuple[str, float | None]]:
    """How much more than an equal share each word's tokens get, on average. Empty if that is nearly nothing."""
    places = [place for place, (start, end) in enumerate(spans) if start < end]
    ratios = attention[places] / attention[places].mean()
    if not (ratios - 1).abs().mean() > _UNEVEN:
        return []
    totals, counts = (
        by_word(text, [(spans[p], v) for p, v in zip(places, values, strict=True)])
        for values in (ratios.tolist(), [1.0] * len(places))
    )
    return [
        (word, max(0.0, (total or 0) / count - 1) if count else None)
        for (word, total), (_, count) in zip(totals, counts, strict=True)
    ]


def classifier_evidence(classes: Sequence[str], output: Batch) -> list[dict[str, Any]]:
    return [
        {
            "classifiers": {
                name: {"probabilities": dict(zip(classes, decision, strict=True)), "weight": weight}
                for name, decision, weight in zip(CLASSIFIERS, *pair, strict=True)
            }
        }
        for pair in zip(output["decisions"].exp().tolist(), output["decision_weights"].tolist(), strict=True)
    ]
