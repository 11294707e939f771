"""Predictions, embeddings and explanations from a model folder."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mmf_hfn.blueprints import Blueprint
from mmf_hfn.blueprints.cbow import CbowLrBlueprint
from mmf_hfn.corpora import Post
from mmf_hfn.corpora.summary import Summary
from mmf_hfn.corpora.tables.labels import scale_values, typed_labels
from mmf_hfn.errors import UserError
from mmf_hfn.features.image_inputs import MASKED
from mmf_hfn.features.inputs import Batch
from mmf_hfn.inference.model_folder import load_model
from mmf_hfn.inference.requests import Request, check_photos, read_request
from mmf_hfn.inference.word_space import WordSpace
from mmf_hfn.reports.page import Explanation
from mmf_hfn.reports.predictions import likeliest
from mmf_hfn.utils.progress import log

EXPLAINED_BY_DEFAULT = 200
_PAST_THE_LIMIT = "rows past the limit, not explained"
_CHARACTERS_PER_BATCH = 2_000_000


class Predictor:
    """A trained model. Its four methods take the same arguments, and give one result for each row, in order:

        model.predict("Lovely soup", images=["soup.jpg"])   # one post: gives one result
        model.predict(text=anything)                        # one post, even if it looks like a file name
        model.predict("new.csv")                            # a table, a DataFrame, a dict of columns or records
        model.predict(["Lovely soup", "Cold fries"])        # texts, or `Post`s

    A table has the columns of the training table, unless `columns={"text": ..., "images": ...}` says otherwise.

    Attributes:
        classes: the labels, of the type that they had in training. `class_names` has them as text.
        scale: where ordered classes lie, so that `predict_proba(...) @ scale` is the expected value; else None.
        summary: what the latest call read, and what it skipped, masked, cut or did not understand.
    """

    def __init__(self, blueprint: Blueprint, network: Any, folder: Path | None = None) -> None:
        self._blueprint, self._network, self.folder = blueprint, network, folder
        self.layout = self._blueprint.data.layout
        self.class_names = self._blueprint.classes
        self.classes = typed_labels(self.class_names, self._blueprint.data.label_type)
        self.scale = scale_values(self.class_names) if self._blueprint.data.ordered else None
        self.summary: Summary | None = None

    def predict(self, source: Any = None, images: Any = None, **options: Any) -> Any:
        """The likeliest label. An empty post, with no text and no usable photo, has None."""
        request = self.read(source, images, **options)
        labels = [label for _, rows in self.stream(request) for label in likeliest(rows, self.classes)]
        _report(request, source)
        return labels[0] if request.single else labels

    def predict_proba(self, source: Any = None, images: Any = None, **options: Any) -> NDArray[np.float32]:
        """The probabilities, in the order of `classes`. An empty post has NaN."""
        request = self.read(source, images, **options)
        rows = np.concatenate(
            [np.empty((0, len(self.classes)), np.float32), *(rows for _, rows in self.stream(request))]
        )
        _report(request, source)
        return rows[0] if request.single else rows

    @torch.no_grad()
    def embed(self, source: Any = None, images: Any = None, **options: Any) -> NDArray[np.float32]:
        """HFN's fused representation; for the CBOW models, the mean word vector and any image code."""
        request = self.read(source, images, **options)
        parts = [self._blueprint.embed(self._network, batch).float().cpu() for _, batch, _ in self._batches(request)]
        rows = torch.cat(parts).numpy() if parts else np.empty((0, 0), np.float32)
        _report(request, source)
        return rows[0] if request.single else rows

    @torch.no_grad()
    def explain(
        self, source: Any = None, images: Any = None, limit: int = EXPLAINED_BY_DEFAULT, **options: Any
    ) -> Explanation:
        """Why each of the first `limit` posts got its label. Save it as a page, or show it in a notebook."""
        request = self.read(source, images, **options)
        request.summary.counts[_PAST_THE_LIMIT] = max(0, (request.count or 0) - limit)
        explained = []
        for posts, batch, empty in self._batches(replace(request, posts=islice(request.posts, limit))):
            output = self._network(batch)
            evidence = self._blueprint.evidence(self._network, posts, batch, output)
            rows = _probabilities(output, empty)
            for post, label, row, found in zip(posts, likeliest(rows, self.classes), rows, evidence, strict=True):
                given = {"id": post.id, "text": post.text, "images": post.images, "label": label, "probabilities": {}}
                decided = {"probabilities": dict(zip(self.classes, row.tolist(), strict=True))} | found
                explained.append(given if label is None else given | decided)
        _report(request, source)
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
        request = read_request(self._blueprint, source, images, **options)
        self.summary = request.summary
        return request

    @torch.no_grad()
    def stream(self, request: Request) -> Iterator[tuple[Sequence[Post], NDArray[np.float32]]]:
        """Batches of posts with their probabilities, in constant memory."""
        for posts, batch, empty in self._batches(request):
            yield posts, _probabilities(self._network(batch), empty)

    def _batches(self, request: Request) -> Iterator[tuple[Sequence[Post], Batch, NDArray[np.bool_]]]:
        """Each batch, with its posts and which of them are empty. The request's summary is kept up."""
        blueprint, summary, rows, photos, example = self._blueprint, request.summary, 0, 0, None
        reads_images = "images" in blueprint.inputs and (
            not blueprint.data.layout or "images" in blueprint.data.layout.columns
        )
        for posts in _chunks(request.posts, blueprint.posts_per_prediction):
            if not reads_images and (unread := sum(len(post.images) for post in posts)):
                summary.counts["photos not read, as the model was trained on none"] += unread
                posts = [replace(post, images=()) for post in posts]
            batch = blueprint.encode(posts)
            empty = np.array([not post.text or post.text.isspace() for post in posts])
            if reads_images:
                empty &= ~batch["image_mask"].any(dim=1).cpu().numpy()
                photos += len(batch["usable_images"])
                example = example or next(iter(batch["masked_images"].items()), None)
            summary.counts["empty rows, with no label"] += int(empty.sum())
            if blueprint.data.reads_target:
                summary.counts["rows with no target"] += sum(not post.target for post in posts)
            summary.counts.update(blueprint.left_out(posts, batch))
            rows += len(posts)
            yield posts, batch, empty
        summary.rows = request.count or rows
        check_photos(summary.counts[MASKED], photos, "missing or broken", example and ": ".join(example))


def _probabilities(output: Batch, empty: NDArray[np.bool_]) -> NDArray[np.float32]:
    probabilities = output["scores"].float().softmax(dim=-1).cpu().numpy()
    probabilities[empty] = np.nan
    return probabilities


def _report(request: Request, source: Any) -> None:
    """A library shows only warnings: that something was left out, or that a string was taken for a file's name."""
    is_notable = any(count for what, count in request.summary.counts.items() if what != _PAST_THE_LIMIT) or (
        isinstance(source, str) and not request.single
    )
    log.log(logging.WARNING if is_notable else logging.INFO, "%s", request.summary)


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
    path = Path(folder).expanduser()
    return Predictor(*load_model(path, usual_device(device), precision), path)


def usual_device(device: str | None) -> torch.device:
    return torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
