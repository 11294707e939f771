"""Sentiment140: tweets labelled by their emoticons, by Go, Bhayani and Huang (2009)."""

import html
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np

from mmf_hfn.corpora.post import Post
from mmf_hfn.corpora.reading import malformed, missing, numbered_lines
from mmf_hfn.corpora.splitting import stratified_split
from mmf_hfn.corpora.tables.delimited import delimited_rows

LAYOUT = """\
dataset_config.sentiment140.data_dir must name a folder that holds either:
  training.1600000.processed.noemoticon.csv   six columns: polarity, id, date, query, user, text
  negative.txt and positive.txt               one tweet a line
Go, Bhayani and Huang publish the first at Stanford: https://cs.stanford.edu/people/alecmgo"""

_POLARITIES = {"0": 0, "4": 1}
_NEUTRAL = "2"
_Record = tuple[int, int | str, str]


class Sentiment140:
    """`val` and `test` are seeded, stratified shares. The files are streamed, whatever their size."""

    classes = ("negative", "positive")

    def __init__(
        self,
        data_dir: str | Path,
        val_share: float = 0.01,
        test_share: float = 0.1,
        split_seed: int = 0,
        csv_encoding: str = "latin-1",
    ) -> None:
        self._csv_encoding = csv_encoding
        root = Path(data_dir).expanduser()
        self._original = min(root.glob("training*.csv"), default=None)
        self._class_files = [root / f"{name}.txt" for name in self.classes]
        for file in () if self._original else self._class_files:
            if not file.is_file():
                raise missing(file, LAYOUT)
        labels = np.fromiter((label for label, _, _ in self._records()), np.int8)
        self._masks = stratified_split(labels, {"test": test_share, "val": val_share}, split_seed)

    def posts(self, split: str) -> Iterator[Post]:
        for label, id_, text in compress(self._records(), self._masks[split].tobytes()):
            name = id_ if isinstance(id_, str) else f"{self.classes[label]}-{id_}"
            yield Post(name, html.unescape(text), (), label)

    def _records(self) -> Iterator[_Record]:
        if self._original is None:
            for label, file in enumerate(self._class_files):
                yield from ((label, number, line) for number, line in numbered_lines(file))
            return
        for number, cells in delimited_rows(self._original, ",", self._csv_encoding):
            if not "".join(cells).strip():
                continue
            if len(cells) < 6 or any(cells[6:]) or cells[0] not in (*_POLARITIES, _NEUTRAL):
                raise malformed(self._original, number, "expected six columns, the first of them 0, 2 or 4")
            if cells[0] != _NEUTRAL:
                yield _POLARITIES[cells[0]], cells[1], cells[5].strip()
