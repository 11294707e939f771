"""The registered datasets."""

from mmf.common.registry import registry

from mmf_hfn.corpora.demo import Demo
from mmf_hfn.corpora.mvsa import Mvsa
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
