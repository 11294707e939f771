"""MVSA-Single and MVSA-Multiple: tweets with a photo, by Niu, Zhu, Pang and El Saddik (2016)."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

from mmf_hfn.corpora.post import SPLITS, Post
from mmf_hfn.corpora.reading import malformed, missing, numbered_lines
from mmf_hfn.corpora.splitting import stratified_split
from mmf_hfn.errors import UserError
from mmf_hfn.utils.progress import log

LAYOUT = """\
dataset_config.mvsa.data_dir must name a folder that holds:
  labelResultAll.txt              an ID, then one or three text,image labels
  data/<ID>.txt, data/<ID>.jpg    a tweet and its photo
  splits/{train,val,test}.txt     optional: one ID a line
Niu, Zhu, Pang and El Saddik publish MVSA at the University of Ottawa's MCRLab."""

CLASSES = ("negative", "neutral", "positive")
_CELL = re.compile(r"""[^\s,;|"']+""")


def joint_label(votes: Sequence[str]) -> str | None:
    """One label from votes that alternate text, image; None if the post is to be dropped.

    Each side needs a majority. Then equal labels stand, neutral yields, and opposites drop.
    """
    sides = set()
    for side in (votes[0::2], votes[1::2]):
        label, count = Counter(side).most_common(1)[0]
        if 2 * count <= len(side):
            return None
        sides.add(label)
    if len(sides) > 1:
        sides.discard("neutral")
    return sides.pop() if len(sides) == 1 else None


class Mvsa:
    classes = CLASSES

    def __init__(self, data_dir: str | Path, encoding: str = "gb18030", split_seed: int = 0) -> None:
        root = Path(data_dir).expanduser()
        self._data = root / "data"
        self._encoding = encoding
        label_file = root / "labelResultAll.txt"
        for needed in (label_file, self._data):
            if not needed.exists():
                raise missing(needed, LAYOUT)

        labels = _read_labels(label_file)
        present = {file.stem for file in self._data.iterdir()}
        self._labels = {id_: label for id_, label in labels.items() if label and id_ in present}
        if absent := [id_ for id_ in labels if id_ not in present]:
            log.warning(
                "%d posts of %s, such as %s, have no file in %s and are left out.",
                *(len(absent), label_file.name, absent[0], self._data),
            )
        if (root / "splits").is_dir():
            self._ids = _read_splits(root / "splits")
            if unlabelled := [id_ for ids in self._ids.values() for id_ in ids if not labels.get(id_)]:
                log.warning(
                    "%d IDs in %s, such as %s, have no agreed label and are left out.",
                    *(len(unlabelled), root / "splits", unlabelled[0]),
                )
        else:
            ids = sorted(self._labels, key=int)
            masks = stratified_split([str(self._labels[id_]) for id_ in ids], {"test": 0.1, "val": 0.1}, split_seed)
            self._ids = {split: list(compress(ids, mask)) for split, mask in masks.items()}

    def posts(self, split: str) -> Iterator[Post]:
        for id_ in self._ids[split]:
            if label := self._labels.get(id_):
                yield Post(id_, self._text(id_), (self._data / f"{id_}.jpg",), CLASSES.index(label))

    def _text(self, id_: str) -> str:
        file = self._data / f"{id_}.txt"
        try:
            return file.read_text(self._encoding).strip()
        except FileNotFoundError:
            raise missing(file, LAYOUT) from None
        except (UnicodeError, LookupError) as error:
            raise UserError(f"{file}: {error}. Set dataset_config.mvsa.encoding to the texts' encoding.") from None


def _rows(file: Path) -> list[tuple[int, list[str]]]:
    """The rows below the `ID` header, or all of them if there is none."""
    rows = [(number, cells) for number, line in numbered_lines(file) if (cells := _CELL.findall(line.lower()))]
    header = next((index for index, (_, cells) in enumerate(rows) if cells[0] == "id"), -1)
    rows = rows[header + 1 :]
    for number, cells in rows:
        if not cells[0].isdecimal():
            raise malformed(file, number, f"an ID must be a whole number, not '{cells[0]}'")
    return rows


def _read_labels(file: Path) -> dict[str, str | None]:
    labels: dict[str, str | None] = {}
    rows = _rows(file)
    for number, (id_, *votes) in rows:
        if len(votes) not in (2, 6) or len(votes) != len(rows[0][1]) - 1:
            cause = f"expected an ID and one text,image pair (three in MVSA-Multiple), found {len(votes)} labels"
            raise malformed(file, number, cause)
        if wrong := [vote for vote in votes if vote not in CLASSES]:
            raise malformed(file, number, f"'{wrong[0]}' is not one of {', '.join(CLASSES)}")
        if id_ in labels:
            raise malformed(file, number, f"the ID {id_} appears twice")
        labels[id_] = joint_label(votes)
    return labels


def _read_splits(folder: Path) -> dict[str, list[str]]:
    split_of: dict[str, str] = {}
    for split in SPLITS:
        file = folder / f"{split}.txt"
        if not file.is_file():
            raise missing(file, LAYOUT)
        for number, (id_, *rest) in _rows(file):
            if rest:
                raise malformed(file, number, "expected one ID a line")
            if id_ in split_of:
                raise malformed(file, number, f"the ID {id_} is already in {split_of[id_]}.txt")
            split_of[id_] = split
    return {split: [id_ for id_, name in split_of.items() if name == split] for split in SPLITS}
