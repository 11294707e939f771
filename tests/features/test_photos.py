import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from mmf_hfn.features.photos import UnusableImage, open_photo


def colour_of(file):
    return np.array(open_photo(file, 8)).mean(axis=(0, 1))


@pytest.mark.parametrize(
    ("mode", "stored", "form", "seen"),
    [
        ("L", 100, "JPEG", (100, 100, 100)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("I;16", 25700, "PNG", (100, 100, 100)),
        ("I;16B", 25700, "TIFF", (100, 100, 100)),
        ("I", 25700, "TIFF", (100, 100, 100)),
        ("F", 0.4, "TIFF", (102, 102, 102)),
        ("F", 100.0, "TIFF", (100, 100, 100)),
        ("RGB", (200, 40, 40), "AVIF", (200, 40, 40)),
        ("RGB", (200, 40, 40), "HEIF", (200, 40, 40)),
        ("RGB", (0, 0, 255), "WEBP", (0, 0, 255)),
        ("RGB", (0, 255, 0), "GIF", (0, 255, 0)),
    ],
)
def test_every_kind_of_photo_keeps_its_colour_whatever_the_suffix(tmp_path, mode, stored, form, seen):
    Image.new(mode, (16, 16), stored).save(tmp_path / "photo.jpg", form)
    assert colour_of(tmp_path / "photo.jpg") == pytest.approx(seen, abs=3)


def test_a_rotated_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "photo.jpg", exif=exif)
    assert open_photo(tmp_path / "photo.jpg", 20).size == (20, 40)


def test_decoding_in_threads_leaves_the_warning_filters_alone(tmp_path):
    Image.new("RGB", (500, 500)).save(tmp_path / "photo.png")
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as decoders:
        list(decoders.map(colour_of, [tmp_path / "photo.png"] * 40))
    assert warnings.filters == before


def test_an_absurdly_large_photo_is_refused_from_its_header(tmp_path):
    Image.new("1", (20000, 20000)).save(tmp_path / "huge.png")
    (tmp_path / "huge.png").write_bytes((tmp_path / "huge.png").read_bytes()[:200])
    with pytest.raises(UnusableImage, match="178 million pixels"):
        open_photo(tmp_path / "huge.png", 224)
