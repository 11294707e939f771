import numpy as np
import pytest

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.word_vectors import read_word_vectors
from mmf_hfn.errors import UserError
from mmf_hfn.features.text_encoder import TextEncoder
from tests.support.corpora import write_vectors


@pytest.mark.parametrize("header", [False, True])
def test_states_are_the_files_vectors_and_their_mean_stands_for_cls(tmp_path, header):
    vectors = write_vectors(tmp_path / "vectors.txt", header=header)
    encoder = TextEncoder.obtain(str(tmp_path / "vectors.txt"), tmp_path / "cache")
    ids, segments = encoder.tokenize([Post("1", "Cold  porridge.")], 16)[0].long()[None].unbind(-1)
    states = encoder.load()(ids, ids >= 0, segments)
    expected = np.stack([vectors["cold"], np.zeros(12), vectors["."]])
    np.testing.assert_allclose(states[0], expected, atol=1e-6)
    np.testing.assert_allclose(encoder.summarize(states, ids >= 0)[0], expected.mean(axis=0), atol=1e-6)


def test_a_word_may_hold_spaces_and_lines_may_be_untidy(tmp_path):
    (tmp_path / "v.txt").write_bytes("\ufeffa 1 2 \r\n\r\n. . . 3 4\r\n".encode())
    assert {word: list(row) for word, row in read_word_vectors(tmp_path / "v.txt").items()} == {
        "a": [1, 2],
        ". . .": [3, 4],
    }


@pytest.mark.parametrize("line", ["b 1", "b 1 x", "b 1 nan", "1 2"])
def test_a_malformed_line_is_named(tmp_path, line):
    (tmp_path / "v.txt").write_text(f"a 1 2\n{line}\n")
    with pytest.raises(UserError, match=r"v\.txt, line 2: expected a word and then 2 finite numbers"):
        read_word_vectors(tmp_path / "v.txt")
