"""The registered public corpora, and the demo."""

from mmf.common.registry import registry

from mmf_hfn.corpora.demo import Demo
from mmf_hfn.corpora.mvsa import Mvsa
from mmf_hfn.corpora.semeval import SemEval2013
from mmf_hfn.corpora.sentiment140 import Sentiment140
from mmf_hfn.corpora.yelp import Yelp
from mmf_hfn.datasets.builder import CorpusBuilder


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
