"""The page that says why: one file, with no script and nothing to fetch."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mmf_hfn.corpora.post import Features
from mmf_hfn.features.photos import Photo, UnusableImage, open_photo
from mmf_hfn.files import atomic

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
        return environment.get_template("page.html").render(vars(self), thumbnail=_thumbnail, shaded=_shaded)

    def save(self, file: str | Path) -> None:
        with atomic(Path(file)) as draft:
            draft.write_text(self.html(), "utf-8", errors="replace")

    def _repr_html_(self) -> str:
        from html import escape

        return f'<iframe sandbox srcdoc="{escape(self.html())}" style="width:100%;height:32em;border:0"></iframe>'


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
