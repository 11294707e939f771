"""Predictions, embeddings and explanations from a model folder."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mmf_hfn.blueprints.cbow import CbowLrBlueprint
from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.features.inputs import Batch
from mmf_hfn.inference.model_folder import load_model
from mmf_hfn.inference.requests import Request, read_request
from mmf_hfn.inference.word_space import WordSpace
from mmf_hfn.reports.page import Explanation

EXPLAINED_BY_DEFAULT = 200
_CHARACTERS_PER_BATCH = 2_000_000


class Predictor:
    """A trained model. Its four methods take the same arguments:

        model.predict("Lovely soup", images=["soup.jpg"])   # one post: gives one result
        model.predict(text=anything)                        # one post, even if it looks like a file name
        model.predict("new.csv")                            # a table or a DataFrame: gives one a row
        model.predict(["Lovely soup", "Cold fries"])        # texts, or `Post`s

    A table has the columns of the training table, unless `columns={"text": ..., "images": ...}` says otherwise.
    """

    def __init__(self, folder: Path, device: torch.device, precision: str | None = None) -> None:
        self.folder = folder
        self._network: Any
        self._blueprint, self._network = load_model(folder, device, precision)
        self.classes = self._blueprint.classes

    def predict(self, source: Any = None, images: Any = None, **options: Any) -> Any:
        """The likeliest label."""
        request = self.read(source, images, **options)
        labels = [self.classes[best] for _, rows in self.stream(request) for best in rows.argmax(axis=1).tolist()]
        return labels[0] if request.single else labels

    def predict_proba(self, source: Any = None, images: Any = None, **options: Any) -> NDArray[np.float32]:
        """The probabilities, in the order of `classes`."""
        request = self.read(source, images, **options)
        rows = np.concatenate(
            [np.empty((0, len(self.classes)), np.float32), *(rows for _, rows in self.stream(request))]
        )
        return rows[0] if request.single else rows

    @torch.no_grad()
    def embed(self, source: Any = None, images: Any = None, **options: Any) -> NDArray[np.float32]:
        """HFN's fused representation; for the CBOW models, the mean word vector and any image code."""
        request = self.read(source, images, **options)
        parts = [self._blueprint.embed(self._network, batch).float().cpu() for _, batch in self._batches(request.posts)]
        rows = torch.cat(parts).numpy() if parts else np.empty((0, 0), np.float32)
        return rows[0] if request.single else rows

    @torch.no_grad()
    def explain(
        self, source: Any = None, images: Any = None, limit: int = EXPLAINED_BY_DEFAULT, **options: Any
    ) -> Explanation:
        """Why each of the first `limit` posts got its label. Save it as a page, or show it in a notebook."""
        request = self.read(source, images, **options)
        explained = []
        for posts, batch in self._batches(islice(request.posts, limit)):
            output = self._network(batch)
            evidence = self._blueprint.evidence(self._network, posts, batch, output)
            for post, row, found in zip(posts, output["scores"].softmax(dim=-1).tolist(), evidence, strict=True):
                probabilities = dict(zip(self.classes, row, strict=True))
                label = self.classes[row.index(max(row))]
                given = {"id": post.id, "text": post.text, "images": post.images}
                explained.append(given | {"label": label, "probabilities": probabilities} | found)
        return Explanation(self._blueprint.name, explained, request.count)

    @cached_property
    def words(self) -> WordSpace:
        """A CBOW model's word vectors."""
        if not isinstance(self._blueprint, CbowLrBlueprint):
            raise UserError(
                f"Only cbow_lr and cbow_da_lr learn word vectors, and this model is {self._blueprint.name}."
            )
        return WordSpace(self._blueprint.vocabulary, self._network.cbow, self.classes)

    def read(self, source: Any = None, images: Any = None, **options: Any) -> Request:
        return read_request(self._blueprint, source, images, **options)

    @torch.no_grad()
    def stream(self, request: Request) -> Iterator[tuple[Sequence[Post], NDArray[np.float32]]]:
        """Batches of posts with their probabilities, in constant memory."""
        for posts, batch in self._batches(request.posts):
            yield posts, self._network(batch)["scores"].softmax(dim=-1).cpu().numpy()

    def _batches(self, posts: Iterable[Post]) -> Iterator[tuple[Sequence[Post], Batch]]:
        for chunk in _chunks(posts, self._blueprint.posts_per_prediction):
            yield chunk, self._blueprint.encode(chunk)


def _chunks(posts: Iterable[Post], most: int) -> Iterator[list[Post]]:
    chunk: list[Post] = []
    characters = 0
    for post in posts:
        chunk.append(post)
        characters += len(post.text)
        if len(chunk) == most or characters >= _CHARACTERS_PER_BATCH:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def load(folder: str | Path, device: str | None = None, precision: str | None = None) -> Predictor:
    """Open the `model/` folder that a run left, on a GPU if there is one."""
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    return Predictor(Path(folder).expanduser(), torch.device(device), precision)
