"""What the readers share: lines of text, and errors that say where the fault is."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from mmf_hfn.errors import UserError

MAX_LINE_CHARACTERS = 10_000_000


def malformed(file: Path | str, line: int, cause: str, unit: str = "line") -> UserError:
    return UserError(f"{file}, {unit} {line}: {cause}.")


def missing(what: Path, layout: str) -> UserError:
    return UserError(f"{what.absolute()} is missing.\n{layout}")


def lines(file: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Every line, with its ending as it is."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with file.open(encoding=codec, errors="surrogateescape", newline="") as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise malformed(file, number, f"it is longer than {MAX_LINE_CHARACTERS:,} characters")
                if not line.isascii():
                    line.encode()  # fails on the bytes that did not decode
                yield line
    except UnicodeEncodeError:
        cause = f"this is not {encoding.upper()} text; save the file as UTF-8, or name its encoding"
        raise malformed(file, number, cause) from None
    except (OSError, LookupError, UnicodeError) as error:
        raise UserError(f"Could not read {file}: {getattr(error, 'strerror', None) or error}.") from None


def numbered_lines(file: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    return ((number, line) for number, line in enumerate(map(str.strip, lines(file, encoding)), 1) if line)
