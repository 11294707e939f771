import pytest

from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.semeval import SemEval2013
from mmf_hfn.corpora.sentiment140 import Sentiment140
from mmf_hfn.errors import UserError
from tests.support.command import SHARED_DATA


def test_semeval_texts_come_out_as_they_were_written(tmp_path):
    lines = ['1\tpositive\t"Well" done\\u002c you', '2\tNeutral\t"a, ""b"" &amp; c"', '3\tnegative\t"never closed']
    for name in ("train", "dev", "test"):
        (tmp_path / f"twitter-2013{name}-A.tsv").write_text("\n".join(lines))
    posts = [(post.text, post.label) for post in SemEval2013(tmp_path).posts("val")]
    assert posts == [('"Well" done, you', 2), ('a, "b" & c', 1), ('"never closed', 0)]
    (tmp_path / "twitter-2013test-A.tsv").write_text("\n1\tgood\ttext")
    with pytest.raises(UserError, match=r"test-A\.tsv, line 2: 'good' is not one of"):
        list(SemEval2013(tmp_path).posts("test"))


def test_both_layouts_of_sentiment140_give_the_same_splits(tmp_path):
    tweets = {polarity: [f'café, "{polarity}" &amp; {n}' for n in range(20)] for polarity in (0, 4)}
    (tmp_path / "original").mkdir()
    rows = [
        f'"{p}","1","date","NO_QUERY","user","{t.replace(chr(34), 2 * chr(34))}"\n' for p in tweets for t in tweets[p]
    ]
    original = tmp_path / "original/training.1600000.processed.noemoticon.csv"
    original.write_text("".join(rows), "latin-1")
    for name, lines in zip(Sentiment140.classes, tweets.values(), strict=True):
        (tmp_path / f"{name}.txt").write_text("\n".join(lines), "utf-8")
    first, second = (
        [[(post.text, post.label) for post in Sentiment140(root).posts(split)] for split in SPLITS]
        for root in (tmp_path, original.parent)
    )
    assert first == second
    assert [len(split) for split in first] == [35, 1, 4]
    assert ('café, "4" & 7', 1) in [post for split in first for post in split]

    original.write_text("".join(rows) + '"4","1","text"\n', "latin-1")
    with pytest.raises(UserError, match="line 41: expected six columns"):
        Sentiment140(original.parent)


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the real corpora")
def test_the_real_corpora_have_the_published_counts():
    semeval, sentiment140 = (
        SemEval2013(SHARED_DATA / "tweets/semeval2013"),
        Sentiment140(SHARED_DATA / "tweets/sentiment140"),
    )
    assert [len(list(semeval.posts(split))) for split in SPLITS] == [9684, 1654, 3547]
    assert [len(list(sentiment140.posts(split))) for split in SPLITS] == [89_000, 1_000, 10_000]
