"""A synthetic corpus in which neither the text nor the photo alone gives the label.

Each review judges two foods, and its photos show one of them. The label is the verdict on the
food in the photos. The two verdicts are independent, so the text alone can reach 2/3 accuracy
and the photos alone 1/3.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw

from mmf_hfn.corpora.post import Post
from mmf_hfn.utils.files import atomic, locked

VERDICTS = {
    "negative": ("awful", "terrible", "rotten", "disgusting"),
    "neutral": ("okay", "average", "ordinary", "acceptable"),
    "positive": ("delicious", "wonderful", "excellent", "perfect"),
}
_COLOURS = {"tomato": (214, 48, 38), "lemon": (244, 214, 48), "carrot": (238, 128, 28), "plum": (98, 48, 138)}
_OPENINGS = ("", "We came for lunch. ", "Second visit. ", "A quick stop at the market. ")
_CLAUSES = ("the {food} was {verdict}", "the {food} tasted {verdict}", "{verdict} {food}")
_JOINS = (", and ", ", while ", "; ")
_SIDE = 128


class Demo:
    classes = tuple(VERDICTS)

    def __init__(
        self, data_dir: str | Path, train_posts: int, val_posts: int, test_posts: int, photos_per_food: int
    ) -> None:
        self._sizes = {"train": train_posts, "val": val_posts, "test": test_posts}
        self._photos_per_food = photos_per_food
        self._folder = Path(data_dir).expanduser() / f"photos-v1-{photos_per_food}"
        with locked(self._folder):
            if not self._folder.exists():
                with atomic(self._folder) as draft:
                    self._draw_photos(draft)

    def posts(self, split: str) -> Iterator[Post]:
        generator = random.Random(split)
        pick = generator.choice
        for number in range(self._sizes[split]):
            labels = {food: pick(self.classes) for food in generator.sample(list(_COLOURS), 2)}
            clauses = [pick(_CLAUSES).format(food=f, verdict=pick(VERDICTS[label])) for f, label in labels.items()]
            text = f"{pick(_OPENINGS)}{pick(_JOINS).join(clauses).capitalize()}."
            shown = pick(list(labels))
            photos = generator.choices(self._photo_names(split, shown), k=pick((1, 2)))
            images = tuple(self._folder / name for name in photos)
            yield Post(f"{split}-{number}", text, images, self.classes.index(labels[shown]))

    def _photo_names(self, split: str, food: str) -> list[str]:
        return [f"{split}-{food}-{number}.png" for number in range(self._photos_per_food)]

    def _draw_photos(self, folder: Path) -> None:
        folder.mkdir()
        for split in self._sizes:
            for food in _COLOURS:
                for name in self._photo_names(split, food):
                    _photo(food, random.Random(name)).save(folder / name)


def _photo(food: str, generator: random.Random) -> Image.Image:
    """One food on a plate, with its place, size and shades drawn at random."""

    def shade(colour: tuple[int, int, int]) -> tuple[int, ...]:
        return tuple(min(255, max(0, channel + generator.randint(-14, 14))) for channel in colour)

    photo = Image.new("RGB", (_SIDE, _SIDE), shade((188, 168, 142)))
    draw = ImageDraw.Draw(photo)
    draw.ellipse((8, 8, _SIDE - 8, _SIDE - 8), shade((238, 238, 238)))
    x, y = (_SIDE // 2 + generator.randint(-10, 10) for _ in range(2))
    radius = generator.randint(22, 32)
    if food == "carrot":
        outline = [(x - radius / 2, y - radius), (x + radius / 2, y - radius), (x, y + 1.3 * radius)]
        draw.polygon(outline, shade(_COLOURS[food]))
    else:
        stretch = {"lemon": 1.3, "plum": 0.8}.get(food, 1.0)
        draw.ellipse((x - stretch * radius, y - radius, x + stretch * radius, y + radius), shade(_COLOURS[food]))
    draw.ellipse((x - 8, y - radius - 6, x + 8, y - radius + 3), shade((58, 138, 58)))
    return photo
