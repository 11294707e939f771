"""Whether int8 serves a table's own rows as well as floating point does."""

from collections.abc import Sequence

import torch

from mmf_hfn.blueprints.frozen_hfn import FrozenHfnBlueprint
from mmf_hfn.corpora import Post
from mmf_hfn.utils.progress import log

_ROWS = 6
MOST_NOISE = 0.3
"""The rounding's deviation, as a share of that between posts. The default encoders have 0.04 to 0.13."""


def int8_holds(exact: FrozenHfnBlueprint, rounded: FrozenHfnBlueprint, posts: Sequence[Post]) -> bool:
    """The features are compared. To show half a point, labels would need thousands of rows to be encoded twice."""
    texts = list({post.text: post for post in posts[:1000]}.values())[:_ROWS]
    photos = [Post("", "", (file,)) for file in dict.fromkeys(file for post in posts[:1000] for file in post.images)]
    for name in exact.inputs.keys() - {"ngrams"}:
        field, sample = ("image_features", photos[:_ROWS]) if name == "images" else (name, texts)
        if len(sample) > 1:
            wanted, found = (side.inputs[name].encode(sample)[field].float() for side in (exact, rounded))
            exact.release_encoders()
            variance = wanted.var(dim=0)
            noise = torch.sqrt(((found - wanted).square() / (variance + 0.1 * variance.mean() + 1e-12)).mean())
            if not noise <= MOST_NOISE:
                log.info("In int8, the features of these rows are too coarse, so the encoders run in floating point.")
                return False
    return True
