"""Labelling posts with no training data."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from mmf_hfn.blueprints.training_data import TrainingData
from mmf_hfn.blueprints.zero_shot import ZeroShotBlueprint
from mmf_hfn.corpora.tables.cells import as_text
from mmf_hfn.corpora.tables.labels import Classes, label_type
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.inference.predictor import Predictor, usual_device
from mmf_hfn.utils.files import private_folder

POLARITIES = ("negative", "neutral", "positive")
SETTINGS = {
    "answering_encoder": "google/flan-t5-base",
    "rating_encoder": "nlptown/bert-base-multilingual-uncased-sentiment",
    "max_length": 128,
}


def labeller(classes: Sequence[Any] = POLARITIES, device: str | None = None) -> Predictor:
    """A model of pretrained parts alone, for any class names in English or for the stars 1 to 5."""
    names = [*map(as_text, classes)]
    ordered = len(names) > 2 and Classes(names).are_a_scale()
    data = TrainingData(names, label_type(map(type, classes)), ordered, reads_target=None)
    # Where MMF keeps its cache, which is found here without importing MMF.
    cache = Path(os.environ.get("MMF_CACHE_DIR") or Path(torch.hub.get_dir()).with_name("mmf")).expanduser()
    blueprint = ZeroShotBlueprint(SETTINGS, data, Workspace(private_folder(cache / "mmf_hfn"), usual_device(device)))
    return Predictor(blueprint, blueprint.network())


def label(source: Any, *, text: Any = "text", classes: Sequence[Any] = POLARITIES, **options: Any) -> Any:
    """A model's label for each row of a table, or for each of some texts. `text` names a table's column."""
    return labeller(classes).predict(source, columns={"text": text}, **options)
