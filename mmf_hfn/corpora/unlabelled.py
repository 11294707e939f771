"""A corpus with more posts that have no label, or with none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mmf_hfn.corpora.post import IMAGE_SUFFIXES, Corpus, Post
from mmf_hfn.corpora.reading import numbered_lines
from mmf_hfn.errors import UserError


@dataclass(frozen=True)
class LabelledOnly:
    corpus: Corpus

    @property
    def classes(self) -> Sequence[str]:
        return self.corpus.classes

    def posts(self, split: str) -> Iterator[Post]:
        return (post for post in self.corpus.posts(split) if post.label is not None)


class WithUnlabelled:
    """Adds to the training split each line of `text_files`, and each image under `image_folders`."""

    def __init__(self, corpus: Corpus, text_files: Sequence[str], image_folders: Sequence[str]) -> None:
        self._corpus = corpus
        self.classes = corpus.classes
        self._text_files = [Path(file).expanduser() for file in text_files]
        self._image_folders = [Path(folder).expanduser() for folder in image_folders]

    def posts(self, split: str) -> Iterator[Post]:
        yield from self._corpus.posts(split)
        if split != "train":
            return
        for file in self._text_files:
            yield from (Post("", line) for _, line in numbered_lines(file))
        for folder in self._image_folders:
            images = sorted(file for file in folder.rglob("[!.]*") if file.suffix.lower() in IMAGE_SUFFIXES)
            if not images:
                raise UserError(f"unlabelled_images names {folder}, which is not a folder with images in it.")
            yield from (Post("", "", (image,)) for image in images)
