"""Predicting a large table: shared among processes, and resumed after a kill."""

import base64
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import xxhash

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.post import Embedded
from mmf_hfn.errors import UserError
from mmf_hfn.inference.runtime import Runtime, Scored
from mmf_hfn.utils.files import writing
from mmf_hfn.utils.progress import log

FORMAT_VERSION = 1


class Team:
    """The processes that torchrun started, or this one alone. The first writes the output."""

    def __init__(self) -> None:
        self.size = int(os.environ.get("WORLD_SIZE", 1)) if "MASTER_PORT" in os.environ else 1
        self.rank, self.device = 0, None
        if self.size > 1:
            import torch

            torch.distributed.init_process_group("gloo")
            self._group, self.rank = torch.distributed, torch.distributed.get_rank()
            if torch.cuda.is_available():
                self.device = f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % torch.cuda.device_count()}"

    def exchange(self, own: Any) -> list[Any]:
        """Every process's value, in their order."""
        values = [own] * self.size
        if self.size > 1:
            self._group.all_gather_object(values, own)
        return values

    def close(self) -> None:
        if self.size > 1:
            self._group.destroy_process_group()


class Journal:
    """A line for each finished batch. It is reused only by the same model, for the same texts and photos."""

    def __init__(self, stream: IO[bytes] | None, model: str) -> None:
        self._stream, self._model, self._is_replaying = stream, model, stream is not None

    def replay(self, posts: list[Post]) -> Scored | None:
        """The next line's result. From the first line that is cut short, or is of other posts, none is kept."""
        if self._stream is None or not self._is_replaying:
            return None
        start, line = self._stream.tell(), self._stream.readline()
        with suppress(ValueError):
            key, values, *rest = json.loads(line)
            if line.endswith(b"\n") and key == self._key(posts):
                if not start:
                    log.info("Resuming: the rows that were already predicted are not predicted again")
                return Scored(np.frombuffer(base64.b64decode(values), "<f4").reshape(len(posts), -1), *rest)
        self._stream.truncate(self._stream.seek(start))
        self._is_replaying = False
        return None

    def append(self, posts: list[Post], scored: Scored) -> None:
        if self._stream:
            values = base64.b64encode(scored.probabilities.astype("<f4").tobytes()).decode()
            self._stream.write(
                json.dumps([self._key(posts), values, scored.counts, scored.masked, scored.photos]).encode() + b"\n"
            )
            self._stream.flush()

    def _key(self, posts: list[Post]) -> str:
        photos = [(place, _stamp(image)) for place, post in enumerate(posts) for image in post.images]
        about = json.dumps([FORMAT_VERSION, self._model, photos]).encode()
        return xxhash.xxh3_128_hexdigest(b"\xfe".join([about, *(post.content for post in posts)]))


def _stamp(image: Any) -> object:
    if isinstance(image, Path) and os.path.isfile(image):
        return f"{image}", image.stat().st_size, image.stat().st_mtime_ns
    return xxhash.xxh3_128_hexdigest(image.content) if isinstance(image, Embedded) else f"{image}"


@contextmanager
def journal_for(output: Path, model: str) -> Iterator[Journal]:
    """It lies beside `output`, and stays only if the command is interrupted or killed."""
    file = output.with_name(f".{output.name}.progress")
    with writing(output):
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(os.open(file, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600), "r+b") as stream:
                yield Journal(stream, model)
        except (UserError, OSError):
            file.unlink(missing_ok=True)
            raise
        file.unlink()


def score_together(
    runtime: Runtime, team: Team, journal: Journal, batches: Iterable[list[Post]]
) -> Iterator[tuple[list[Post], Scored]]:
    """Each process reads every batch, and scores its turn's. So the batches are those of a single process."""
    remaining = iter(batches)
    for posts in remaining:
        if not (earlier := team.exchange(journal.replay(posts))[0]):
            remaining = chain([posts], remaining)
            break
        yield posts, earlier
    while turn := list(islice(remaining, team.size)):
        results = team.exchange(runtime.score(turn[team.rank]) if team.rank < len(turn) else None)
        for posts, scored in zip(turn, results, strict=False):
            journal.append(posts, scored)
            yield posts, scored
