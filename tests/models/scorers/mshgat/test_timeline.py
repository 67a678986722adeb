import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.scorers.mshgat import timeline as module
from tempoloom.models.scorers.mshgat.timeline import SPANS, Timeline, equal_cuts
from tests.models.scorers.mshgat.logs import USERS, random_log

seeds = st.integers(0, 999)


def timeline_of(seed):
    log = random_log(seed, events=120)
    timeline = Timeline(log, equal_cuts(log.time), np.arange(USERS), torch.device("cpu"))
    return timeline, log.time[timeline.rows]


def prefix(timeline, join):
    return np.flatnonzero(timeline.cascade[:join] == timeline.cascade[join])


@given(seeds)
def test_memory_is_read_from_the_cascades_last_earlier_interval(seed):
    timeline, time = timeline_of(seed)
    assert not np.diff(timeline.interval)[np.diff(time) == 0].any()
    assert len(timeline.hypergraphs) == timeline.interval[-1] == 7
    edges = [None] + [
        (interval, graph.roots[edge].item(), set(graph.users[graph.member[graph.edge == edge]].tolist()))
        for interval, graph in enumerate(timeline.hypergraphs)
        for edge in range(len(graph.roots))
    ]
    for join, slot in enumerate(timeline.cascade_memory):
        past = [each for each in prefix(timeline, join) if timeline.interval[each] < timeline.interval[join]]
        last = [each for each in past if timeline.interval[each] == timeline.interval[past[-1]]]
        expected = (
            (timeline.interval[past[-1]], timeline.user[past[0]], set(timeline.user[last])) if past else None
        )
        assert edges[slot] == expected


@pytest.mark.parametrize("limit", [2, 200])
def test_each_wanted_follower_is_predicted_once_from_the_users_before_it(limit, monkeypatch):
    monkeypatch.setattr(module, "MAX_LENGTH", limit)
    timeline, _ = timeline_of(0)
    wanted, seen = np.arange(len(timeline.user)) % 3 > 0, []
    for batch in timeline.batches(wanted):
        for position, target, taken in zip(
            batch.position, batch.targets, timeline.taken(batch.targets), strict=True
        ):
            piece, place = divmod(position.item(), batch.user.shape[1])
            users = timeline.user[prefix(timeline, target)].tolist()
            assert batch.user[piece, : place + 1].tolist() == users[(len(users) - 1) // limit * limit :]
            assert taken.nonzero().ravel().tolist() == sorted(users)
            seen.append(target)
    assert sorted(seen) == [join for join in np.flatnonzero(wanted) if len(prefix(timeline, join))]


@given(seeds)
def test_recent_activity_counts_strictly_earlier_joins(seed):
    timeline, time = timeline_of(seed)
    targets, weights = np.arange(0, len(time), 7), torch.linspace(0.1, 1, len(SPANS))
    shares = np.array(
        [
            [np.bincount(timeline.user[time < time[join]][-span:], minlength=USERS) / span for span in SPANS]
            for join in targets
        ]
    )
    np.testing.assert_allclose(
        timeline.shares(targets), shares[np.arange(len(targets)), :, timeline.user[targets]]
    )
    activity = timeline.activity(targets, weights.expand(len(targets), -1))
    np.testing.assert_allclose(activity, weights.numpy() @ shares, rtol=1e-5)
