from typing import Any, NamedTuple


class Segment(NamedTuple):
    """A stretch of speech: its words, the face features of its first frames, and its score from -3 to 3."""

    id: str
    text: str
    frames: Any
    intensity: float
