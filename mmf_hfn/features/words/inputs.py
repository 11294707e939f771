"""A post's text as word ids, tokenised once into the store."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.inputs import Batch, Column, Input, Workspace
from mmf_hfn.features.ragged import Ragged
from mmf_hfn.features.store import KEY, Encoded, FeatureStore, Keys
from mmf_hfn.features.words.scanner import VERSION
from mmf_hfn.features.words.vocabulary import Vocabulary
from mmf_hfn.nn.cbow.windows import Words
from mmf_hfn.utils.files import content_key, digest, locked
from mmf_hfn.utils.progress import log, progress_bar

_CHARACTERS_PER_BLOCK = 2_000_000
_FEWEST_WORDS = 10


def text_blocks(posts: Iterable[Post]) -> Iterator[list[str]]:
    """Texts are keyed and stored by the block: a key for each would outweigh a tweet."""
    block: list[str] = []
    size = 0
    for post in posts:
        block.append(post.text)
        size += len(post.text) + 1
        if size >= _CHARACTERS_PER_BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


def _block_keys(split: Split) -> Keys:
    blocks = progress_bar(f"Reading {split.name} texts", None, " blocks", iterable=text_blocks(split), leave=False)
    contents = ((np.array([*map(len, block)]), "".join(block).encode(errors="surrogatepass")) for block in blocks)
    return np.fromiter((content_key(lengths.tobytes() + text) for lengths, text in contents), KEY)


def learnt_vocabulary(split: Split, min_count: int, max_words: int, cache: Path) -> Path:
    """The file of the vocabulary of `split`."""
    keys = _block_keys(split)
    file = cache / "vocabularies" / f"{digest(VERSION, keys.tobytes().hex(), min_count, max_words)}.json"
    with locked(file):
        if not file.exists():
            blocks = progress_bar("Counting words", len(keys), " blocks", iterable=text_blocks(split))
            vocabulary = Vocabulary.count(blocks, min_count, max_words)
            if len(vocabulary) < _FEWEST_WORDS and min_count > 1:
                log.info("Few words occur %d times in the training texts, so every word is kept.", min_count)
                vocabulary = Vocabulary.count(text_blocks(split), 1, max_words)
            vocabulary.save(file)
    return file


def extended_vocabulary(earlier_file: Path, new_file: Path) -> Path:
    """The file of a vocabulary in which the earlier words keep their ids, and the new ones follow."""
    earlier, new = Vocabulary.load(earlier_file), Vocabulary.load(new_file)
    counts = Counter(dict(zip(earlier.words, earlier.counts, strict=True)))
    counts.update({} if earlier.is_hashed else dict(zip(new.words, new.counts, strict=True)))
    file = new_file.with_name(f"{digest(earlier.digest, new.digest)}.json")
    with locked(file):
        Vocabulary([*counts], [*counts.values()], earlier.version, earlier.is_hashed).save(file)
    return file


class WordColumn(Column):
    """Each stored block is its number of posts, then their lengths, then their ids."""

    def __init__(self, blocks: Ragged) -> None:
        self._values = blocks.values
        stored, starts, lengths = self._values().view(-1).numpy(), [], []
        for first in blocks.starts.tolist():
            lengths.append(stored[first + 1 : first + 1 + stored[first]])
            starts.append(first + 1 + len(lengths[-1]) + lengths[-1].cumsum() - lengths[-1])
        self._starts, self._lengths = np.concatenate(starts), np.concatenate(lengths)

    def gather(self, posts: Tensor) -> Batch:
        lengths = self._lengths.take(posts.numpy())
        offsets = np.append(0, lengths.cumsum())
        places = np.repeat(self._starts.take(posts.numpy()) - offsets[:-1], lengths) + np.arange(offsets[-1])
        return {"words": Words(torch.from_numpy(self._values().numpy().take(places)), torch.from_numpy(offsets))}


@dataclass
class WordIds(Input):
    """Gives `words`, a `Words`. Words outside the vocabulary are left out."""

    vocabulary: Vocabulary
    workspace: Workspace

    def column(self, split: Split) -> WordColumn:
        store = FeatureStore(self.workspace, "words", self.vocabulary.digest, 1, torch.int32)
        task = f"Tokenizing {split.name}"
        return WordColumn(
            store.fetch(_block_keys(split), lambda: text_blocks(split), self._stored_form, task, window=1)
        )

    def encode(self, posts: Sequence[Post]) -> Batch:
        return {"words": Words(*map(torch.from_numpy, self.vocabulary.encode([post.text for post in posts])))}

    def adopt(self, batch: Batch) -> Batch:
        return {} if "words" in batch else super().adopt(batch)

    def left_out(self, posts: Sequence[Post], batch: Batch) -> dict[str, int]:
        return self.vocabulary.left_out(posts, batch["words"].ids.cpu().numpy(), batch["words"].offsets.cpu().numpy())

    def _stored_form(self, blocks: list[list[str]]) -> Encoded:
        for position, texts in enumerate(blocks):
            ids, offsets = self.vocabulary.encode(texts)
            yield [position], [torch.from_numpy(np.concatenate([[len(texts)], np.diff(offsets), ids]))[:, None]]
