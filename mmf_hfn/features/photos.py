"""Decoding the photos that people really have."""

import io
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from mmf_hfn.corpora.post import MAX_IMAGE_BYTES, Embedded, Features, Link, Post

register_heif_opener(thumbnails=False)
MASKED = "photos masked"
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
Photo = Path | Embedded | Link | Image.Image


class UnusableImage(Exception):
    """Says why an image is masked."""


def photos_left_out(posts: Sequence[Post], most: int, masked: int) -> dict[str, int]:
    return {
        MASKED: masked,
        f"photos past a row's first {most}, not read": sum(len(post.images[most:]) for post in posts),
    }


def open_photo(file: Photo, short_side: int) -> Image.Image:
    """An upright RGB image. A large JPEG is decoded small, but no smaller than `short_side`."""
    if isinstance(file, Link):
        raise UnusableImage("it is a URL, and nothing is fetched; download the photo and give its path")
    try:
        if isinstance(file, Image.Image):
            return _as_rgb(ImageOps.exif_transpose(file))
        with Image.open(io.BytesIO(file.content) if isinstance(file, Embedded) else file, formats=FORMATS) as stored:
            stored.draft(None, (short_side, short_side))
            return _as_rgb(ImageOps.exif_transpose(stored))
    except FileNotFoundError:
        raise UnusableImage("the file is missing") from None
    except IsADirectoryError:
        raise UnusableImage("it is a folder with no photo in it") from None
    except UnidentifiedImageError:
        if isinstance(file, Path) and file.suffix == ".npy":
            raise UnusableImage("it holds ready-made features, which are read with image_encoder=null") from None
        raise UnusableImage("it is not a JPEG, PNG, WebP, GIF, BMP, TIFF, AVIF or HEIC image") from None
    except Image.DecompressionBombError:
        raise UnusableImage("it has more than 178 million pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UnusableImage(str(error)) from None


def read_ready_made(image: Any, width: int | None = None) -> NDArray[np.float32]:
    """The features (G,) of a `.npy` file or of `Features`, as they are."""
    try:
        stored = image.values if isinstance(image, Features) else np.load(image, mmap_mode="r", allow_pickle=False)
        if stored.nbytes > MAX_IMAGE_BYTES:
            raise UnusableImage(f"it is larger than {MAX_IMAGE_BYTES // 2**20} MiB")
        features = stored.astype(np.float32).ravel()
    except FileNotFoundError:
        raise UnusableImage("the file is missing") from None
    except (OSError, ValueError, EOFError, AttributeError, TypeError):
        raise UnusableImage("it is not a .npy file of numbers; photos need an image_encoder") from None
    if not len(features) or width not in (None, len(features)):
        raise UnusableImage(f"it holds {len(features)} features, not {width or 'one or more'}")
    if not np.isfinite(features).all():
        raise UnusableImage("its features hold NaN or infinity")
    return np.asarray(features)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # convert() would clip these to black or white
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        whites = {"F": (1, 255, 65535), "I": (255, 65535)}.get(image.mode, (65535,))
        white = next((white for white in whites if levels.max() <= 1.01 * white), levels.max())
        image = Image.fromarray((levels * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


@dataclass(frozen=True)
class Crop:
    """How an encoder was trained to see a photo: the middle share `kept`, in a square of `side` pixels.

    `mode` is timm's. With center, the share is of the short side; with squash, of each side; and with border,
    of the long side, with the colour `mean` around the photo.
    """

    side: int
    kept: float
    interpolation: str
    mode: str = "center"
    mean: Sequence[float] = (0.5, 0.5, 0.5)
    decoded_side: int = 0
    """The least that a large JPEG is decoded at, if that is more than the crop needs."""


def whole_square(image: Image.Image, crop: Crop) -> Image.Image:
    """All of the photo, squeezed into a square."""
    return image.resize((crop.side, crop.side), Image.Resampling[crop.interpolation.upper()])


def centre_square(image: Image.Image, crop: Crop) -> Image.Image:
    resampling = Image.Resampling[crop.interpolation.upper()]
    if crop.mode == "border":
        scale = crop.side / crop.kept / max(image.size)
        image = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))), resampling)
        square = Image.new("RGB", (crop.side, crop.side), tuple(round(255 * level) for level in crop.mean))
        square.paste(image, ((crop.side - image.width) // 2, (crop.side - image.height) // 2))
        return square
    width, height = (crop.kept * (length if crop.mode == "squash" else min(image.size)) for length in image.size)
    left, top = (image.width - width) / 2, (image.height - height) / 2
    return image.resize((crop.side, crop.side), resampling, (left, top, left + width, top + height))


VIEWS = {"centre": centre_square, "whole": whole_square}
CENTRE = ("centre",)


def read_views(file: Photo, views: Sequence[str], crop: Crop) -> NDArray[np.uint8]:
    """(views, side, side, 3)."""
    if isinstance(file, Path) and os.path.isfile(file) and file.stat().st_size > MAX_IMAGE_BYTES:
        raise UnusableImage(f"it is larger than {MAX_IMAGE_BYTES // 2**20} MiB")
    image = open_photo(file, crop.decoded_side or math.ceil(crop.side / crop.kept))
    return np.stack([np.array(VIEWS[view](image, crop)) for view in views])
