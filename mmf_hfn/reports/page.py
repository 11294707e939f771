"""The page that says why: one file, with no script and nothing to fetch."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from jinja2 import Environment, PackageLoader, StrictUndefined

from mmf_hfn.corpora.post import Features
from mmf_hfn.features.photos import Photo, UnusableImage, open_photo
from mmf_hfn.utils.files import atomic

_THUMBNAIL = 240


@dataclass(frozen=True)
class Explanation:
    """Each of `posts` has `id`, `text`, `images`, `label`, `probabilities`, and its model's evidence."""

    model: str
    posts: list[dict[str, Any]]
    total: int | None

    def html(self) -> str:
        environment = Environment(
            loader=PackageLoader("mmf_hfn.reports", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        shown = [image for post in self.posts for image in _photos_shown(post)]
        with ThreadPoolExecutor(torch.get_num_threads()) as decoders:
            thumbnails = dict(zip(map(id, shown), decoders.map(_thumbnail, shown), strict=True))
        template = environment.get_template("page.html")
        return template.render(vars(self), thumbnail=lambda image: thumbnails[id(image)], shaded=_shaded)

    def save(self, file: str | Path) -> None:
        with atomic(Path(file)) as draft:
            draft.write_text(self.html(), "utf-8", errors="replace")

    def _repr_html_(self) -> str:
        from html import escape

        return f'<iframe sandbox srcdoc="{escape(self.html())}" style="width:100%;height:32em;border:0"></iframe>'


def _photos_shown(post: dict[str, Any]) -> list[Any]:
    if "attention" in post:
        return [image for image, _ in post["attention"] if image is not None]
    return list(post["images"][:4])


def _thumbnail(image: Photo | Features) -> str | None:
    """A small JPEG, with none of the original's metadata; None for what is not a photo."""
    if isinstance(image, Features):
        return None
    try:
        photo = open_photo(image, _THUMBNAIL)
    except UnusableImage:
        return None
    photo.thumbnail((_THUMBNAIL, _THUMBNAIL))
    photo.save(content := io.BytesIO(), "JPEG", quality=80, comment=b"")
    return "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode()


def _shaded(words: list[tuple[str, float | None]]) -> list[tuple[str, float | None, float]]:
    """Each word with its value, and that as a share of the largest."""
    top = max((abs(value) for _, value in words if value), default=1.0)
    return [(word, value, abs(value or 0) / top) for word, value in words]
