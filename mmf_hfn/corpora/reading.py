"""What the readers share: lines of text, and errors that say where the fault is."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mmf_hfn.errors import UserError

MAX_LINE_CHARACTERS = 10_000_000


def malformed(file: Path | str, line: int, cause: str, unit: str = "line") -> UserError:
    return UserError(f"{file}, {unit} {line}: {cause}.")


def missing(what: Path, layout: str) -> UserError:
    return UserError(f"{what.absolute()} is missing.\n{layout}")


def undecodable(file: Path, line: int, encoding: str) -> UserError:
    advice = "--encoding cp1252 for Excel's CSV, or --encoding utf-16 for its Unicode text"
    return malformed(
        file, line, f"this is not {encoding.upper()} text; save it as UTF-8, or name its encoding: {advice}"
    )


def lines(file: Path, encoding: str = "utf-8", longest: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
    """Every line, with its ending as it is."""
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with opener(file, "rt", encoding=codec, errors="surrogateescape", newline="") as stream:
            for number, line in enumerate(iter(partial(stream.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise malformed(file, number, f"it is longer than {longest:,} characters")
                if not line.isascii():
                    line.encode()  # fails on the bytes that did not decode
                yield line
    except UnicodeEncodeError:
        raise undecodable(file, number, encoding) from None
    except (OSError, LookupError, UnicodeError, EOFError, zlib.error) as error:
        raise UserError(f"Could not read {file}: {getattr(error, 'strerror', None) or error}.") from None


def numbered_lines(file: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    return ((number, line) for number, line in enumerate(map(str.strip, lines(file, encoding)), 1) if line)
