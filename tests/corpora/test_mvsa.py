from collections import Counter
from itertools import compress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.mvsa import Mvsa, joint_label
from mmf_hfn.corpora.splitting import stratified_split
from mmf_hfn.errors import UserError
from tests.support.command import SHARED_DATA
from tests.support.corpora import agreeing, write_mvsa


def everything(root):
    corpus = Mvsa(root)
    return {split: list(corpus.posts(split)) for split in SPLITS}


@pytest.mark.parametrize(
    ("votes", "label"),
    [
        ("neutral neutral", "neutral"),
        ("neutral positive", "positive"),
        ("negative neutral", "negative"),
        ("negative positive", None),
        ("positive neutral positive neutral negative positive", "positive"),
        ("positive positive neutral positive negative positive", None),
        ("positive negative positive negative neutral neutral", None),
    ],
)
def test_the_joint_label(votes, label):
    assert joint_label(votes.split()) == label


def test_without_split_files_the_split_is_8_1_1_and_stratified(tmp_path):
    posts = everything(write_mvsa(tmp_path, [*agreeing(40), "positive,negative"]))
    assert [len(posts[split]) for split in SPLITS] == [32, 4, 4]
    assert Counter(post.label for post in posts["train"]) == {2: 16, 0: 8, 1: 8}
    assert all(post.text.endswith(" 笑") for post in posts["train"])


def test_multiple_takes_the_majority_first(tmp_path):
    posts = everything(write_mvsa(tmp_path, ["negative,neutral\tnegative,neutral\tpositive,positive"] * 3))
    assert [post.label for split in SPLITS for post in posts[split]] == [0, 0, 0]


def test_split_files_are_followed_and_may_not_overlap(tmp_path):
    (write_mvsa(tmp_path, agreeing(4)) / "splits").mkdir()
    for split, ids in zip(SPLITS, ["4\n1\n", "2\n", "3\n"], strict=True):
        (tmp_path / "splits" / f"{split}.txt").write_text(ids)
    assert [[post.id for post in posts] for posts in everything(tmp_path).values()] == [["4", "1"], ["2"], ["3"]]
    (tmp_path / "splits" / "test.txt").write_text("3\n4\n")
    with pytest.raises(UserError, match=r"test\.txt, line 2: the ID 4 is already in train\.txt"):
        Mvsa(tmp_path)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.upper(),
        lambda text: "MVSA labels\n\n" + text.replace("\t", ";").replace("\n", "\n;;\n"),
        lambda text: text.replace("\t", ',"').replace("\n", '"\n'),
        lambda text: text.partition("\n")[2],
    ],
)
def test_a_resaved_label_file_reads_the_same(tmp_path, resave):
    clean, file = everything(write_mvsa(tmp_path, agreeing(8))), tmp_path / "labelResultAll.txt"
    file.write_text(resave(file.read_text()))
    assert everything(tmp_path) == clean


@pytest.mark.parametrize(("cells", "cause"), [("good,neutral", "'good' is not one of"), ("neutral", "found 1 labels")])
def test_a_malformed_row_names_its_file_and_line(tmp_path, cells, cause):
    with pytest.raises(UserError, match=rf"labelResultAll\.txt, line 3: .*{cause}"):
        Mvsa(write_mvsa(tmp_path, ["neutral,neutral", cells]))


def test_a_subset_of_the_files_is_read_and_reported(tmp_path, caplog):
    for file in (write_mvsa(tmp_path, agreeing(8)) / "data").glob("[12].*"):
        file.unlink()
    assert sum(map(len, everything(tmp_path).values())) == 6
    assert "2 posts of labelResultAll.txt" in caplog.text


def test_missing_data_says_what_is_expected_and_who_publishes_it(tmp_path):
    with pytest.raises(UserError, match=r"(?s)labelResultAll\.txt is missing.*data/<ID>\.jpg.*El Saddik"):
        Mvsa(tmp_path)


@given(labels=st.lists(st.integers(0, 3), min_size=3, max_size=200), seed=st.integers(0, 9))
def test_every_split_has_its_share_of_every_label(labels, seed):
    masks = stratified_split(labels, {"test": 0.1, "val": 0.1}, seed)
    assert all(mask.any() for mask in masks.values())
    assert (sum(masks.values()) == 1).all()
    for label, count in Counter(labels).items():
        assert abs(Counter(compress(labels, masks["test"]))[label] - count / 10) <= 2


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the real corpus")
def test_the_real_corpus_has_the_published_counts():
    posts = everything(SHARED_DATA / "MVSA_Single")
    assert [len(posts[split]) for split in SPLITS] == [3611, 450, 450]
    assert Counter(post.label for split in SPLITS for post in posts[split]) == {0: 1358, 1: 470, 2: 2683}
