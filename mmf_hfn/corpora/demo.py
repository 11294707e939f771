"""Synthetic reviews of foods, in four tasks. Each food's verdict is drawn independently of the others'.

photo: the text judges two foods, and the label is the verdict on the one in the photos. So the text alone can
    reach 2/3 accuracy, and the photos alone 1/3.
album: the text judges four foods, and each of three photos shows one. The label is the sign of the sum of
    the verdicts on the photos' foods.
target: the text judges two foods, and the label is the verdict on the post's target.
region: the text only names the target. A quarter of the photo shows each food, and the label is the colour of
    the target's plate: black, white or blue.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw

from mmf_hfn.corpora.post import Post
from mmf_hfn.errors import one_of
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
_PLATES = ((40, 40, 40), (238, 238, 238), (120, 200, 240))
_SIDE = 128


class Demo:
    classes = tuple(VERDICTS)

    def __init__(
        self,
        data_dir: str | Path,
        train_posts: int,
        val_posts: int,
        test_posts: int,
        photos_per_food: int,
        task: str = "photo",
    ) -> None:
        tasks = {"photo": self._by_photo, "album": self._by_album, "target": self._by_target, "region": self._by_region}
        self._post = tasks[one_of("task", task, tasks)]
        self._sizes = {"train": train_posts, "val": val_posts, "test": test_posts}
        self._photos_per_food = photos_per_food
        kind, draw = ("tables", self._draw_tables) if task == "region" else ("photos", self._draw_photos)
        self._folder = Path(data_dir).expanduser() / f"{kind}-v1-{photos_per_food}"
        with locked(self._folder):
            if not self._folder.exists():
                with atomic(self._folder) as draft:
                    draft.mkdir()
                    draw(draft)

    def posts(self, split: str) -> Iterator[Post]:
        generator = random.Random(split)
        for number in range(self._sizes[split]):
            yield self._post(f"{split}-{number}", split, generator)

    def _review(self, foods: int, generator: random.Random) -> tuple[str, dict[str, int]]:
        """A text, and the label of each food that it judges."""
        pick = generator.choice
        labels = {food: pick(self.classes) for food in generator.sample(list(_COLOURS), foods)}
        clauses = [pick(_CLAUSES).format(food=f, verdict=pick(VERDICTS[label])) for f, label in labels.items()]
        text = f"{pick(_OPENINGS)}{pick(_JOINS).join(clauses).capitalize()}."
        return text, {food: self.classes.index(label) for food, label in labels.items()}

    def _by_photo(self, id: str, split: str, generator: random.Random) -> Post:
        text, labels = self._review(2, generator)
        shown = generator.choice(list(labels))
        photos = generator.choices(self._photo_names(split, shown), k=generator.choice((1, 2)))
        return Post(id, text, tuple(self._folder / name for name in photos), labels[shown])

    def _by_album(self, id: str, split: str, generator: random.Random) -> Post:
        text, labels = self._review(4, generator)
        shown = generator.choices(list(labels), k=3)
        photos = tuple(self._folder / generator.choice(self._photo_names(split, food)) for food in shown)
        return Post(id, text, photos, 1 + max(-1, min(1, sum(labels[food] - 1 for food in shown))))

    def _by_target(self, id: str, split: str, generator: random.Random) -> Post:
        text, labels = self._review(2, generator)
        food = generator.choice(list(labels))
        return Post(id, text, (), labels[food], target=food)

    def _by_region(self, id: str, split: str, generator: random.Random) -> Post:
        name, food = generator.choice(self._table_names(split)), generator.choice(list(_COLOURS))
        text = f"{generator.choice(_OPENINGS)}Look at the {food}."
        return Post(id, text, (self._folder / name,), _table(name)[food], target=food)

    def _table_names(self, split: str) -> list[str]:
        return [f"{split}-{number}.png" for number in range(len(_COLOURS) * self._photos_per_food)]

    def _draw_tables(self, folder: Path) -> None:
        for name in (name for split in self._sizes for name in self._table_names(split)):
            table, generator = Image.new("RGB", (2 * _SIDE, 2 * _SIDE)), random.Random(name)
            for place, (food, label) in enumerate(_table(name).items()):
                table.paste(_photo(food, generator, label), (place % 2 * _SIDE, place // 2 * _SIDE))
            table.save(folder / name)

    def _photo_names(self, split: str, food: str) -> list[str]:
        return [f"{split}-{food}-{number}.png" for number in range(self._photos_per_food)]

    def _draw_photos(self, folder: Path) -> None:
        for split in self._sizes:
            for food in _COLOURS:
                for name in self._photo_names(split, food):
                    _photo(food, random.Random(name)).save(folder / name)


def _table(name: str) -> dict[str, int]:
    """The foods of a photo's four quarters, in order, each with its label."""
    generator = random.Random(name)
    return {food: generator.randrange(len(VERDICTS)) for food in generator.sample(list(_COLOURS), len(_COLOURS))}


def _photo(food: str, generator: random.Random, label: int = 1) -> Image.Image:
    """One food on a plate, with its place, size and shades drawn at random."""

    def shade(colour: tuple[int, int, int]) -> tuple[int, ...]:
        return tuple(min(255, max(0, channel + generator.randint(-14, 14))) for channel in colour)

    photo = Image.new("RGB", (_SIDE, _SIDE), shade((188, 168, 142)))
    draw = ImageDraw.Draw(photo)
    draw.ellipse((8, 8, _SIDE - 8, _SIDE - 8), shade(_PLATES[label]))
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
