"""The adapter between a corpus and MMF."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mmf.common.registry import registry
from mmf.datasets.base_dataset_builder import BaseDatasetBuilder
from mmf.utils.configuration import get_global_config
from omegaconf import DictConfig, OmegaConf, open_dict

from mmf_hfn.blueprints.base import Blueprint, ModelInputs
from mmf_hfn.blueprints.plain_inputs import PlainInputs
from mmf_hfn.configs import config_file
from mmf_hfn.corpora import SPLITS, Corpus, Split
from mmf_hfn.corpora.folds import Fold
from mmf_hfn.corpora.unlabelled import LabelledOnly
from mmf_hfn.datasets import mmf_baselines
from mmf_hfn.datasets.dataset import PostDataset
from mmf_hfn.datasets.fields_read import fields_read
from mmf_hfn.errors import UserError
from mmf_hfn.features.image_column import ImageColumn
from mmf_hfn.features.raw_posts import RawPosts
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.launch.checks import is_safeguarded
from mmf_hfn.launch.completion import complete, count_in_updates
from mmf_hfn.launch.context import cache_folder, run_workspace
from mmf_hfn.runs.run_type import splits_used, trains


@dataclass
class _Opened:
    """What the splits of one dataset share, since MMF makes a builder for each."""

    config: Any
    corpus: Corpus
    data: TrainingData
    reader: ModelInputs | None = None


class CorpusBuilder(BaseDatasetBuilder):
    """A subclass names its dataset and its reader, which takes `dataset_config.<name>` as arguments.

    In a run, its datasets give the inputs of the run's model. Outside one, they give `text` and `images`.
    """

    name: str
    reader: Callable[..., Corpus]
    _latest: _Opened | None = None

    def __init__(self) -> None:
        super().__init__(self.name)

    @classmethod
    def config_path(cls) -> str:
        return config_file(f"datasets/{cls.name}")

    @classmethod
    def prepare_run(cls, config: DictConfig, checkpoint: Path | None) -> None:
        opened = cls._open(config.dataset_config[cls.name], config)
        if not hasattr(registry.get_model_class(config.model), "make_blueprint"):
            registry.register(f"{cls.name}_num_final_outputs", len(opened.corpus.classes))
            config.post_inputs.reads = fields_read(config, opened.corpus, checkpoint)
        if config.model in mmf_baselines.READS:
            inputs = cls._inputs(opened, config)
            assert isinstance(inputs, PlainInputs)
            width = inputs.image_width(Split(opened.corpus, "train"))
            mmf_baselines.complete_settings(config, len(opened.corpus.classes), width)

    def corpus(self, config: Any) -> Corpus:
        return self._open(config).corpus

    def build(self, config: DictConfig, dataset_type: str = "train") -> None:
        """MMF runs this in one process while the rest wait on a barrier. All of them share the work of `load`."""

    def load(self, config: DictConfig, dataset_type: str = "train") -> PostDataset:
        if not (run := self._run(config)):
            return PostDataset(
                self.name, config, Split(LabelledOnly(self.corpus(config)), dataset_type), {"posts": RawPosts()}
            )
        complete(run)
        opened = self._open(config)
        reader = self._inputs(opened, run)
        predicted = run.evaluation.predict and (dataset_type == "test" or not trains(run.run_type))
        used, training, is_last = (
            dataset_type in splits_used(run.run_type),
            dataset_type == "train",
            dataset_type == "test",
        )
        corpus = reader.extended(opened.corpus, reader.settings) if used else opened.corpus
        if dataset_type not in getattr(corpus, "splits", getattr(opened.corpus, "splits", SPLITS)):
            if used:
                advice = f"Name one with dataset_config.{self.name}.{dataset_type}."
                raise UserError(f"There is no {dataset_type} split. {advice}")
            dataset_type = "train"  # MMF loads every split, used or not
        if not (predicted or (training and reader.learns_without_labels)):
            corpus = LabelledOnly(corpus)

        inputs = reader.inputs_for(dataset_type) if used else {}
        dataset = PostDataset(self.name, config, Split(corpus, dataset_type), inputs, with_targets=not predicted)
        dataset.ordered = opened.data.ordered
        if isinstance(reader, PlainInputs):
            dataset.identity = reader.identity
        if used and training:
            dataset.weigh_classes(reader.settings.get("class_weights"))
            opened.data = _learnt(opened.data, dataset, reader)
        if training and not is_safeguarded(run):
            batch_size = (
                run.training.get("batch_size_per_device")
                and run.training.batch_size_per_device * run.distributed.world_size
            )
            count_in_updates(run, math.ceil(len(dataset) / (batch_size or run.training.batch_size)))
        if is_last:
            reader.release_encoders()
        return dataset

    def update_registry_for_model(self, config: DictConfig) -> None:
        """One of our models is told of the data through its own settings, from which alone it is built."""
        opened, run = self._open(config), self._run(config)
        count = len(opened.corpus.classes)
        registry.register(f"{self.name}_num_final_outputs", count)
        if run and isinstance(opened.reader, Blueprint):
            settings, images = run.model_config[run.model], getattr(opened.reader, "images", None)
            if settings.get("num_labels") not in (None, count):
                raise UserError(f"num_labels is {settings.num_labels}, but {self.name} has {count} classes.")
            data = replace(opened.data, image_width=images and images.width)
            with open_dict(settings):
                settings.update(num_labels=count, training_data=str(data.save_in(cache_folder(run) / "training_data")))
                if data.image_width:
                    settings.image_width = data.image_width

    @classmethod
    def _run(cls, config: DictConfig) -> DictConfig | None:
        run = get_global_config()
        return run if run.model and run.dataset_config.get(cls.name) is config else None

    @classmethod
    def _open(cls, config: Any, run: DictConfig | None = None) -> _Opened:
        if cls._latest is None or cls._latest.config is not config:
            corpus, run = cls.reader(**config), run or cls._run(config)
            if run and OmegaConf.select(run, "cross_validation.folds") is not None:
                corpus = Fold(corpus, **run.cross_validation)
            described = {
                name: getattr(corpus, name) for name in ("label_type", "layout", "ordered") if hasattr(corpus, name)
            }
            cls._latest = _Opened(config, corpus, TrainingData(list(corpus.classes), **described))
        return cls._latest

    @staticmethod
    def _inputs(opened: _Opened, run: DictConfig) -> ModelInputs:
        if opened.reader is None:
            model = registry.get_model_class(run.model)
            if hasattr(model, "make_blueprint"):
                opened.reader = model.make_blueprint(run.model_config[run.model], opened.data, run_workspace(run))
            else:
                settings: Any = OmegaConf.to_container(run.post_inputs, resolve=True)
                opened.reader = PlainInputs(settings, opened.data, run_workspace(run))
        return opened.reader


def _learnt(data: TrainingData, training: PostDataset, reader: ModelInputs) -> TrainingData:
    images = training.columns.get("images")
    return replace(
        data,
        class_shares=training.class_shares().tolist(),
        reads_target=training.index.has_targets and reader.can_read_target,
        image_moments=[moment.tolist() for moment in images.moments()] if isinstance(images, ImageColumn) else None,
    )
