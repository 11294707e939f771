"""HFN with its encoders."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from mmf_hfn.blueprints.base import Settings
from mmf_hfn.blueprints.multimodal import MultimodalBlueprint, MultimodalNetwork
from mmf_hfn.blueprints.training_data import TrainingData
from mmf_hfn.corpora import Post
from mmf_hfn.errors import one_of
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.nn.ablations import FUSIONS
from mmf_hfn.nn.hfn import CLASSIFIERS, HFN
from mmf_hfn.nn.masking import POOLING

_PAPERS_HEADS = 12


class HfnBlueprint(MultimodalBlueprint):
    name = "hfn"
    head_settings = ("fusion", "heads", "pooling", "image_classifier_abstains")
    defaults = {**MultimodalBlueprint.defaults, "image_classifier_abstains": False, "classifier_start": "random"}

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        self.settings["heads"] = self._heads()

    def _heads(self) -> int:
        heads = self.settings["heads"]
        if heads is None:
            return next(count for count in range(_PAPERS_HEADS, 0, -1) if self.text_encoder.width % count == 0)
        if type(heads) is not int:
            raise ValueError(f"heads must be a whole number or null, not {heads!r}")
        return heads

    def head(self, mean_image: Tensor) -> HFN:
        settings, width = self.settings, self.text_encoder.width
        fusion = FUSIONS[one_of("fusion", settings["fusion"], FUSIONS)]
        pool = POOLING[one_of("pooling", settings["pooling"], POOLING)]
        fused = fusion(width, len(mean_image), self._heads(), settings["dropout"])
        hfn = HFN(fused, pool, mean_image, width, len(self.classes), settings["image_classifier_abstains"])
        if one_of("classifier_start", settings["classifier_start"], ("random", "prior")) == "prior":
            hfn.start_from_prior(torch.tensor(self.data.class_shares or [1.0] * len(self.classes)))
        return hfn

    def evidence(
        self, network: MultimodalNetwork, posts: Sequence[Post], batch: Batch, output: Batch
    ) -> list[dict[str, Any]]:
        """Each classifier's decision and weight, and the attention that each photo gave to each word."""
        found = classifier_evidence(self.classes, output)
        if "word_attention" in output:
            by_slot = output["word_attention"].float().mean(dim=2)
            for post, entry, slots, images in zip(posts, found, by_slot, self.images.usable(posts, batch), strict=True):
                queries: Sequence[Any] = images or (None,)  # None is the mean image
                views = 1 if queries[0] is None else len(self.images.views)
                attention = slots[: len(queries) * views].unflatten(0, (-1, views)).mean(dim=1)
                entry["attention"] = [
                    (image, self.text_encoder.weighted_words(post.text, shares, self.tokens.max_length))
                    for image, shares in zip(queries, attention.tolist(), strict=False)
                ]
        return found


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
