"""What every reader gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, slots=True)
class Post:
    """A text with its images.

    Attributes:
        images: image files, or `.npy` files of ready-made features. They need not exist.
            For prediction, PIL images too.
        label: an index into the corpus's classes.
        group: the part of the corpus, such as a city, that is also scored apart.
    """

    id: str
    text: str
    images: tuple[Path, ...] = ()
    label: int | None = None
    group: str | None = None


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
