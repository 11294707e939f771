"""A user's own parts, written against MMF alone."""

import warnings
from pathlib import Path

import numpy as np
import torch
from mmf.common.registry import registry
from mmf.common.sample import Sample
from mmf.datasets.base_dataset import BaseDataset
from mmf.datasets.base_dataset_builder import BaseDatasetBuilder
from mmf.models.base_model import BaseModel
from mmf.modules.metrics import BaseMetric

from . import memes  # noqa: F401

CONFIG = str(Path(__file__).with_name("toy.yaml"))


class Points(BaseDataset):
    """With `replay_order`, it ignores the index and serves the order that the safeguards draw from seed 3."""

    def __init__(self, name, config, split):
        super().__init__(name, config, split)
        self.points = torch.randn(config.size, 4, generator=torch.Generator().manual_seed(len(split)))
        self.served = 0

    def __len__(self):
        return len(self.points)

    def __getitem__(self, index):
        if self.config.replay_order and self.dataset_type == "train":
            epoch, place = divmod(self.served, len(self))
            index, self.served = np.random.default_rng([3, epoch]).permutation(len(self))[place], self.served + 1
        return Sample({"point": self.points[index], "targets": (self.points[index].sum() > 0).long()})


@registry.register_builder("toy")
class PointsBuilder(BaseDatasetBuilder):
    def __init__(self, name="toy"):
        super().__init__(name)

    @classmethod
    def config_path(cls):
        return CONFIG

    def build(self, config, dataset_type="train"):
        pass

    def load(self, config, dataset_type="train"):
        return Points(self.dataset_name, config, dataset_type)

    def update_registry_for_model(self, config):
        pass


@registry.register_builder("toy_too")
class MorePointsBuilder(PointsBuilder):
    def __init__(self):
        super().__init__("toy_too")


@registry.register_model("toy_linear")
class Linear(BaseModel):
    @classmethod
    def config_path(cls):
        return CONFIG

    def build(self):
        self.linear, self.steps = torch.nn.Linear(4, 2), 0
        print("The toy model is built")
        warnings.warn("The toy model has a warning", stacklevel=1)

    def forward(self, sample_list):
        if self.training and self.config.replay_seeds:
            self.steps += 1
            torch.manual_seed(int(np.random.SeedSequence([3, self.steps, 0]).generate_state(1)[0]))
        scores = self.linear(torch.nn.functional.dropout(sample_list["point"], 0.2, self.training))
        broken = sample_list["dataset_type"] == self.config.nan_in
        return {"scores": scores * torch.nan if broken else scores}


@registry.register_model("toy_words")
class Words(BaseModel):
    @classmethod
    def config_path(cls):
        return CONFIG

    def build(self):
        self.words = torch.nn.EmbeddingBag(30522, 5)

    def forward(self, sample_list):
        scores = self.words(sample_list.input_ids)
        if self.config.likes_images and (images := sample_list.get("image_feature_0")) is not None:
            scores = scores + images[:, 0, :5]
        return {"scores": scores}


class Constant(BaseMetric):
    def __init__(self, value=0.0):
        super().__init__("constant")
        self.value = value

    def calculate(self, sample_list, model_output):
        return self.value


registry.register_metric("constant")(Constant)


@registry.register_metric("probe_error")
class Probe(BaseMetric):
    """Reports on the process: 1 if autograd is debugging, plus 2 if old objects are still collected."""

    def __init__(self):
        super().__init__("probe_error")

    def calculate(self, sample_list, model_output):
        import gc

        return torch.is_anomaly_enabled() + 2.0 * (gc.get_freeze_count() < 10_000)
