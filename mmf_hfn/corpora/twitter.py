"""Twitter-15 and Twitter-17, as Yu and Jiang (2019) publish them with TomBERT."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mmf_hfn.corpora.post import TARGET_MARK, Post
from mmf_hfn.corpora.reading import malformed, missing, numbered_lines

LAYOUT = """\
dataset_config.twitter{short}.data_dir must name a folder that holds:
  twitter20{short}/{{train,dev,test}}.tsv (or .txt)   the tweets, their targets and their labels
  twitter20{short}_images/                          the photos, for the models that read them
Yu and Jiang publish them with TomBERT: https://github.com/jefferyYu/TomBERT"""

_NAMES = {"train": "train", "val": "dev", "test": "test"}
_TSV_LABELS, _TXT_LABELS = ("0", "1", "2"), ("-1", "0", "1")


class _Twitter:
    """A post's text is the tweet with `$T$` in its target's place."""

    classes = ("negative", "neutral", "positive")
    folders: tuple[str, ...]

    def __init__(self, data_dir: str | Path) -> None:
        root, name = Path(data_dir).expanduser(), self.folders[0]
        folder = next((root / other for other in self.folders if (root / other).is_dir()), root / name)
        self._images = root / f"{name}_images"
        self._files = {}
        for split, stem in _NAMES.items():
            tsv = folder / f"{stem}.tsv"
            self._files[split] = tsv if tsv.is_file() else tsv.with_suffix(".txt")
            if not self._files[split].is_file():
                raise missing(tsv, LAYOUT.format(short=name[-2:]))

    def posts(self, split: str) -> Iterator[Post]:
        file = self._files[split]
        records, labels = (_rows(file), _TSV_LABELS) if file.suffix == ".tsv" else (_fours(file), _TXT_LABELS)
        for place, (number, label, image, text, target) in enumerate(records, 1):
            if label not in labels:
                raise malformed(file, number, f"the label must be one of {', '.join(labels)}, not '{label}'")
            if TARGET_MARK not in text:
                raise malformed(file, number, "the text has no $T$ in its target's place")
            yield Post(str(place), text, (self._images / Path(image).name,), labels.index(label), target=target)


class Twitter15(_Twitter):
    folders = ("twitter2015",)


class Twitter17(_Twitter):
    folders = ("twitter2017", "twitter")


def _rows(file: Path) -> Iterator[tuple[int, str, str, str, str]]:
    """Nothing is quoted, and the header is not to be trusted: one has four fields over rows of five."""
    for place, (number, line) in enumerate(numbered_lines(file)):
        cells = [cell.strip() for cell in line.split("\t")]
        if place == 0 and not cells[0].isdecimal() and TARGET_MARK not in line:
            continue
        if len(cells) != 5:
            raise malformed(file, number, "expected an index, a label, an image, a text and a target, between tabs")
        yield number, cells[1], cells[2], cells[3], cells[4]


def _fours(file: Path) -> Iterator[tuple[int, str, str, str, str]]:
    lines = numbered_lines(file)
    while record := list(islice(lines, 4)):
        if len(record) < 4:
            raise malformed(file, record[0][0], "expected four lines: a text, a target, a label and an image")
        (number, text), (_, target), (_, label), (_, image) = record
        yield number, label, image, text, target
