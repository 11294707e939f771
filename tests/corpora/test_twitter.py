import pytest

from mmf_hfn.corpora import SPLITS, Post
from mmf_hfn.corpora.twitter import Twitter15, Twitter17
from mmf_hfn.errors import UserError
from tests.support.command import SHARED_DATA
from tests.support.corpora import write_twitter


def test_both_forms_give_the_same_posts(tmp_path):
    tsv, txt = (list(Twitter17(write_twitter(tmp_path / s, "twitter", s)).posts("test")) for s in ("tsv", "txt"))
    assert [(p.id, p.text, p.target, p.label) for p in tsv] == [(p.id, p.text, p.target, p.label) for p in txt]
    assert [(post.label, post.target) for post in tsv[:3]] == [(0, "soup"), (1, "was"), (2, "cold")]
    assert tsv[0].text.startswith('" $T$')
    assert tsv[1].images == (tmp_path / "tsv/twitter2017_images/1.jpg",)


@pytest.mark.parametrize(
    ("suffix", "extra", "message"),
    [
        ("tsv", "10\t3\ta.jpg\t$T$\tx\n", "dev.tsv, line 11: the label must be one of 0, 1, 2"),
        ("tsv", "10\t1\ta.jpg\t$T$\n", "dev.tsv, line 11: expected an index"),
        ("txt", "$T$\nx\n1\n", "dev.txt, line 37: expected four lines"),
        ("txt", "x\n$T$\n1\na.jpg\n", "dev.txt, line 37: the text has no"),
    ],
)
def test_a_malformed_record_is_named(tmp_path, suffix, extra, message):
    with (write_twitter(tmp_path, suffix=suffix) / f"twitter2015/dev.{suffix}").open("a") as file:
        file.write(extra)
    with pytest.raises(UserError, match=message):
        list(Twitter15(tmp_path).posts("val"))


def test_the_target_is_the_second_sentence_of_a_pair(text_encoder):
    paired, alone = text_encoder.tokenize([Post("1", "good soup", target="soup"), Post("2", "good soup")], 16)
    assert text_encoder.tokenizer.decode(paired[:, 0]) == "[CLS] good soup [SEP] soup [SEP]"
    assert (paired[:, 1].tolist(), len(alone)) == ([0, 0, 0, 0, 1, 1], 4)
    assert Post("1", "ab", target="c").content != Post("1", "a", target="bc").content


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the real corpus")
@pytest.mark.parametrize(("reader", "sizes"), [(Twitter15, [3179, 1122, 1037]), (Twitter17, [3562, 1176, 1234])])
def test_the_real_splits_have_the_published_sizes(reader, sizes):
    assert [len(list(reader(SHARED_DATA / "twitter").posts(split))) for split in SPLITS] == sizes
