from mmf.common.registry import registry

from mmf_hfn.blueprints.text_classifier import TextClassifierBlueprint
from mmf_hfn.models.base import SentimentModel


@registry.register_model("text_classifier")
class TextClassifier(SentimentModel):
    blueprint_class = TextClassifierBlueprint
