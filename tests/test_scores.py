import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mmf_hfn.utils.scores import Confusion


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_scores_match_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    scores = Confusion.of(truth, predicted, 5).summary()
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    for average in ("macro", "weighted"):
        assert scores[f"{average}_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average=average))
    assert scores["majority_accuracy"] == max(np.mean(truth == label) for label in range(4))
