import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.scorers.metrics import Ranks, best_threshold, classification


@given(st.integers(0, 15), st.integers(1, 15))
def test_scores_are_means_over_the_ranks_that_a_tie_spans(above, tied):
    ranks, possible = Ranks(np.array([above]), np.array([tied])), above + 1 + np.arange(tied)
    assert ranks.hits(10)[0] == pytest.approx(np.mean(possible <= 10))
    assert ranks.reciprocal(10)[0] == pytest.approx(np.mean((possible <= 10) / possible))
    assert ranks.reciprocal()[0] == pytest.approx(np.mean(1 / possible))


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 6)), max_size=20))
def test_the_threshold_gives_the_best_f1(rows):
    truth, margin = np.transpose([*rows, (0, 3), (1, 3)])
    logits = np.column_stack([0 * margin, margin])
    best = max(2 * truth[margin >= cut].sum() / (truth.sum() + (margin >= cut).sum()) for cut in margin)
    assert classification(logits, truth, best_threshold(logits, truth))["f1"] == pytest.approx(best)


def test_the_f1_of_many_classes_is_the_mean_over_those_that_occur():
    assert classification(np.eye(4)[[0, 1, 3]], np.array([0, 1, 2]), 0) == pytest.approx({"f1": 2 / 3})
