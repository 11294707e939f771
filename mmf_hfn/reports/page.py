"""The page to hand to a colleague: one file, with no script and nothing to fetch."""

import base64
import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from mmf_hfn.corpora.post import Features
from mmf_hfn.features.photos import Photo, UnusableImage, open_photo
from mmf_hfn.utils.files import atomic
from mmf_hfn.utils.scores import wilson_interval

MAX_BYTES = 9_500_000
_THUMBNAIL, _PHOTOS_SHOWN, _WORDS_SHOWN, _POSTS_PER_ROUND = 200, 4, 600, 32
_FAINTEST = 0.08
Words = Sequence[tuple[str, float | None]]


@dataclass(frozen=True)
class Explanation:
    """`summary` is of the whole table, `posts` are its first rows, and `mistakes` the most confident ones.

    A post has `id`, `text`, `images`, `label`, `given_label` and `probabilities`. `words` pairs each word with its
    effect for the label, or None if it was not read, and `photos` each photo with the probability that it adds.
    """

    model: str
    posts: list[dict[str, Any]]
    mistakes: list[dict[str, Any]]
    summary: dict[str, Any]

    @property
    def total(self) -> int:
        return self.summary["rows"]

    def html(self) -> str:
        """Rows are left off the end, if need be, to keep it under `MAX_BYTES`."""
        loader = PackageLoader("mmf_hfn.reports", "templates")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.globals.update(shaded=_shaded, interval=wilson_interval)
        environment.filters.update(percent="{:.0%}".format, thousands="{:,}".format)
        page = partial(environment.get_template("page.html").render, self.summary)
        room, articles = MAX_BYTES - len(page(mistakes=[], posts=[]).encode(errors="replace")), []
        for article in _articles(environment.get_template("post.html"), [*self.mistakes, *self.posts]):
            if (room := room - len(article.encode(errors="replace"))) < 0:
                break
            articles.append(article)
        return page(mistakes=articles[: len(self.mistakes)], posts=articles[len(self.mistakes) :])

    def save(self, file: str | Path) -> None:
        with atomic(Path(file)) as draft:
            draft.write_text(self.html(), "utf-8", errors="replace")

    def _repr_html_(self) -> str:
        from html import escape

        return f'<iframe sandbox srcdoc="{escape(self.html())}" style="width:100%;height:32em;border:0"></iframe>'


def _articles(template: Template, posts: list[dict[str, Any]]) -> Iterator[Markup]:
    def article(post: dict[str, Any]) -> Markup:
        effects = {id(image): effect for image, effect in post.get("photos", ())}
        photos = [(image, _thumbnail(image), effects.get(id(image))) for image in post["images"][:_PHOTOS_SHOWN]]
        return Markup(template.render(post=post, photos=photos))

    with ThreadPoolExecutor(4) as decoders:
        for start in range(0, len(posts), _POSTS_PER_ROUND):
            yield from decoders.map(article, posts[start : start + _POSTS_PER_ROUND])


def _thumbnail(image: Photo | Features) -> str | None:
    """A small JPEG, with none of the original's metadata; None for what is not a photo."""
    if isinstance(image, Features):
        return None
    try:
        photo = open_photo(image, _THUMBNAIL)
    except UnusableImage:
        return None
    photo.thumbnail((_THUMBNAIL, _THUMBNAIL))
    photo.save(content := io.BytesIO(), "JPEG", quality=75, comment=b"")
    return "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode()


def _shaded(text: str, words: Words) -> list[tuple[str, float]]:
    """`text` in pieces, each with its effect as a share of the largest. A long text keeps its two ends."""
    top = max((abs(value) for _, value in words if value), default=1.0)
    pieces, done = [], 0
    for word, value in words:
        start, share = text.index(word, done), (value or 0) / top
        pieces += [(text[done:start][:20], 0.0), (word[:1000], share * (abs(share) > _FAINTEST))]
        done = start + len(word)
    pieces.append((text[done:][: 10 * _WORDS_SHOWN], 0.0))
    return pieces if len(words) <= _WORDS_SHOWN else [*pieces[:_WORDS_SHOWN], (" […] ", 0.0), *pieces[-_WORDS_SHOWN:]]
