"""The adapter between a corpus and MMF."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mmf.common.registry import registry
from mmf.datasets.base_dataset_builder import BaseDatasetBuilder
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints.base import PostReader
from mmf_hfn.blueprints.plain_inputs import PlainInputs
from mmf_hfn.configs import config_file
from mmf_hfn.corpora import SPLITS, Corpus, Split
from mmf_hfn.corpora.unlabelled import LabelledOnly
from mmf_hfn.datasets.dataset import PostDataset
from mmf_hfn.errors import UserError
from mmf_hfn.host import baselines
from mmf_hfn.host.run.run_type import splits_used, trains
from mmf_hfn.models.base import BLUEPRINT_KEY, SentimentModel, run_corpus, run_workspace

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

    @classmethod
    def prepare_run(cls, config: DictConfig, checkpoint: Path | None) -> None:
        if config.model in baselines.READS:
            corpus = run_corpus(config)

            def image_width() -> int:
                images = _plain_inputs(config, corpus).images
                return images.width or images.ready_made_width(Split(corpus, "train"))

            baselines.complete_settings(config, len(corpus.classes), image_width)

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
        if dataset_type not in getattr(self.corpus(config), "splits", SPLITS):
            if used:
                raise UserError(
                    f"There is no {dataset_type} split. Name one with dataset_config.{self.name}.{dataset_type}."
                )
            dataset_type = "val"  # MMF loads every split, used or not
        corpus = blueprint.extended(self.corpus(config), blueprint.settings) if used else self.corpus(config)
        if not (predicted or (training and blueprint.learns_without_labels)):
            corpus = LabelledOnly(corpus)

        inputs = blueprint.inputs if used else {}
        dataset = PostDataset(self.name, config, Split(corpus, dataset_type), inputs, with_targets=not predicted)
        if isinstance(blueprint, PlainInputs):
            dataset.identity = blueprint.identity
        if used and training:
            dataset.weigh_classes(blueprint.settings.get("class_weights"))
            blueprint.class_shares = dataset.class_shares()
            blueprint.reads_target = dataset.index.has_targets and not blueprint.learns_without_labels
            blueprint.learn_from(dataset.columns)
        return dataset

    def update_registry_for_model(self, config: DictConfig) -> None:
        registry.register(BLUEPRINT_KEY, self._blueprint(self.corpus(config)))
        registry.register(f"{self.name}_num_final_outputs", len(self.corpus(config).classes))

    def _blueprint(self, corpus: Corpus) -> PostReader:
        shared, run = self._shared(), registry.get("config")
        if "blueprint" not in shared:
            model = registry.get_model_class(run.model)
            ours = issubclass(model, SentimentModel)
            shared["blueprint"] = model.make_blueprint(run, corpus.classes) if ours else _plain_inputs(run, corpus)
            shared["blueprint"].layout = getattr(corpus, "layout", None)
            shared["blueprint"].label_type = getattr(corpus, "label_type", "text")
        return shared["blueprint"]

    def _shared(self) -> dict[str, Any]:
        run = registry.get("config")
        shared = registry.get(_SHARED_KEY, no_warning=True)
        if shared is None or shared["run"] is not run:
            shared = {"run": run}
            registry.register(_SHARED_KEY, shared)
        return shared


def _plain_inputs(config: DictConfig, corpus: Corpus) -> PlainInputs:
    settings: Any = OmegaConf.to_container(config.post_inputs, resolve=True)
    reads = baselines.READS.get(config.model, ("images", "text"))
    return PlainInputs(settings, corpus.classes, run_workspace(config), reads)
