"""The registered public corpora, and the demo."""

from pathlib import Path

from mmf.common.registry import registry
from omegaconf import DictConfig

from mmf_hfn.corpora.cmu.corpus import Mosei, Mosi
from mmf_hfn.corpora.demo import Demo
from mmf_hfn.corpora.mvsa import Mvsa
from mmf_hfn.corpora.semeval import SemEval2013
from mmf_hfn.corpora.sentiment140 import Sentiment140
from mmf_hfn.corpora.twitter import Twitter15, Twitter17
from mmf_hfn.corpora.yelp import Yelp
from mmf_hfn.datasets.builder import CorpusBuilder
from mmf_hfn.metrics.intensity import SEVEN_CLASS, TWO_CLASS


@registry.register_builder("yelp")
class YelpBuilder(CorpusBuilder):
    name = "yelp"
    reader = Yelp


@registry.register_builder("mvsa")
class MvsaBuilder(CorpusBuilder):
    name = "mvsa"
    reader = Mvsa


@registry.register_builder("hfn_demo")
class DemoBuilder(CorpusBuilder):
    name = "hfn_demo"
    reader = Demo


@registry.register_builder("semeval2013")
class SemEval2013Builder(CorpusBuilder):
    name = "semeval2013"
    reader = SemEval2013


@registry.register_builder("sentiment140")
class Sentiment140Builder(CorpusBuilder):
    name = "sentiment140"
    reader = Sentiment140


@registry.register_builder("twitter15")
class Twitter15Builder(CorpusBuilder):
    name = "twitter15"
    reader = Twitter15


@registry.register_builder("twitter17")
class Twitter17Builder(CorpusBuilder):
    name = "twitter17"
    reader = Twitter17


class _CmuBuilder(CorpusBuilder):
    @classmethod
    def prepare_run(cls, config: DictConfig, checkpoint: Path | None) -> None:
        """Every model is scored in the ways that the task allows."""
        super().prepare_run(config, checkpoint)
        names = TWO_CLASS + SEVEN_CLASS if config.dataset_config[cls.name].classes == 7 else TWO_CLASS
        config.evaluation.metrics.extend([name for name in names if name not in config.evaluation.metrics])


@registry.register_builder("mosi")
class MosiBuilder(_CmuBuilder):
    name = "mosi"
    reader = Mosi


@registry.register_builder("mosei")
class MoseiBuilder(_CmuBuilder):
    name = "mosei"
    reader = Mosei
