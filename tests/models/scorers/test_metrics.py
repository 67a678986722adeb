import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from tempoloom.models.scorers.metrics import auc, average_precision, f1, macro_f1


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), min_size=2, max_size=40))
def test_ranking_metrics_match_scikit_learn_under_ties(rows):
    truth, score = zip(*rows, strict=True)
    assume(any(truth) and not all(truth))
    assert average_precision(truth, score) == pytest.approx(oracle.average_precision_score(truth, score))
    assert auc(truth, score) == pytest.approx(oracle.roc_auc_score(truth, score))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1, max_size=40))
def test_f1_matches_scikit_learn(rows):
    truth, called = np.transpose(rows)
    assert f1(truth == 1, called == 1) == pytest.approx(
        oracle.f1_score(truth == 1, called == 1, zero_division=0)
    )
    expected = oracle.f1_score(truth, called, labels=np.unique(truth), average="macro", zero_division=0)
    assert macro_f1(truth, called) == pytest.approx(expected)


@pytest.mark.parametrize("truth", [[1, 0, 0, 0], [0, 0, 0, 1]])
def test_a_constant_score_gets_chance_wherever_the_positives_stand(truth):
    assert average_precision(truth, np.zeros(4)) == 0.25
    assert auc(truth, np.zeros(4)) == 0.5


def test_one_class_gives_a_number():
    assert (average_precision([0, 0], [1, 2]), auc([0, 0], [1, 2]), auc([1, 1], [1, 2])) == (0, 0.5, 0.5)
