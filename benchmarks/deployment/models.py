"""The models that are timed."""

import random
from pathlib import Path

from benchmarks.measure import measure
from mmf_hfn.corpora import Post
from mmf_hfn.corpora.mvsa import Mvsa
from mmf_hfn.fitting.plan import MULTILINGUAL
from mmf_hfn.runs.training import run_training
from mmf_hfn.utils.cache import usual_cache

RECIPES = {
    "default": {"images": "images"},
    "one_encoder": {"overrides": [f"model_config.frozen_hfn.text_encoders=[{MULTILINGUAL}]"]},
    "cbow_lr": {"model": "cbow_lr"},
}


class Models:
    def __init__(self, mvsa: Path, work: Path) -> None:
        self.work, self._corpus = work, Mvsa(mvsa)

    def posts(self, split: str, count: int) -> list[Post]:
        return random.Random(0).sample(list(self._corpus.posts(split)), count)

    def trained(self, name: str) -> Path:
        if not (folder := self.work / name / "model").exists():
            rows = [{"text": p.text, "images": p.images, "label": p.label} for p in self.posts("train", 200)]
            run_training(rows, text="text", label="label", out=folder.parent, **RECIPES[name])
        return folder

    def exported(self, name: str, precision: str) -> Path:
        if not (folder := self.work / name / precision).exists():
            options = ["--format=onnx", f"--precision={precision}", f"--out={folder}"]
            measure(["mmf_hfn", "export", str(self.trained(name)), *options], usual_cache().parent)
        return folder
