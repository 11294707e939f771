"""Word vectors as text: GloVe's files, and the word2vec form that fastText and `mmf_hfn export` write."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mmf_hfn.corpora.reading import lines, malformed
from mmf_hfn.errors import UserError
from mmf_hfn.utils.progress import log, progress_bar

MAX_WORDS = 500_000


def read_word_vectors(file: Path) -> dict[str, NDArray[np.float32]]:
    """The first `MAX_WORDS`, which in published files are the most frequent. A word may hold spaces."""
    if file.suffix.lower() in (".bin", ".gz", ".zip"):
        raise UserError(f"{file} is not text. Word vectors are read from .txt and .vec files.")
    vectors: dict[str, NDArray[np.float32]] = {}
    width = 0
    for number, line in enumerate(progress_bar(f"Reading {file.name}", None, " words", iterable=lines(file)), 1):
        cells = [cell for cell in line.rstrip().replace("\t", " ").split(" ") if cell]
        if not cells:
            continue
        if not width and len(cells) == 2 and all(map(str.isdecimal, cells)):
            width = int(cells[1])
            continue
        width = width or len(cells) - 1
        if len(vectors) == MAX_WORDS:
            log.info("Using the first %s words of %s", f"{MAX_WORDS:,}", file)
            break
        try:
            vector = np.array(cells[-width:], np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if not width or len(vector) != width or len(cells) == width or not np.isfinite(vector).all():
            raise malformed(file, number, f"expected a word and then {width or 'its'} finite numbers, between spaces")
        vectors.setdefault(" ".join(cells[:-width]), vector)
    if not vectors:
        raise UserError(f"{file} holds no word vectors.")
    return vectors
