import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge

from mmf_hfn.corpora import Post
from mmf_hfn.features.words.ngrams import NGrams
from mmf_hfn.fitting import plan
from mmf_hfn.fitting.ngram_voter import fit_ngrams
from mmf_hfn.nn import ridge
from mmf_hfn.utils.scores import Confusion, wilson_interval


@given(st.integers(16, 30), st.sampled_from([2, 3, 12, 40]), st.integers(1, 6), st.integers(0, 99))
def test_held_out_predictions_are_those_of_fitting_without_the_group(rows, width, group_size, seed):
    generator = np.random.default_rng(seed)
    x, y = generator.normal(size=(rows, width)) / width**0.5, np.eye(3)[generator.integers(3, size=rows)]
    groups = generator.permutation(rows) // group_size
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ridge, "PENALTIES", (0.3,))
        fit = ridge.fit_ridge(torch.tensor(x).float(), torch.tensor(y).float(), torch.tensor(groups))
    np.testing.assert_allclose(
        torch.tensor(x).float() @ fit.weight + fit.bias, Ridge(0.3).fit(x, y).predict(x), atol=1e-3
    )
    for group in set(groups):
        own = groups == group
        np.testing.assert_allclose(fit.held_out[own], Ridge(0.3).fit(x[~own], y[~own]).predict(x[own]), atol=2e-3)


def test_a_post_has_each_word_pair_and_run_of_characters_once():
    def count(text, characters):
        return len(NGrams(2**20, characters).encode([Post("", "other"), Post("", text)])["ngrams"].ids) - (
            1 + 12 * characters
        )

    assert count("to be to be", False) == 2 + 2
    assert count("soup", True) == 1 + 4 + 3 + 2  # of " soup "
    assert count("", True) == 0


def test_the_ngram_voter_is_ridge_on_tf_idf_and_never_votes_on_a_row_that_it_saw():
    generator = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in generator.integers(300, size=8)) for _ in range(100)]
    posts, labels = [Post("", text) for text in texts * 2], np.tile(generator.integers(2, size=100), 2)
    ngrams, targets = NGrams(2**14, False), torch.eye(2)[labels]
    weights, held_out = fit_ngrams(ngrams, posts, targets, torch.arange(200) % 100, 200)

    found = ngrams.encode(posts)["ngrams"]
    x = sparse.csr_matrix((np.ones(len(found.ids)), found.ids.numpy(), found.offsets.numpy()), shape=(200, 2**14))
    x = TfidfTransformer().fit_transform(x)
    votes = x @ weights["ngram_weight"].numpy() + weights["ngram_bias"].numpy()
    np.testing.assert_allclose(
        votes + targets.mean(dim=0).numpy(), Ridge(1.0, tol=1e-8).fit(x, targets).predict(x), atol=5e-3
    )
    assert (votes.argmax(axis=1) == labels).mean() > 0.95
    assert (held_out.argmax(dim=1).numpy() == labels).mean() < 0.65  # the labels are random


@pytest.mark.parametrize(
    ("text", "seconds", "encoders"),
    [
        ("The soup was warm, and I liked it.", 600, ["answering", plan.MEANING]),
        ("The soup was warm, and I liked it.", 100, ["answering"]),
        ("The soup was warm, and I liked it.", 5, [plan.SMALL]),
        ("La soupe était chaude et très bonne.", None, ["answering", plan.MULTILINGUAL, plan.MEANING, plan.PLAIN]),
        ("La soupe était chaude et très bonne.", 60, [plan.MULTILINGUAL, plan.MEANING]),
        ("Суп был горячий и вкусный.", 600, [plan.MULTILINGUAL, plan.MEANING]),
        ("", 600, []),
    ],
)
def test_the_plan_follows_the_language_and_the_time(text, seconds, encoders):
    assert plan.choose([Post("", text)], 5000, 0, "answering", 128, 0, 100.0, seconds).text_encoders == encoders


def test_the_interval_and_the_scores_on_a_scale():
    assert wilson_interval(0.8, 50) == pytest.approx((0.6696, 0.8876), abs=1e-4)
    confusion = Confusion.of(np.array([0, 0, 1, 2]), np.array([0, 2, 2, 2]), 3)
    assert confusion.on_a_scale([1, 3, 10]) == {"mean_error": (9 + 7) / 4, "within_one_accuracy": 0.75}
