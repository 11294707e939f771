from collections.abc import Iterator
from pathlib import Path

from mmf.common.registry import registry

from mmf_hfn.corpora import Post
from mmf_hfn.datasets.builder import CorpusBuilder


class Folders:
    """`<split>/<label>/<id>.txt`, each with any photos beside it as `<id>-<n>.jpg`."""

    def __init__(self, data_dir: str) -> None:
        self._root = Path(data_dir)
        self.classes = sorted(folder.name for folder in self._root.glob("train/*/"))

    def posts(self, split: str) -> Iterator[Post]:
        for label, name in enumerate(self.classes):
            for file in sorted((self._root / split / name).glob("*.txt")):
                photos = tuple(sorted(file.parent.glob(f"{file.stem}-*.jpg")))
                yield Post(file.stem, file.read_text("utf-8"), photos, label)


@registry.register_builder("folders")
class FoldersBuilder(CorpusBuilder):
    name = "folders"
    reader = Folders

    @classmethod
    def config_path(cls) -> str:
        return str(Path(__file__).with_name("folders.yaml"))
