"""Segments as posts, in two classes or seven."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mmf_hfn.corpora.cmu import mmsa, sdk
from mmf_hfn.corpora.post import Features, Post
from mmf_hfn.errors import UserError

LAYOUT = """\
dataset_config.{name}.data_dir must name a folder that holds MMSA's aligned_50.pkl, or else the SDK's files:
  *Labels.csd, *TimestampedWords.csd
  *Facet*.csd                                     unless dataset_config.{name}.frames=0
  cmu_{name}_std_folds.py, or {name}_folds.json   the video ids of train, valid and test
They are published at https://github.com/CMU-MultiComp-Lab/CMU-MultimodalSDK and https://github.com/thuiar/MMSA"""

_CLASSES = {2: ("negative", "non-negative"), 7: ("-3", "-2", "-1", "0", "1", "2", "3")}


class _Cmu:
    """With two classes, 0 is non-negative. With seven, a score that ends in .5 goes to the even one."""

    name: str

    def __init__(self, data_dir: str | Path, classes: int = 2, frames: int = 4) -> None:
        if classes not in _CLASSES or frames < 0:
            raise UserError(f"{self.name} takes classes=2 or 7, and frames from 0 up, not {classes} and {frames}.")
        self.classes = _CLASSES[classes]
        root = Path(data_dir).expanduser()
        pickled = root / "aligned_50.pkl"
        if pickled.is_file() and not any(root.glob("*Labels.csd")):
            self._segments = mmsa.read_segments(pickled, frames)
        else:
            self._segments = sdk.read_segments(root, self.name, frames, LAYOUT.format(name=self.name))

    def posts(self, split: str) -> Iterator[Post]:
        for id_, text, frames, intensity in self._segments[split]:
            if not abs(intensity) <= 3.001:
                raise UserError(f"The {self.name} segment {id_} has the score {intensity}, not one from -3 to 3.")
            label = int(intensity >= 0) if len(self.classes) == 2 else round(intensity) + 3
            # The face tracker leaves NaN and infinity where it failed.
            finite = np.nan_to_num(np.asarray(frames, np.float32), posinf=0, neginf=0)
            images = tuple(Features(f"{id_}, frame {place}", values) for place, values in enumerate(finite, 1))
            yield Post(id_, text, images, label, intensity=intensity)


class Mosi(_Cmu):
    name = "mosi"


class Mosei(_Cmu):
    name = "mosei"
