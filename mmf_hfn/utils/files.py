"""Writing that a kill or a full disk cannot spoil, locks, and digests of content."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mmf_hfn.errors import UserError
from mmf_hfn.utils.progress import log


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a plain error."""
    try:
        yield
    except Exception as error:
        # torch and safetensors report a full disk under their own exception types.
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        if isinstance(error, UserError) or not (isinstance(cause, OSError) or "os error" in str(cause)):
            raise
        raise UserError(f"Could not write {path}: {cause}. What was saved before is intact.") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path for a file or folder, which takes the name `path` once it is whole, and keeps its mode.

    The draft lies in a private folder with a fixed name, so that the next attempt clears what a kill left.
    Callers that can race for `path` hold a lock.
    """
    with writing(path):
        path = Path(os.path.realpath(path)) if path.is_symlink() else path
        workshop = path.with_name(f".{path.name}.draft")
        draft = workshop / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        remove(workshop)
        try:
            workshop.mkdir(mode=0o700)
            yield draft
            for file in draft.rglob("*") if draft.is_dir() else [draft]:
                if file.is_file():
                    if file != draft:  # safetensors makes its files private, whatever the umask
                        file.chmod(draft.stat().st_mode & 0o666)
                    with file.open("r+b") as stream:
                        os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            if draft.is_dir() and path.is_dir():
                path.rename(workshop / f"{path.name}.replaced")
            draft.replace(path)
        finally:
            remove(workshop)


def private_folder(path: Path) -> Path:
    """`path`, made if need be, and closed to all but its owner."""
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # it is someone else's, or on a file system with no modes
        path.chmod(0o700)
    return path


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, content: object) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only process that works on `path`. The lock ends with its holder, even if killed."""
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    with writing(path):
        try:
            lock.acquire(timeout=2)
        except Timeout:
            log.info("Waiting for another process, which is writing %s", path)
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def digest(*parts: object) -> str:
    """A short, stable name for JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def digest_files(files: Iterable[Path]) -> str:
    """A short, stable name for the names and contents of `files`, wherever they lie."""
    contents = {}
    for file in files:
        with file.open("rb") as stream:
            contents[file.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digest(contents)


def content_key(content: bytes) -> bytes:
    """A stable name of 16 bytes for `content`."""
    return hashlib.sha256(content).digest()[:16]
