from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmf_hfn.corpora import Post, Split
from mmf_hfn.features.words.inputs import WordIds
from mmf_hfn.features.words.scanner import scan, tokenize
from mmf_hfn.features.words.vocabulary import Vocabulary
from tests.support.corpora import Listed


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("@Bob's I’m sooooo HAPPY!!!", "<user> i'm soo happy !!"),
        ("see https://t.co/x?a=1 or www.a.b, #BestDay", "see <link> or <link> # bestday"),
        ("ok:) :-( ;D <333 12:30 $1000", "ok :) :-( ;d <33 12 : 30 $ 1000"),
        ("mail a@b 'quoted' to jo.b+x@mail-1.example.org.", "mail a @ b ' quoted ' to <email> ."),
        ("4111222233334444, 4111 2222 3333 4444, (020) 7946-0958!", "<number> , <number> , ( <number> !"),
        ("GB29NWBK6016133 cost 123456 in 2024. 500 left", "<number> cost 123456 in 2024 . 500 left"),
        ("👨‍👩‍👧👍🏽❤️🇫🇷🇩🇪", "👨‍👩‍👧 👍🏽 ❤️ 🇫🇷 🇩🇪"),
        ("很好吃ok Привет नमस्ते مرحبا cafe\u0301", "很 好 吃 ok привет नमस्ते مرحبا café"),
        ("\0cut\ud83d", "cut"),
        ("", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


def test_a_vocabulary_of_version_1_keeps_its_own_rules(tmp_path):
    (tmp_path / "v.json").write_text('{"tokenizer_version": 1, "words": ["12345678", "org"], "counts": [2, 2]}')
    assert Vocabulary.load(tmp_path / "v.json").encode(["12345678 a@b.org"])[0].tolist() == [0, 1]


texts = st.lists(st.text(st.sampled_from("ab7.-@ #:)'\0\n\u0301好<3") | st.characters(), max_size=20), max_size=8)


@given(texts)
def test_a_text_has_the_same_tokens_alone_and_in_a_batch(batch):
    scanned = scan(batch)
    spans = zip(scanned.offsets[:-1], scanned.offsets[1:], strict=True)
    assert [[scanned.spelling(token) for token in range(*span)] for span in spans] == [*map(tokenize, batch)]


@given(st.lists(texts, min_size=1, max_size=4))
def test_counting_in_blocks_matches_a_plain_count(blocks):
    blocks = [*blocks, ["a a"]]
    counts = Counter(token for block in blocks for text in block for token in tokenize(text))
    vocabulary = Vocabulary.count(blocks, min_count=2, max_words=1000)
    assert dict(zip(vocabulary.words, vocabulary.counts, strict=True)) == {w: n for w, n in counts.items() if n >= 2}
    assert vocabulary.counts == sorted(vocabulary.counts, reverse=True)


def test_stored_words_are_the_direct_ones_across_blocks(workspace, monkeypatch):
    monkeypatch.setattr("mmf_hfn.features.words.inputs._CHARACTERS_PER_BLOCK", 12)
    posts = [Post("", text) for text in ("cold soup", "", "rare good soup soup", "good", "", "Cold")]
    source = WordIds(Vocabulary(["soup", "cold", "good"], [3, 2, 2]), workspace)
    order = [5, 2, 1, 0]
    stored = source.column(Split(Listed(posts), "train")).gather(torch.tensor(order))["words"]
    for words in (stored, source.encode([posts[place] for place in order])["words"]):
        assert (words.ids.tolist(), words.offsets.tolist()) == ([1, 2, 0, 0, 1, 0], [0, 1, 4, 4, 6])
