"""What the readers share: numbered lines, and errors that say where the fault is."""

from collections.abc import Iterator
from pathlib import Path

from mmf_hfn.errors import UserError

MAX_LINE_CHARACTERS = 10_000_000


def malformed(file: Path, line: int, cause: str) -> UserError:
    return UserError(f"{file}, line {line}: {cause}.")


def missing(what: Path, layout: str) -> UserError:
    return UserError(f"{what.absolute()} is missing.\n{layout}")


def numbered_lines(file: Path) -> Iterator[tuple[int, str]]:
    """The lines of a UTF-8 file that are not blank, stripped, each with its number."""
    with file.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise malformed(file, number, f"it is longer than {MAX_LINE_CHARACTERS:,} characters")
            try:
                line.encode()
            except UnicodeEncodeError:
                raise malformed(file, number, "this is not UTF-8 text; save the file as UTF-8") from None
            if stripped := line.strip():
                yield number, stripped
