import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.errors import TooLarge, Unsuitable
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.mshgat.split import MAX_NODES, joins, split
from tests.models.scorers.mshgat.logs import cascades, random_log


@given(st.integers(0, 999))
def test_no_timestamp_straddles_the_split(seed):
    log = random_log(seed)
    train, validation, test, _ = split(log, "cascade")
    assert np.array_equal(np.concatenate([train, validation, test]), np.arange(len(log)))
    assert log.time[train[-1]] < log.time[validation[0]]
    assert log.time[validation[-1]] < log.time[test[0]]
    assert np.isin(joins(log), train).mean() == pytest.approx(0.8, abs=0.03)


def test_only_a_users_first_event_in_a_cascade_is_a_join():
    assert joins(cascades([1, 2, 1, 1, 2], [0, 0, 0, 1, 0], range(5))).tolist() == [0, 1, 3]


@pytest.mark.parametrize(
    ("log", "error", "reason"),
    [
        (EdgeLog.of([0, 1, 2], [1, 2, 0], [0, 1, 2]), Unsuitable, "read the log as bipartite"),
        (cascades(range(50), range(50), range(50)), Unsuitable, "Nobody joins a cascade after its first"),
        (cascades(range(50), [0] * 50, [0] * 50), Unsuitable, "more different times"),
        (cascades([0, 1], [0, MAX_NODES], [0, 1]), TooLarge, "up to 100,000"),
    ],
)
def test_a_log_that_cannot_be_scored_is_refused(log, error, reason):
    with pytest.raises(error, match=reason):
        split(log, "cascade")
