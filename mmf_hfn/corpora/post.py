"""What every reader gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """An image's ready-made features, from a corpus that keeps many in one file. `place` says where."""

    place: str
    values: Any

    def __str__(self) -> str:
        return self.place


Image = Path | Features


@dataclass(frozen=True, slots=True)
class Post:
    """A text with its images.

    Attributes:
        images: image files, `.npy` files of ready-made features, or `Features`. Files need not exist.
            For prediction, PIL images too.
        label: an index into the corpus's classes.
        group: the part of the corpus, such as a city, that is also scored apart.
        target: what the sentiment is about. A text encoder reads it as the second sentence of a pair.
        intensity: the number that the label was made from.
    """

    id: str
    text: str
    images: tuple[Image, ...] = ()
    label: int | None = None
    group: str | None = None
    target: str = ""
    intensity: float | None = None

    @property
    def content(self) -> bytes:
        """The text and any target, parted by a byte that UTF-8 never uses."""
        text = self.text.encode(errors="ignore")
        return text + b"\xff" + self.target.encode(errors="ignore") if self.target else text


class Corpus(Protocol):
    @property
    def classes(self) -> Sequence[str]: ...

    def posts(self, split: str) -> Iterator[Post]:
        """The posts of `train`, `val` or `test`, in the same order at every call."""
        ...


@dataclass(frozen=True)
class Split:
    """A split that is read afresh at each pass, so that no corpus has to fit in memory."""

    corpus: Corpus
    name: str

    def __iter__(self) -> Iterator[Post]:
        return self.corpus.posts(self.name)
