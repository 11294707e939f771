"""Small made-up corpora in the layouts that users bring."""

import json
import random
from dataclasses import dataclass

import h5py
import numpy as np
from PIL import Image

WORDS = ["soup", "was", "cold", "great", "service", "slow", "lovely", "noodles", "never", "again"]


@dataclass
class Listed:
    """A corpus whose every split is `items`."""

    items: list

    def posts(self, split):
        return iter(self.items)


def sentence(generator):
    return " ".join(generator.choices(WORDS, k=generator.randint(2, 12)))


def write_photo(file, seed, size=(48, 32)):
    pixels = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize(size).save(file)
    return file


def write_features(root, photo_id, seed, width):
    file = root / "photo_features" / photo_id[:2] / f"{photo_id}.npy"
    file.parent.mkdir(parents=True, exist_ok=True)
    np.save(file, np.random.default_rng(seed).normal(size=width).astype(np.float32))


def write_yelp(root, sizes=None, width=16):
    sizes = sizes or {"train": 20, "valid": 6, "test/Boston_test": 4, "test/New York_test": 9}
    generator = random.Random(0)
    (root / "test").mkdir(parents=True)
    serial = 0
    for name, size in sizes.items():
        lines = []
        for _ in range(size):
            serial += 1
            photos = [f"-p{serial}x{slot}" for slot in range(serial % 5)]
            for slot, photo in enumerate(photos):
                write_features(root, photo, [serial, slot], width)
            review = {
                "_id": f"r{serial}",
                "Rating": generator.randint(1, 5),
                "Text": f"{sentence(generator)} .|||{sentence(generator)} .",
                "Photos": [{"_id": photo, "Caption": ""} for photo in photos],
            }
            lines.append(json.dumps(review) + "\n")
        (root / f"{name}.json").write_text("".join(lines))
    np.save(root / "photo_features" / "mean.npy", np.linspace(-1, 1, width, dtype=np.float32))
    return root


def write_mvsa(root, votes):
    """`votes` holds each post's label cells, such as "neutral,positive"."""
    generator = random.Random(0)
    (root / "data").mkdir(parents=True)
    rows = ["ID\ttext,image"]
    for id_, cells in enumerate(votes, 1):
        rows.append(f"{id_}\t{cells}")
        (root / "data" / f"{id_}.txt").write_text(f"{sentence(generator)} 笑\r\n", "gb18030")
        write_photo(root / "data" / f"{id_}.jpg", id_)
    (root / "labelResultAll.txt").write_bytes(("\r\n".join(rows) + "\r\n").encode())
    return root


def agreeing(posts):
    return [f"{label},{label}" for label in ["positive", "positive", "negative", "neutral"] * posts][:posts]


def write_twitter(root, folder="twitter2015", suffix="tsv", posts=9):
    generator = random.Random(0)
    (root / folder).mkdir(parents=True)
    photos = root / ("twitter2015_images" if folder == "twitter2015" else "twitter2017_images")
    photos.mkdir()
    for n in range(10):
        write_photo(photos / f"{n}.jpg", n)
    for split in ("train", "dev", "test"):
        rows = ["index\t#1 ImageID\t#2 String\t#2 String"] if suffix == "tsv" else []
        for n in range(posts):
            text, target, photo = f'" $T$ {sentence(generator)}', WORDS[n % 10], f"{n % 10}.jpg"
            rows += (
                [f"{n + 1}\t{n % 3}\t{photo}\t{text}\t{target}"]
                if suffix == "tsv"
                else [text, target, n % 3 - 1, photo]
            )
        (root / folder / f"{split}.{suffix}").write_text("".join(f"{row}\n" for row in rows))
    return root


INTENSITIES = [-3.0, -0.5, 0.0, 0.2, 1.5, 2.5]


def write_csd(file, videos):
    """`videos` maps an id to its features and intervals."""
    with h5py.File(file, "w") as stored:
        for video, (features, intervals) in videos.items():
            stored[f"any name/data/{video}/features"] = features
            stored[f"any name/data/{video}/intervals"] = intervals


def write_sdk(root, name="mosi", more_videos=0):
    """Each video has a segment for each of `INTENSITIES`, a second long, with two words and five frames."""
    root.mkdir(parents=True, exist_ok=True)
    folds = {"train": ["007", "-b", *(f"v{n}" for n in range(more_videos))], "valid": ["c"], "test": ["d"]}
    videos = [video for fold in folds.values() for video in fold]

    def every(features):
        edges = np.linspace(0, len(INTENSITIES), len(features) + 1)
        return dict.fromkeys(videos, (features[::-1], np.stack([edges[:-1], edges[1:]], axis=1)[::-1]))  # not sorted

    words = np.array([[word] for n in range(6) for word in (WORDS[n], "sp", WORDS[n + 1])], "S32")
    faces = np.arange(30.0)[:, None] + np.array([0, 0.5, np.nan, -np.inf])
    write_csd(root / f"CMU_{name.upper()}_TimestampedWords.csd", every(words))
    write_csd(root / f"CMU_{name.upper()}_Visual_Facet_41.csd", every(faces))
    write_csd(root / f"CMU_{name.upper()}_Labels.csd", every(np.array([[score, 9] for score in INTENSITIES[::-1]])))
    (root / f"cmu_{name}_std_folds.py").write_text("".join(f"standard_{k}_fold = {v}\n" for k, v in folds.items()))
    return root


def write_vectors(file, width=12, header=False):
    words = [*WORDS, ".", "the"]
    vectors = np.random.default_rng(0).normal(size=(len(words), width)).round(3)
    lines = [" ".join(map(str, [word, *vector])) + "\n" for word, vector in zip(words, vectors, strict=True)]
    file.write_text("".join([f"{len(words)} {width}\n"] * header + lines))
    return dict(zip(words, vectors, strict=True))


def write_hateful_memes(data_dir):
    root = data_dir / "datasets/hateful_memes/defaults"
    (root / "images/img").mkdir(parents=True)
    (root / "annotations").mkdir()
    memes = [{"id": n, "img": f"img/{n}.png", "label": n % 2, "text": WORDS[n % 2]} for n in range(10)]
    for meme in memes:
        write_photo(root / "images" / meme["img"], meme["id"])
    for name in ("train", "dev", "test", "dev_unseen", "test_unseen"):
        (root / f"annotations/{name}.jsonl").write_text("".join(json.dumps(meme) + "\n" for meme in memes))
    return data_dir
