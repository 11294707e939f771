from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from mmf_hfn.corpora import SPLITS, Post
from mmf_hfn.corpora.folds import Fold


@given(st.integers(2, 5), st.integers(0, 99))
def test_each_post_is_tested_once_and_never_beside_its_tweets_other_target(folds, seed):
    def posts(split):
        for n in range(20):
            yield Post(f"{2 * n}", f"$T$ beat Bo {n} in {split}", label=n % 2, target="Al")
            yield Post(f"{2 * n + 1}", f"Al beat $T$ {n} in {split}", label=n % 2, target="Bo")

    tested = []
    for number in range(1, folds + 1):
        fold = Fold(SimpleNamespace(classes="ab", posts=posts), folds, number, seed)
        tweets = [{post.full_text for post in fold.posts(split)} for split in SPLITS]
        assert all(tweets) and sum(map(len, tweets)) == 60
        test = list(fold.posts("test"))
        assert abs(sum(post.label for post in test) - len(test) / 2) <= 1
        tested += [post.id for post in test]
    assert len(tested) == len(set(tested)) == 120
