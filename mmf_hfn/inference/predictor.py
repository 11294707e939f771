"""Predictions, scores, embeddings and explanations from a model folder. Nothing here imports torch."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.summary import Summary
from mmf_hfn.corpora.tables.labels import scale_values, typed_labels
from mmf_hfn.inference.manifest import opened_manifest
from mmf_hfn.inference.requests import Request, read_request
from mmf_hfn.inference.runtime import Runtime, Scored
from mmf_hfn.reports import evaluation
from mmf_hfn.reports.predictions import PredictionColumns, likeliest
from mmf_hfn.reports.sheet import beside_frame, check_is_frame
from mmf_hfn.utils.progress import log, progress_bar

if TYPE_CHECKING:
    from mmf_hfn.inference.word_space import WordSpace
    from mmf_hfn.reports.page import Explanation

EXPLAINED_BY_DEFAULT = 200
Scorer = Callable[[Iterable[list[Post]]], Iterator[tuple[list[Post], Scored]]]
"""Gives each batch of posts back with its result."""


class Predictor:
    """A trained model. Its methods take the same arguments, and give one result for each row, in order:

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

    def __init__(self, runtime: Runtime, folder: Path | None = None) -> None:
        self.runtime, self.folder = runtime, folder
        self.layout, self.class_names = runtime.data.layout, runtime.data.classes
        self.classes = typed_labels(self.class_names, runtime.data.label_type)
        self.scale = scale_values(self.class_names) if runtime.data.ordered else None
        self.columns = PredictionColumns(self.class_names, self.classes, self.scale)
        self.summary: Summary | None = None

    def predict(self, source: Any = None, images: Any = None, with_input: bool = False, **options: Any) -> Any:
        """The likeliest label. An empty post, with no text and no usable photo, has None.

        `with_input` gives a DataFrame back, with its own index and columns, and the predictions beside them.
        """
        if with_input:
            check_is_frame(source)
            return beside_frame(source, self.columns, self.predict_proba(source, images, **options))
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

    def evaluate(self, source: Any, **options: Any) -> dict[str, Any]:
        """The scores on a labelled table, as `mmf_hfn evaluate --json` prints them."""
        request = self.read(source, **options, labelled=True)
        scores = evaluation.evaluate(self.stream(request), self.class_names, self.scale)
        _report(request, source)
        return scores

    def embed(self, source: Any = None, images: Any = None, **options: Any) -> NDArray[np.float32]:
        """HFN's fused representation; for the CBOW models, the mean word vector and any image code."""
        request, parts = self.read(source, images, **options), []
        for posts in request.batches():
            scored, vectors = self.runtime.embed(posts)
            request.record(posts, scored)
            parts.append(vectors)
        request.check_photos()
        rows = np.concatenate(parts) if parts else np.empty((0, 0), np.float32)
        _report(request, source)
        return rows[0] if request.single else rows

    def explain(
        self,
        source: Any = None,
        images: Any = None,
        limit: int = EXPLAINED_BY_DEFAULT,
        by: str | int | None = None,
        **options: Any,
    ) -> "Explanation":
        """A summary of all the rows, and why each of the first `limit` got its label. `by` is a column to group by."""
        from mmf_hfn.inference.explaining import explain, read_with_any_labels

        request = read_with_any_labels(self.read, source, images, **options)
        explanation = explain(self.runtime, self.classes, request, limit, by)
        _report(request, source)
        return explanation

    @cached_property
    def words(self) -> "WordSpace":
        """A CBOW model's word vectors."""
        return self.runtime.word_space(self.classes)

    def read(self, source: Any = None, images: Any = None, **options: Any) -> Request:
        request = read_request(self.runtime, source, images, **options)
        self.summary = request.summary
        return request

    def score_each(self, batches: Iterable[list[Post]]) -> Iterator[tuple[list[Post], Scored]]:
        return ((posts, self.runtime.score(posts)) for posts in batches)

    def stream(
        self, request: Request, scorer: Scorer | None = None
    ) -> Iterator[tuple[Sequence[Post], NDArray[np.float32]]]:
        """Batches of posts with their probabilities, in constant memory."""
        with progress_bar("Predicting", request.count, " rows", disable=request.single) as bar:
            for posts, scored in (scorer or self.score_each)(request.batches()):
                request.record(posts, scored)
                yield posts, scored.probabilities
                bar.update(len(posts))
        request.check_photos()


def _report(request: Request, source: Any) -> None:
    """A library shows only warnings: that something was left out, or that a string was taken for a file's name."""
    is_notable = any(request.summary.counts.values()) or (isinstance(source, str) and not request.single)
    log.log(logging.WARNING if is_notable else logging.INFO, "%s", request.summary)


def load(folder: str | Path, device: str | None = None, precision: str | None = None) -> Predictor:
    """Open the `model/` folder that a run left, on a GPU if there is one, or a folder that was exported from it."""
    with opened_manifest(path := Path(folder).expanduser()) as manifest:
        if manifest.get("runtime") == "onnx":
            from mmf_hfn.inference.onnx_runtime import OnnxRuntime

            return Predictor(OnnxRuntime(path, manifest, device, precision), path)
        from mmf_hfn.inference.model_folder import open_model, stamp_of
        from mmf_hfn.inference.torch_runtime import TorchRuntime, usual_device

        return Predictor(
            TorchRuntime(*open_model(path, manifest, usual_device(device), precision), stamp_of(path)), path
        )
