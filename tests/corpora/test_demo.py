from collections import Counter

import pytest

from mmf_hfn.corpora.demo import VERDICTS, Demo


def test_neither_text_nor_photo_alone_gives_the_label(tmp_path):
    corpus = Demo(tmp_path, train_posts=3000, val_posts=1, test_posts=50, photos_per_food=2)
    posts = list(corpus.posts("train"))

    def verdicts(post):
        return [label for label, words in enumerate(VERDICTS.values()) if any(w in post.text.lower() for w in words)]

    assert all(post.label in verdicts(post) for post in posts)
    assert sum(verdicts(post)[0] == post.label for post in posts) / 3000 == pytest.approx(2 / 3, abs=0.03)
    by_food = Counter((post.images[0].name.split("-")[1], post.label) for post in posts)
    assert max(by_food.values()) < 1.25 * min(by_food.values())
    assert posts == list(corpus.posts("train"))
    photos = [
        {file.read_bytes() for post in corpus.posts(split) for file in post.images} for split in ("train", "test")
    ]
    assert not photos[0] & photos[1]
