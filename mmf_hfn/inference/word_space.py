"""The space of words that a CBOW model learns, in which both meaning and sentiment lie."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.words.scanner import tokenize
from mmf_hfn.features.words.vocabulary import Vocabulary
from mmf_hfn.nn.cbow.costs import class_logits
from mmf_hfn.nn.cbow.model import CbowLr
from mmf_hfn.utils.files import atomic
from mmf_hfn.utils.progress import progress_bar


class WordSpace:
    """`words` are in order of frequency, with a row of `vectors` each."""

    def __init__(self, vocabulary: Vocabulary, model: CbowLr, classes: Sequence[Any]) -> None:
        self._vocabulary = vocabulary
        self.words = vocabulary.words
        self.classes = list(classes)
        self.vectors: NDArray[np.float32] = model.vectors.weight.detach().cpu().numpy()
        self._logits = class_logits(model.logits_of_vocabulary()).cpu().numpy()

    def vector(self, word: str) -> NDArray[np.float32]:
        return self.vectors[self._id(word)]

    def nearest(self, word: str, count: int = 10) -> list[tuple[str, float]]:
        """The other words whose vectors have the highest cosine with this one's."""
        place = self._id(word)
        cosines = self._directions @ self._directions[place]
        best = [other for other in np.argsort(-cosines)[: count + 1] if other != place][:count]
        return [(self.words[other], float(cosines[other])) for other in best]

    def polarity(self, word: str, towards: Any = None) -> float:
        """What the word adds to a window's log-odds of the last class against the first.

        With `towards`, it is of that class against the mean of the others.
        """
        return float(self.polarities(towards)[self._id(word)])

    def polarities(self, towards: Any = None) -> NDArray[np.float32]:
        if towards is None:
            return self._logits[:, -1] - self._logits[:, 0]
        names = [f"{label}" for label in self.classes]
        place = names.index(one_of("class", f"{towards}", names))
        return self._logits[:, place] - np.delete(self._logits, place, axis=1).mean(axis=1)

    def save_word2vec(self, file: str | Path, binary: bool = False) -> None:
        with atomic(Path(file)) as draft, draft.open("wb") as stream:
            stream.write(b"%d %d\n" % self.vectors.shape)
            as_text = b" ".join([b"%.9g"] * self.vectors.shape[1])
            rows = zip(self.words, self.vectors, strict=True)
            for word, vector in progress_bar("Writing", len(self.words), " words", iterable=rows):
                values = vector.astype("<f4").tobytes() if binary else as_text % tuple(vector.tolist())
                stream.write(b"%s %s\n" % (word.encode(), values))

    @cached_property
    def _directions(self) -> NDArray[np.float32]:
        return self.vectors / np.maximum(1e-12, np.linalg.norm(self.vectors, axis=1, keepdims=True))

    def _id(self, word: str) -> int:
        ids = self._vocabulary.ids
        spelt = word if word in ids else " ".join(tokenize(word, self._vocabulary.version))
        if spelt not in ids:
            raise UserError(f"'{word}' is not in this model's vocabulary.")
        return ids[spelt]
