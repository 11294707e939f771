import json
import re

import pytest

from mmf_hfn.corpora.yelp import Yelp
from mmf_hfn.errors import UserError
from tests.support.corpora import write_yelp

REVIEW = {"_id": "a", "Rating": 4, "Text": "good .|||really .", "Photos": [{"_id": "-Xy"}]}


@pytest.fixture
def root(tmp_path):
    return write_yelp(tmp_path)


def read(root, content):
    (root / "train.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(Yelp(root).posts("train"))


def test_a_review_has_its_sentences_apart_and_mean_in_the_empty_slots(root):
    [post] = read(root, json.dumps(REVIEW))
    assert (post.id, post.text, Yelp.classes[post.label]) == ("a", "good . really .", "4")
    assert [file.relative_to(root / "photo_features").as_posix() for file in post.images] == ["-X/-Xy.npy"] + [
        "mean.npy"
    ] * 3


def test_only_the_first_three_photos_are_used(root):
    [post] = read(root, json.dumps(REVIEW | {"Photos": [{"_id": f"p{n}"} for n in range(6)]}))
    assert [file.stem for file in post.images] == ["p0", "p1", "p2", "mean"]


def test_test_posts_are_grouped_by_city(root):
    assert [post.group for post in Yelp(root).posts("test")] == ["Boston"] * 4 + ["New York"] * 9


def test_a_file_saved_by_an_editor_reads_the_same(root):
    clean = read(root, json.dumps(REVIEW))
    assert read(root, "\ufeff\r\n" + json.dumps(REVIEW | {"Rating": 4.0}) + "\r\n\r\n") == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"_id": "b", ', "one JSON review a line"),
        (b"[1]", "as an object"),
        (json.dumps(REVIEW | {"Rating": 0}).encode(), "Rating must be 1 to 5, not 0"),
        (json.dumps(REVIEW | {"Text": None}).encode(), "Text must be a string"),
        (json.dumps(REVIEW | {"Photos": ["x"]}).encode(), "Photos must be a list"),
        (json.dumps(REVIEW | {"Photos": [{"_id": "../../x"}]}).encode(), "_id must be letters"),
        (b'{"_id": "b", "Text": "", "Photos": []}', "'Rating' is missing"),
        (b'{"Text": "caf\xe9"}', "not UTF-8"),
    ],
)
def test_a_malformed_record_names_its_file_and_line(root, line, cause):
    with pytest.raises(UserError, match=rf"train\.json, line 3: .*{re.escape(cause)}"):
        read(root, json.dumps(REVIEW).encode() + b"\n\n" + line)


def test_missing_data_says_what_is_expected_and_who_publishes_it(tmp_path):
    with pytest.raises(UserError, match=r"(?s)train\.json is missing.*photo_features/mean\.npy.*Truong and Lauw"):
        Yelp(tmp_path)
