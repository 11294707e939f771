"""TFN, BiGRU, HAN and VistaNet, on the same encoders as HFN."""

from abc import abstractmethod
from dataclasses import replace

import torch
from torch import Tensor, nn

from mmf_hfn.blueprints.base import Settings
from mmf_hfn.blueprints.multimodal import MultimodalBlueprint, MultimodalNetwork
from mmf_hfn.errors import one_of
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.nn.baselines import Baseline, Concatenation, TensorFusion, VisualAspectAttention
from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.masking import POOLING
from mmf_hfn.nn.readers import FlatReader, HierarchicalReader, sentence_starts

_STOPS = ".!?。！？"


class _SentenceNetwork(MultimodalNetwork):
    def __init__(self, head: nn.Module, standardize: nn.Module, blueprint: MultimodalBlueprint) -> None:
        super().__init__(head, standardize, blueprint)
        self._stops = torch.tensor(blueprint.text_encoder.tokens_made_of(_STOPS), dtype=torch.long)

    def completed(self, posts: EncodedPosts, batch: Batch) -> EncodedPosts:
        is_stop = torch.isin(batch["input_ids"], self._stops.to(posts.tokens.device))
        return replace(posts, sentence_starts=sentence_starts(is_stop, posts.token_mask))


class BaselineBlueprint(MultimodalBlueprint):
    """A representation of the post under one classifier."""

    network_class: type[MultimodalNetwork] = _SentenceNetwork

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        self.inputs["tokens"] = self.tokens

    @abstractmethod
    def representation(self, image_width: int) -> nn.Module: ...

    def head(self, mean_image: Tensor) -> Baseline:
        representation = self.representation(len(mean_image))
        return Baseline(representation, mean_image, len(self.classes), self.settings["dropout"])

    def why_not_exportable(self) -> str:
        return super().why_not_exportable() or "ONNX cannot hold its GRU over texts of different lengths"


class _PooledImagesBlueprint(BaselineBlueprint):
    head_settings = ("hidden_size", "pooling")
    reader: type[FlatReader | HierarchicalReader]
    join: type[Concatenation | TensorFusion]

    def representation(self, image_width: int) -> nn.Module:
        pool = POOLING[one_of("pooling", self.settings["pooling"], POOLING)]
        hidden_size = self.settings["hidden_size"]
        return self.join(self.reader(self.text_encoder.width, hidden_size), pool, 2 * hidden_size, image_width)


class TfnBlueprint(_PooledImagesBlueprint):
    name, reader, join = "tfn", FlatReader, TensorFusion


class BiGruBlueprint(_PooledImagesBlueprint):
    name, reader, join = "bigru", FlatReader, Concatenation


class HanBlueprint(_PooledImagesBlueprint):
    name, reader, join = "han", HierarchicalReader, Concatenation


class VistaNetBlueprint(BaselineBlueprint):
    name = "vistanet"
    head_settings = ("hidden_size",)

    def representation(self, image_width: int) -> nn.Module:
        return VisualAspectAttention(self.text_encoder.width, self.settings["hidden_size"], image_width)
