"""What a request and its answer hold."""

import base64
import io
from contextlib import suppress

from fastapi import HTTPException
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.post import Embedded
from mmf_hfn.features.photos import FORMATS
from mmf_hfn.inference.runtime import Runtime

MAX_POSTS, MAX_CHARACTERS, MAX_PHOTOS, MAX_PIXELS = 256, 100_000, 16, 64_000_000


class GivenPost(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str | None = None
    images: list[str] | None = Field(None, description="Each photo's file, in base64. Never a path or a URL.")
    target: str | None = Field(None, description="What the sentiment is about, for a model that was trained with it.")


class Question(BaseModel):
    posts: list[GivenPost] = Field(fail_fast=True)


class Prediction(BaseModel):
    """All three are null for a post with no text and no photo."""

    label: str | bool | int | float | None
    confidence: float | None
    probabilities: dict[str, float] | None


class Answer(BaseModel):
    predictions: list[Prediction]


def posts_of(question: Question, runtime: Runtime, name: str) -> list[Post]:
    """`name` sets this request's photos apart from others'."""
    if len(question.posts) > MAX_POSTS:
        raise HTTPException(413, f"A request may have {MAX_POSTS} posts.")
    posts = []
    for number, given in enumerate(question.posts):
        text, images, target = (given.text or "").strip(), given.images or [], (given.target or "").strip()
        if len(text) + len(target) > MAX_CHARACTERS or len(images) > MAX_PHOTOS:
            raise HTTPException(
                413, f"posts[{number}]: a post may have {MAX_CHARACTERS:,} characters and {MAX_PHOTOS} photos."
            )
        if images and not runtime.reads_images:
            raise HTTPException(422, f"posts[{number}]: this model was trained without images.")
        if runtime.data.reads_target not in (None, bool(target)):
            raise HTTPException(422, f"posts[{number}]: this model {'takes no' if target else 'needs a'} target.")
        places = (f"posts[{number}].images[{place}]" for place in range(len(images)))
        photos = (
            Embedded(f"{name} {place}", _decoded(image, place)) for place, image in zip(places, images, strict=True)
        )
        posts.append(Post(f"{number}", text, tuple(photos), target=target))
    return posts


def _decoded(image: str, place: str) -> bytes:
    encoded = image.partition(",")[2] if image.startswith("data:") else image
    try:
        content = base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise HTTPException(422, f"{place} is not base64. Send the photo itself: no path or URL is opened.") from None
    pixels = 0
    with suppress(OSError, ValueError, SyntaxError, EOFError, RuntimeError):  # decoding it will give the cause
        try:
            pixels = int.__mul__(*Image.open(io.BytesIO(content), formats=FORMATS).size)
        except Image.DecompressionBombError:
            pixels = MAX_PIXELS + 1
    if pixels > MAX_PIXELS:
        raise HTTPException(413, f"{place} has more than {MAX_PIXELS // 10**6} million pixels.")
    return content
