"""AutoGluon's half of `against_autogluon.py`, which runs this file with AutoGluon's own Python.

python autogluon_side.py train|predict TABLES MODEL
"""

import json
import sys
from pathlib import Path

from autogluon.multimodal import MultiModalPredictor
from prediction_timing import read_posts, time_prediction

TIME_LIMIT = 20 * 60
SETTINGS = {
    "model.names": ["hf_text", "timm_image", "fusion_mlp"],
    "model.hf_text.checkpoint_name": "google-bert/bert-base-uncased",
    "model.timm_image.checkpoint_name": "resnet50.a1_in1k",
    "model.hf_text.text_trivial_aug_maxscale": 0,  # the augmentation would download data
}


if __name__ == "__main__":
    task, tables, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if task == "train":
        predictor = MultiModalPredictor("sentiment", path=str(folder), eval_metric="accuracy")
        train, val = read_posts(tables, "train"), read_posts(tables, "val")
        predictor.fit(train, tuning_data=val, time_limit=TIME_LIMIT, hyperparameters=SETTINGS)
    else:
        predictor = MultiModalPredictor.load(str(folder))
        timing = time_prediction(predictor.predict, read_posts(tables, "test"))
        (folder / "timing.json").write_text(json.dumps(timing))
