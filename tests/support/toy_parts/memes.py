"""A dataset as MMF's tutorial writes one. The label is 1 for a good word over a bright photo."""

from pathlib import Path

import torch
from mmf.common.registry import registry
from mmf.common.sample import Sample
from mmf.datasets.base_dataset import BaseDataset
from mmf.datasets.base_dataset_builder import BaseDatasetBuilder
from PIL import Image


class Memes(BaseDataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        good, bright = divmod(index % 4, 2)
        sample = Sample(self.text_processor({"text": ("awful soup", "lovely warm soup")[good]}))
        sample.image = self.image_processor(Image.new("RGB", (48, 32), ("navy", "yellow")[bright]))
        sample.targets = torch.tensor(good * bright)
        return sample


@registry.register_builder("memes")
class MemesBuilder(BaseDatasetBuilder):
    def __init__(self):
        super().__init__("memes")

    @classmethod
    def config_path(cls):
        return str(Path(__file__).with_name("memes.yaml"))

    def build(self, config, dataset_type="train"):
        pass

    def load(self, config, dataset_type="train"):
        return Memes("memes", config, dataset_type)

    def update_registry_for_model(self, config):
        registry.register("memes_num_final_outputs", 2)
