"""The adapter between a corpus and MMF."""

from collections.abc import Callable
from typing import Any

from mmf.common.registry import registry
from mmf.datasets.base_dataset_builder import BaseDatasetBuilder
from omegaconf import DictConfig

from mmf_hfn.blueprints import Blueprint
from mmf_hfn.configs import config_file
from mmf_hfn.corpora import Corpus, Split
from mmf_hfn.corpora.unlabelled import LabelledOnly
from mmf_hfn.datasets.dataset import PostDataset
from mmf_hfn.errors import UserError
from mmf_hfn.host.run.run_type import splits_used, trains
from mmf_hfn.models.base import BLUEPRINT_KEY, SentimentModel

_SHARED_KEY = "mmf_hfn_shared_by_splits"


class CorpusBuilder(BaseDatasetBuilder):
    """A subclass names its dataset and its reader, which takes `dataset_config.<name>` as arguments."""

    name: str
    reader: Callable[..., Corpus]

    def __init__(self) -> None:
        super().__init__(self.name)

    @classmethod
    def config_path(cls) -> str:
        return config_file(f"datasets/{cls.name}")

    def corpus(self, config: Any) -> Corpus:
        """The run's corpus, opened once although MMF makes a builder for each split."""
        shared = self._shared()
        if "corpus" not in shared:
            shared["corpus"] = type(self).reader(**config)
        return shared["corpus"]

    def build(self, config: DictConfig, dataset_type: str = "train") -> None:
        """MMF runs this in one process while the rest wait on a barrier, which times out.

        So encoding is left to `load`, where they wait on a lock instead.
        """

    def load(self, config: DictConfig, dataset_type: str = "train") -> PostDataset:
        run, blueprint = registry.get("config"), self._blueprint(self.corpus(config))
        predicted = run.evaluation.predict and (dataset_type == "test" or not trains(run.run_type))
        used, training = dataset_type in splits_used(run.run_type), dataset_type == "train"
        corpus = blueprint.extended(self.corpus(config), blueprint.settings) if used else self.corpus(config)
        if not (predicted or (training and blueprint.learns_without_labels)):
            corpus = LabelledOnly(corpus)

        inputs = blueprint.inputs if used else {}
        dataset = PostDataset(self.name, config, Split(corpus, dataset_type), inputs, with_targets=not predicted)
        if used and training:
            dataset.weigh_classes(blueprint.settings.get("class_weights"))
            blueprint.learn_from(dataset.columns)
        return dataset

    def update_registry_for_model(self, config: DictConfig) -> None:
        registry.register(BLUEPRINT_KEY, self._blueprint(self.corpus(config)))

    def _blueprint(self, corpus: Corpus) -> Blueprint:
        shared, run = self._shared(), registry.get("config")
        if "blueprint" not in shared:
            model = registry.get_model_class(run.model)
            if not issubclass(model, SentimentModel):
                raise UserError(
                    f"The dataset {self.name} feeds subclasses of SentimentModel, and {run.model} is not one."
                )
            shared["blueprint"] = model.make_blueprint(run, corpus.classes)
            shared["blueprint"].table_columns = getattr(corpus, "table_columns", None)
        return shared["blueprint"]

    def _shared(self) -> dict[str, Any]:
        run = registry.get("config")
        shared = registry.get(_SHARED_KEY, no_warning=True)
        if shared is None or shared["run"] is not run:
            shared = {"run": run}
            registry.register(_SHARED_KEY, shared)
        return shared
