"""The Yelp restaurant reviews of Truong and Lauw (2019), as VistaNet publishes them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmf_hfn.corpora.post import Post
from mmf_hfn.corpora.reading import malformed, missing, numbered_lines

LAYOUT = """\
dataset_config.yelp.data_dir must name a folder that holds:
  train.json, valid.json, test/<City>_test.json   one review a line
  photo_features/<id[:2]>/<id>.npy                a photo's 4,096 features
  photo_features/mean.npy                         the MEAN image
Truong and Lauw publish them with VistaNet: https://github.com/PreferredAI/vista-net"""

PHOTOS_USED = 3
_PHOTO_ID = re.compile(r"[\w-]+")


class Yelp:
    """Each review has four images: its first three photos, then MEAN in every slot left."""

    classes = ("1", "2", "3", "4", "5")

    def __init__(self, data_dir: str | Path) -> None:
        root = Path(data_dir).expanduser()
        self._features = root / "photo_features"
        self._mean = self._features / "mean.npy"
        self._files = {
            "train": [root / "train.json"],
            "val": [root / "valid.json"],
            "test": sorted(root.glob("test/[!.]*_test.json")) or [root / "test" / "<City>_test.json"],
        }
        for file in [*(files[0] for files in self._files.values()), self._mean]:
            if not file.is_file():
                raise missing(file, LAYOUT)

    def posts(self, split: str) -> Iterator[Post]:
        for file in self._files[split]:
            city = file.name.removesuffix("_test.json") if split == "test" else None
            for number, line in numbered_lines(file):
                try:
                    yield self._post(json.loads(line), city)
                except json.JSONDecodeError as error:
                    cause = f"expected one JSON review a line ({error.msg}, column {error.colno})"
                    raise malformed(file, number, cause) from None
                except KeyError as error:
                    raise malformed(file, number, f"the key {error} is missing") from None
                except ValueError as error:
                    raise malformed(file, number, str(error)) from None

    def _post(self, review: Any, city: str | None) -> Post:
        if not isinstance(review, dict):
            raise ValueError("expected one JSON review a line, as an object")
        rating, text, photos = review["Rating"], review["Text"], review["Photos"] or []
        stars = str(rating).strip().removesuffix(".0")
        if stars not in self.classes:
            raise ValueError(f"Rating must be 1 to 5, not {rating!r}")
        if not isinstance(text, str):
            raise ValueError(f"Text must be a string, not {text!r}")
        if not isinstance(photos, list) or not all(isinstance(photo, dict) for photo in photos):
            raise ValueError('Photos must be a list like [{"_id": "..."}]')
        images = [self._feature_file(photo["_id"]) for photo in photos[:PHOTOS_USED]]
        images += [self._mean] * (PHOTOS_USED + 1 - len(images))
        return Post(str(review["_id"]), text.replace("|||", " "), tuple(images), self.classes.index(stars), city)

    def _feature_file(self, photo_id: Any) -> Path:
        if not isinstance(photo_id, str) or not _PHOTO_ID.fullmatch(photo_id):
            raise ValueError(f"a photo's _id must be letters, digits, - and _, not {photo_id!r}")
        return self._features / f"{photo_id[:2]}/{photo_id}.npy"
