"""Labelling posts with no training data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mmf_hfn import __version__
from mmf_hfn.blueprints.zero_shot import ZeroShotBlueprint
from mmf_hfn.corpora.tables.cells import as_text
from mmf_hfn.corpora.tables.labels import Classes, label_type
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.inference.predictor import Predictor
from mmf_hfn.inference.torch_runtime import TorchRuntime, usual_device
from mmf_hfn.utils.cache import usual_cache
from mmf_hfn.utils.files import digest, private_folder

POLARITIES = ("negative", "neutral", "positive")
SETTINGS = {
    "answering_encoder": "google/flan-t5-base",
    "rating_encoder": "nlptown/bert-base-multilingual-uncased-sentiment",
    "max_length": 128,
    "precision": "int8",
    "image_encoder": "timm/vit_base_patch32_clip_quickgelu_224.openai",
    "captions": "timm/vit_base_patch32_clip_224.openai",
    "image_views": ["whole"],
    "max_images": 4,
}


def labeller(classes: Sequence[Any] = POLARITIES, reads_photos: bool = False) -> Predictor:
    """A model of pretrained parts alone, for any class names in English or for the stars 1 to 5."""
    names = [*map(as_text, classes)]
    ordered = len(names) > 2 and Classes(names).are_a_scale()
    data = TrainingData(names, label_type(map(type, classes)), ordered, reads_target=None)
    settings = SETTINGS if reads_photos else SETTINGS | {"image_encoder": None}
    blueprint = ZeroShotBlueprint(settings, data, Workspace(private_folder(usual_cache()), usual_device(None)))
    model = Predictor(TorchRuntime(blueprint, blueprint.network(), digest(__version__, settings, names)))
    model.columns = replace(model.columns, has_probabilities=False, prefix="model_")
    return model


def label(
    source: Any, *, text: Any = "text", images: Any = None, classes: Sequence[Any] = POLARITIES, **options: Any
) -> Any:
    """A model's label for each row of a table, or each of some texts. `text` and `images` name a table's columns."""
    return labeller(classes, images is not None).predict(source, columns={"text": text, "images": images}, **options)
