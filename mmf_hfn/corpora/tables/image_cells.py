"""What a cell, or a caller's argument, means as a list of images."""

import ast
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmf_hfn.corpora.post import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, Embedded, Features, Link
from mmf_hfn.corpora.tables.cells import NOT_AVAILABLE, as_text, is_missing

_URL = re.compile(r"[a-z][a-z0-9+.-]+://|data:|www\.|//", re.IGNORECASE)
_NO_IMAGE = NOT_AVAILABLE | {"none", "-", "."}
_ENDS_A_NAME = "|".join(f"(?<={re.escape(suffix)})" for suffix in IMAGE_SUFFIXES)
_BETWEEN_NAMES = re.compile(rf"[;\n]|(?:{_ENDS_A_NAME}) *[,|]", re.IGNORECASE)


def as_images(cell: Any, folder: Path, place: str = "an image in memory") -> tuple[Any, ...]:
    """One image, a list, a list written out as text, or names between semicolons. Paths start from `folder`.

    `place` names an image that has no file, in messages.
    """
    if isinstance(cell, str):
        text = cell.strip()
        if text[:1] in ("[", "(") and text[-1] in "])":
            cell = _written_list(text)
        elif text[:5].lower() != "data:":
            cell = _BETWEEN_NAMES.split(text) if any(mark in text for mark in ";\n,|") else [text]
    elif hasattr(cell, "__array__") and not _is_pixels(array := np.asarray(cell)):
        if array.dtype.kind not in "OUS" and array.ndim != 4 and array.size:
            raise ValueError(f"an array of shape {array.shape} is not an image; expected (height, width, 3)")
        cell = list(np.atleast_1d(array))
    items = cell if isinstance(cell, list | tuple) else [cell]
    return tuple(image for item in items for image in _images(item, folder, place))


def _written_list(text: str) -> Any:
    # A Windows path is seldom escaped, and its `\\t` or `\\b` must not turn into a control character.
    with suppress(ValueError, RecursionError):
        names = json.loads(text)
        if all(not isinstance(name, str) or name.isprintable() for name in names):
            return names
    try:
        # NumPy prints a list with no commas, which Python would read as one long name.
        return ast.literal_eval(re.sub(r"'\s+'", "', '", text).replace("\\/", "/").replace("\\", "/"))
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        raise ValueError('expected images as ["a.jpg", "b.jpg"] or as a.jpg;b.jpg') from None


def _images(item: Any, folder: Path, place: str) -> Iterator[Any]:
    if isinstance(item, str | os.PathLike):
        yield from _named(os.fspath(item).strip(), folder)
    elif isinstance(item, Image.Image | Embedded | Features | Link):
        yield item
    elif isinstance(item, bytes | bytearray | memoryview):
        yield from [Embedded(place, bytes(item))] if len(item) else []
    elif isinstance(item, io.BytesIO):
        yield Embedded(place, item.getvalue())
    elif isinstance(item, io.BufferedIOBase | io.RawIOBase):
        if item.seekable():
            item.seek(0)  # a table is read more than once
        yield Embedded(place, item.read(MAX_IMAGE_BYTES + 1) or b"")
    elif isinstance(item, Mapping):
        if not item.keys() <= {"bytes", "path"}:  # as Hugging Face writes a photo
            keys = ", ".join(map(repr, list(item)[:4]))
            raise ValueError(f"each image is an object with the keys {keys}; export a list of their paths instead")
        yield from _images(item.get("bytes") or item.get("path"), folder, place)
    elif isinstance(item, int | float | np.number) or is_missing(item):
        yield from _named(as_text(item), folder)  # a folder may be named by a number
    elif hasattr(item, "__array__") and _is_pixels(array := np.asarray(item)):
        yield _from_pixels(array)
    else:
        raise ValueError(getattr(item, "cause", f"a {type(item).__name__} is not an image, or an image's path"))


def _named(name: str, folder: Path) -> list[Any]:
    """A folder stands for the images in it, in the order of their names."""
    if name.casefold() in _NO_IMAGE:
        return []
    if _URL.match(name):
        return [Link(name)]
    path = folder / os.path.expanduser(name.replace("\\", "/"))
    if name.lower().endswith(IMAGE_SUFFIXES) or not os.path.isdir(path):
        return [path]
    files = (file for file in path.glob("[!.]*") if file.suffix.lower() in IMAGE_SUFFIXES)
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name)) or [path]


def _is_pixels(array: Any) -> bool:
    return array.dtype.kind in "buif" and array.ndim in (2, 3) and array.size > 0


def _from_pixels(array: Any) -> Image.Image:
    """Channels last or first, with levels from 0 to 255, or as floats from 0 to 1."""
    if array.ndim == 3 and array.shape[2] not in (1, 3, 4):
        if array.shape[0] not in (1, 3, 4):
            raise ValueError(f"an array of shape {array.shape} is not an image; expected (height, width, 3)")
        array = array.transpose(1, 2, 0)
    if not 0 <= array.min() <= array.max() <= 255:
        raise ValueError("an image's array must hold levels from 0 to 255, or from 0.0 to 1.0, and not be normalized")
    levels = array * 255.0 if array.dtype.kind in "bf" and array.max() <= 1 else array
    return Image.fromarray((levels[..., 0] if levels.shape[2:] == (1,) else levels).round().astype(np.uint8))
