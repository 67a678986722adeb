import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.scorers.ranks import Ranks


@given(st.integers(0, 15), st.integers(1, 15))
def test_scores_are_means_over_the_ranks_that_a_tie_spans(above, tied):
    ranks, possible = Ranks(np.array([above]), np.array([tied])), above + 1 + np.arange(tied)
    assert ranks.hits(10)[0] == pytest.approx(np.mean(possible <= 10))
    assert ranks.reciprocal(10)[0] == pytest.approx(np.mean((possible <= 10) / possible))
    assert ranks.reciprocal()[0] == pytest.approx(np.mean(1 / possible))
