"""SemEval-2013's message polarity task, by Nakov et al. (2013)."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from mmf_hfn.corpora.post import Post
from mmf_hfn.corpora.reading import malformed, missing, numbered_lines

LAYOUT = """\
dataset_config.semeval2013.data_dir must name a folder that holds:
  twitter-2013{train,dev,test}-A.tsv (or .txt)   an id, a label and a text on each line, between tabs
Nakov et al. publish them with SemEval-2017 Task 4: https://alt.qcri.org/semeval2017/task4"""

_NAMES = {"train": "train", "val": "dev", "test": "test"}
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class SemEval2013:
    classes = ("negative", "neutral", "positive")

    def __init__(self, data_dir: str | Path) -> None:
        self._files = {}
        for split, name in _NAMES.items():
            tsv = Path(data_dir).expanduser() / f"twitter-2013{name}-A.tsv"
            self._files[split] = tsv if tsv.is_file() else tsv.with_suffix(".txt")
            if not self._files[split].is_file():
                raise missing(tsv, LAYOUT)

    def posts(self, split: str) -> Iterator[Post]:
        file = self._files[split]
        for number, line in numbered_lines(file):
            cells = [cell.strip() for cell in line.split("\t", 2)]
            if len(cells) < 3:
                raise malformed(file, number, "expected an id, a label and a text, between tabs")
            label = cells[1].strip('"').lower()
            if label not in self.classes:
                raise malformed(file, number, f"'{cells[1]}' is not one of {', '.join(self.classes)}")
            yield Post(cells[0].strip('"'), _as_written(cells[2]), label=self.classes.index(label))


def _as_written(text: str) -> str:
    """The files quote some texts and escape others, which a model would take for a feature of the split."""
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].replace('""', '"')
    return html.unescape(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).replace('\\"', '"'))
