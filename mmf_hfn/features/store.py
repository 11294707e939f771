"""A memory-mapped store of encoder outputs, keyed by the content that was encoded."""

import math
import mmap
import os
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mmf_hfn.features.inputs import Workspace
from mmf_hfn.features.ragged import Ragged
from mmf_hfn.utils.cache import claim
from mmf_hfn.utils.files import digest, locked, writing
from mmf_hfn.utils.progress import progress_bar

FORMAT_VERSION = 1
KEY = np.dtype("S16")
_RECORD = np.dtype([("key", KEY), ("start", "<i8"), ("length", "<i8")])
_DISK_RESERVE = 4 * 2**30  # for the run's checkpoints and model folder

Item = TypeVar("Item")
Keys = NDArray[np.bytes_]
Encoded = Iterator[tuple[Sequence[int], Sequence[Tensor]]]
"""Batches of (positions in the list that was given, the rows of each of those items)."""


class FeatureStore:
    """Rows of one width and type, which one encoder gave for any number of items.

    Two files only grow: `values` holds rows, and `index` says which rows belong to which key.
    Rows reach the disk before the index names them, so a kill or a full disk leaves at most an
    unnamed tail, which the next writer cuts off. Writers take a lock; readers need none.

    Args:
        recipe: everything, besides an item's content, that its rows depend on.
    """

    def __init__(self, workspace: Workspace, kind: str, recipe: object, width: int, dtype: torch.dtype) -> None:
        self._share = workspace.share
        self.folder = workspace.cache / "features" / f"{kind}-{digest(FORMAT_VERSION, recipe, width, str(dtype))}"
        claim(workspace.cache, self.folder)
        self.width = width
        self.dtype = dtype
        self._row_bytes = width * dtype.itemsize
        self._mapped: Tensor | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_mapped": None}  # pickling a map would copy it

    def pending(self, keys: Keys) -> NDArray[np.bool_]:
        """True at the first appearance of each key that is not stored."""
        first = np.zeros(len(keys), dtype=bool)
        first[np.unique(keys, return_index=True)[1]] = True
        return first & ~np.isin(keys, self._index()["key"])

    def has_room_for(self, rows: int) -> bool:
        existing = next(folder for folder in self.folder.absolute().parents if folder.exists())
        return not rows or rows * self._row_bytes + _DISK_RESERVE <= shutil.disk_usage(existing).free

    def fetch(
        self,
        keys: Keys,
        items: Callable[[], Iterable[Item]],
        encode: Callable[[list[Item]], Encoded],
        task: str,
        window: int = 2048,
    ) -> Ragged:
        """The rows of each key, after encoding those of `items` that are new, `window` items at a time."""
        first, shares = self._share
        window = min(window, max(1, math.ceil(len(keys) / shares)))
        # Each process starts on its own share of the windows, then waits for the others' or takes them over.
        for share in np.roll(np.arange(shares), -first).tolist():
            mine = np.arange(len(keys)) // window % shares == share
            if (self.pending(keys) & mine).any():
                with locked(self.folder.with_name(f"{self.folder.name}.{share}-of-{shares}")):
                    self._fill(keys, self.pending(keys) & mine, items(), encode, task, window)
        index = self._index()
        order = np.argsort(index["key"], kind="stable")
        found = index[order[np.searchsorted(index["key"], keys, sorter=order)]]
        self._mapped = None
        return Ragged(self._values, torch.from_numpy(found["start"].copy()), torch.from_numpy(found["length"].copy()))

    def _fill(
        self,
        keys: Keys,
        pending: NDArray[np.bool_],
        items: Iterable[Item],
        encode: Callable[[list[Item]], Encoded],
        task: str,
        size: int,
    ) -> None:
        with locked(self.folder):
            self._cut_tails(self._index())
        # Windows are cut from all the items, not the pending ones, so that a resumed run forms
        # the same batches as an unbroken one, and so gives the same bits.
        entries = zip(keys, pending, items, strict=True)
        with progress_bar(task, int(pending.sum()), "", disable=not task) as bar:
            while window := list(islice(entries, size)):
                if new := [(key, item) for key, is_pending, item in window if is_pending]:
                    for positions, rows in encode([item for _, item in new]):
                        self._append([new[position][0] for position in positions], rows)
                        bar.update(len(positions))

    def _append(self, keys: Sequence[bytes], rows: Sequence[Tensor]) -> None:
        records = np.empty(len(keys), _RECORD)
        records["key"] = keys
        records["length"] = [len(item) for item in rows]
        content = torch.cat(list(rows)).to("cpu", self.dtype).contiguous().view(torch.uint8).numpy()
        with locked(self.folder), writing(self.folder):
            count = (self.folder / "index").stat().st_size // _RECORD.itemsize
            last = np.fromfile(
                self.folder / "index", _RECORD, min(1, count), offset=max(0, count - 1) * _RECORD.itemsize
            )
            self._cut_tails(last, count)
            records["start"] = _rows_named(last) + records["length"].cumsum() - records["length"]
            _append_durably(self.folder / "values", content)
            _append_durably(self.folder / "index", records)

    def _cut_tails(self, last: NDArray[np.void], count: int | None = None) -> None:
        """Keep `count` records, which end with `last`, and their rows."""
        sizes = {
            "index": last.nbytes if count is None else count * _RECORD.itemsize,
            "values": _rows_named(last) * self._row_bytes,
        }
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
            for name, size in sizes.items():
                with (self.folder / name).open("ab") as file:
                    if file.tell() != size:
                        file.truncate(size)

    def _index(self) -> NDArray[np.void]:
        """The whole records whose rows are all there, even if someone has cut `values` short."""
        index, values = self.folder / "index", self.folder / "values"
        if not (index.exists() and values.exists()):
            return np.empty(0, _RECORD)
        records = np.fromfile(index, _RECORD, index.stat().st_size // _RECORD.itemsize)
        return records[records["start"] + records["length"] <= values.stat().st_size // self._row_bytes]

    def _values(self) -> Tensor:
        if self._mapped is None:
            rows = _rows_named(self._index())
            if not rows:
                return torch.empty(0, self.width, dtype=self.dtype)
            with (self.folder / "values").open("rb") as file, warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The given buffer is not writable")
                memory = mmap.mmap(file.fileno(), rows * self._row_bytes, access=mmap.ACCESS_READ)
                self._mapped = torch.frombuffer(memory, dtype=self.dtype).view(rows, self.width)
        return self._mapped


def _rows_named(records: NDArray[np.void]) -> int:
    return int((records["start"] + records["length"]).max(initial=0))


def _append_durably(path: Path, content: NDArray[Any]) -> None:
    with path.open("ab") as file:
        file.write(content.ravel().view(np.uint8).data)
        file.flush()
        os.fsync(file.fileno())
