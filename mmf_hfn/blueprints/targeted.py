"""The systems of Table 7, which read the sentiment towards a target."""

from dataclasses import replace

import torch
from torch import nn

from mmf_hfn.blueprints.baselines import BaselineBlueprint
from mmf_hfn.blueprints.multimodal import MultimodalBlueprint, MultimodalNetwork
from mmf_hfn.errors import one_of
from mmf_hfn.features.inputs import Batch
from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.targeted.context import joined
from mmf_hfn.nn.targeted.esafn import Esafn, Estr
from mmf_hfn.nn.targeted.memory_networks import MemNet, Mimn, Ram
from mmf_hfn.nn.targeted.tombert import POOLINGS, TomBert


class _DroppingNetwork(MultimodalNetwork):
    def __init__(self, head: nn.Module, standardize: nn.Module, blueprint: MultimodalBlueprint) -> None:
        super().__init__(head, standardize, blueprint)
        self.token_dropout = Dropout(blueprint.settings["token_dropout"])

    def completed(self, posts: EncodedPosts, batch: Batch) -> EncodedPosts:
        return replace(posts, tokens=self.token_dropout(posts.tokens))


class _TargetedBlueprint(BaselineBlueprint):
    defaults = {**BaselineBlueprint.defaults, "mark_target": True, "token_dropout": 0.0}
    network_class: type[MultimodalNetwork] = _DroppingNetwork

    def sizes(self) -> list[int]:
        for name, size in (sizes := self.values_of(*self.head_settings)).items():
            if size < 1:
                raise ValueError(f"{name} must be 1 or more, not {size}")
        return list(sizes.values())


class _TextOnlyBlueprint(_TargetedBlueprint):
    defaults = {**_TargetedBlueprint.defaults, "image_encoder": None, "max_images": 1, "standardize_images": False}
    reads_images = False
    module: type[nn.Module]

    def representation(self, image_width: int) -> nn.Module:
        return self.module(self.text_encoder.width, *self.sizes())


class _MultimodalBlueprint(_TargetedBlueprint):
    module: type[nn.Module]

    def representation(self, image_width: int) -> nn.Module:
        return self.module(self.text_encoder.width, image_width, *self.sizes())


class MemNetBlueprint(_TextOnlyBlueprint):
    name, module, head_settings = "memnet", MemNet, ("hops",)


class RamBlueprint(_TextOnlyBlueprint):
    name, module, head_settings = "ram", Ram, ("hidden_size", "hops")


class EstrBlueprint(_TextOnlyBlueprint):
    name, module, head_settings = "estr", Estr, ("hidden_size",)


class MimnBlueprint(_MultimodalBlueprint):
    name, module, head_settings = "mimn", Mimn, ("hidden_size", "hops")


class EsafnBlueprint(_MultimodalBlueprint):
    name, module, head_settings = "esafn", Esafn, ("hidden_size",)


class _TomBertNetwork(MultimodalNetwork):
    """A second copy of the text encoder reads the target alone, between the pair's first and last special tokens."""

    def __init__(self, head: nn.Module, standardize: nn.Module, blueprint: MultimodalBlueprint) -> None:
        super().__init__(head, standardize, blueprint)
        self.target_encoder = blueprint.text_encoder.load(blueprint.frozen_share)
        self._is_framed = blueprint.text_encoder.description["starts_with_cls"]

    def completed(self, posts: EncodedPosts, batch: Batch) -> EncodedPosts:
        places = torch.arange(posts.token_mask.size(1), device=posts.token_mask.device)
        ends = (places == 0) | (places == posts.token_mask.sum(dim=1, keepdim=True) - 1)
        target = joined(batch["input_ids"], posts.target_mask | (ends & self._is_framed))
        states = self.target_encoder(target.values, target.mask, torch.zeros_like(target.values))
        return replace(posts, target_summary=self._summarize(states, target.mask).float())


class TomBertBlueprint(_TargetedBlueprint):
    name, head_settings = "tombert", ("heads", "pooling")
    network_class = _TomBertNetwork

    def representation(self, image_width: int) -> nn.Module:
        pooling = one_of("pooling", self.settings["pooling"], POOLINGS)
        return TomBert(self.text_encoder.width, image_width, self.heads(), pooling, self.settings["dropout"])
