"""Decoding the photos that people really have."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps, UnidentifiedImageError
from torch import Tensor

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
Photo = Path | Image.Image


class UnusableImage(Exception):
    """Says why an image is masked."""


def open_photo(file: Photo, short_side: int) -> Image.Image:
    """An upright RGB image. A large JPEG is decoded small, but no smaller than `short_side`."""
    try:
        if isinstance(file, Image.Image):
            return _as_rgb(ImageOps.exif_transpose(file))
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as stored:
            stored.draft(None, (short_side, short_side))
            return _as_rgb(ImageOps.exif_transpose(stored))
    except FileNotFoundError:
        raise UnusableImage("the file is missing") from None
    except UnidentifiedImageError:
        raise UnusableImage("it is not a JPEG, PNG, WebP, GIF, BMP or TIFF image") from None
    except Image.DecompressionBombError:
        raise UnusableImage("it has more than 178 million pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UnusableImage(str(error)) from None


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = image.point(lambda level: level / 257)  # convert() would clip it to white
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def whole_square(image: Image.Image, side: int, kept: float, interpolation: str) -> Image.Image:
    """All of the photo, squeezed into a square of `side` pixels."""
    return image.resize((side, side), Image.Resampling[interpolation.upper()])


def centre_square(image: Image.Image, side: int, kept: float, interpolation: str) -> Image.Image:
    """The centre square that spans the share `kept` of the short side, scaled to `side` pixels."""
    span = min(image.size) * kept
    left, top = (image.width - span) / 2, (image.height - span) / 2
    return image.resize((side, side), Image.Resampling[interpolation.upper()], (left, top, left + span, top + span))


VIEWS = {"centre": centre_square, "whole": whole_square}
CENTRE = ("centre",)


def view_pixels(image: Image.Image, views: Sequence[str], side: int, kept: float, interpolation: str) -> Tensor:
    """(views, side, side, 3), as bytes."""
    return torch.from_numpy(np.stack([np.array(VIEWS[view](image, side, kept, interpolation)) for view in views]))
