"""The cache's place, what it holds, and clearing it beside running jobs."""

import atexit
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from mmf_hfn.utils.files import locked, private_folder, remove, writing

REMADE = {"encoders": "pretrained encoders", "features": "encoded texts and photos"}
"""The parts that any run can make again."""
OF_RUNS = {
    "fine_tuned": "fine-tuned encoders",
    "vocabularies": "vocabularies",
    "training_data": "classes and statistics",
}
"""The parts that a stopped run needs in order to resume."""
_JOBS = ".jobs"
_leases: dict[tuple[Path, int], tuple[FileLock, Path]] = {}


def usual_cache() -> Path:
    """Where MMF keeps its cache by default, which is found here without importing MMF or torch."""
    torch_home = os.environ.get("TORCH_HOME") or Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "torch")
    return Path(os.environ.get("MMF_CACHE_DIR") or Path(torch_home, "mmf")).expanduser().absolute() / "mmf_hfn"


def claim(cache: Path, entry: Path | None = None) -> None:
    """Keep `entry`, and the parts of runs, from being cleared for as long as this process lives."""
    with locked(cache / _JOBS), writing(cache):
        if (key := (cache, os.getpid())) not in _leases:
            claims = private_folder(cache / _JOBS) / uuid.uuid4().hex
            _leases[key] = (lease := FileLock(f"{claims}.lock", thread_local=False), claims)
            lease.acquire()
            atexit.register(_release, key)
        with _leases[key][1].open("a", encoding="utf-8") as stream:
            stream.write(f"{entry.name}\n" if entry else "")


def _release(key: tuple[Path, int]) -> None:
    if key[1] == os.getpid():
        lease, claims = _leases.pop(key)
        lease.release()
        for file in (claims, Path(lease.lock_file)):
            file.unlink(missing_ok=True)


def entries(cache: Path, part: str) -> list[Path]:
    return sorted((cache / part).glob("[!.]*"))


def size_of(entry: Path) -> int:
    return sum(os.path.getsize(file) for file in (entry, *entry.rglob("*")) if os.path.isfile(file))


def clear(cache: Path, with_runs: bool) -> tuple[int, int]:
    """Returns the bytes that were freed, and the number of entries that running jobs kept."""
    if not cache.is_dir():
        return 0, 0
    trash, freed, kept = cache / ".trash", 0, 0
    with locked(trash), writing(cache):
        trash.mkdir(exist_ok=True)
        with locked(cache / _JOBS):
            jobs = list(_live_claims(cache))
            for part in (*REMADE, *(OF_RUNS if with_runs else ())):
                for entry in entries(cache, part):
                    if any(entry.name in names or part in OF_RUNS for names in jobs):
                        kept += 1
                    else:
                        freed += size_of(entry.rename(trash / uuid.uuid4().hex))
        remove(trash)  # the slow part, during which jobs need not wait
    return freed, kept


def _live_claims(cache: Path) -> Iterator[set[str]]:
    for claims in (cache / _JOBS).glob("?" * 32):
        try:
            FileLock(lock := f"{claims}.lock").acquire(timeout=0).lock.release()
        except Timeout:
            yield set(claims.read_text("utf-8").splitlines())
        else:
            for file in (claims, Path(lock)):
                file.unlink(missing_ok=True)
