import pytest

from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.tables.corpus import TableCorpus
from mmf_hfn.errors import UserError
from tests.support.tables import delimited, written


def corpus_of(folder, rows, **settings):
    file = written(folder, "t.csv", delimited([["text", "label", "photos"], *rows]))
    return TableCorpus(str(file), "text", "label", "photos", **settings)


def sizes(corpus):
    return [len(list(corpus.posts(split))) for split in SPLITS]


def test_rows_that_share_a_photo_or_a_copy_of_it_stay_in_one_split(tmp_path):
    written(tmp_path, "logo.jpg", "on every row")
    for row in range(300):
        written(tmp_path, f"{row}.jpg", f"photo {row // 10:02}")
    corpus = corpus_of(tmp_path, ([f"post {row}", row // 10 % 2, f"{row}.jpg;logo.jpg"] for row in range(300)))
    photos = [{post.images[0].read_text() for post in corpus.posts(split)} for split in SPLITS]
    assert [len(part) for part in photos] == [24, 3, 3]
    assert len(set.union(*photos)) == 30


@pytest.mark.parametrize("seed", range(8))
def test_a_large_group_does_not_swell_a_held_out_split(tmp_path, seed):
    rows = [["Thanks!", "up", ""], ["", "down", ""]] * 60 + [
        [f"post {n}", ("up", "down")[n % 2], ""] for n in range(80)
    ]
    assert sizes(corpus_of(tmp_path, rows, split_seed=seed)) == [160, 20, 20]


def test_the_split_of_a_version_1_checkpoint_is_the_one_that_it_trained_on(tmp_path):
    rows = [[f"post {n % 20}", n % 2, ""] for n in range(30)] + [["", 1, ""]]
    corpus = corpus_of(tmp_path, rows, split_version=1)
    assert [[post.id for post in corpus.posts(split)] for split in SPLITS[1:]] == [["13", "31"], ["6", "9", "26", "29"]]


def test_absent_labels_and_empty_rows_make_no_class_and_are_counted(tmp_path):
    rows = [[f"post {n}", "ab"[n % 2], ""] for n in range(10)]
    corpus = corpus_of(
        tmp_path, [*rows, ["x", "#N/A", ""], ["text", "label", "photos"], ["y", "NA", ""], ["", "a", ""]]
    )
    assert corpus.classes == ("a", "b")
    assert [post.text for post in corpus.posts("train") if post.label is None] == ["x", "y"]
    assert +corpus.summaries["train"].counts == {
        "repeats of the header, skipped": 1,
        "rows with no text and no photo, never scored": 1,
    }


@pytest.mark.parametrize(
    "labels",
    [
        ["[0, 1]", "[1, 0]"] * 10,
        ["joy", "anger", "joy;anger"] * 10,
        [n / 41 for n in range(40)],
        [n % 40 / 41 for n in range(400)],
        [f"order {n}" for n in range(40)],
    ],
)
def test_lists_scores_and_ids_are_not_classes(tmp_path, labels):
    with pytest.raises(UserError, match="these are not classes"):
        corpus_of(tmp_path, ([f"post {n}", label, ""] for n, label in enumerate(labels)))


def test_half_stars_are_classes(tmp_path):
    assert len(corpus_of(tmp_path, ([f"post {n}", n % 9 / 2 + 1, ""] for n in range(45))).classes) == 9
