"""What every reader gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

SPLITS = ("train", "val", "test")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".heif", ".jfif")
IMAGE_SUFFIXES = (*PHOTO_SUFFIXES, ".npy")
MAX_IMAGE_BYTES = 2**29
TARGET_MARK = "$T$"
"""May stand in a text in place of its target."""


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """An image's ready-made features, from a corpus that keeps many in one file. `place` says where."""

    place: str
    values: Any

    def __str__(self) -> str:
        return self.place


@dataclass(frozen=True, slots=True, eq=False)
class Embedded:
    """The bytes of a photo that has no file of its own. `place` says where they came from."""

    place: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.place


@dataclass(frozen=True, slots=True)
class Link:
    """A photo's URL. It is never fetched, so the photo is masked."""

    url: str

    def __str__(self) -> str:
        return self.url[:120]


Image = Path | Features | Embedded | Link


@dataclass(frozen=True, slots=True)
class Post:
    """A text with its images.

    Attributes:
        images: image files, `.npy` files of ready-made features, `Features`, `Embedded` photos or `Link`s.
            Files need not exist. For prediction, PIL images too.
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
    def full_text(self) -> str:
        """With the target in place of its mark."""
        return self.text.replace(TARGET_MARK, self.target) if self.target else self.text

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
