"""What a fitted state holds, and what it must not."""

import numpy as np

from tempoloom.models.generators.weave import clock
from tempoloom.models.generators.weave.fitting import summarise
from tempoloom.models.generators.weave.summary.partition import partition
from tests.models.generators.weave.logs import chats, log_of, pairs


def couples(count=400):
    """Each node has one partner, and each tie a weight of its own: the easiest log to join on rare values."""
    rng = np.random.default_rng(0)
    source, target = rng.permutation(2 * count).reshape(2, -1).repeat(1 + np.arange(count) // 4, axis=1)
    return log_of(source, target, rng.integers(10**7, size=len(source)))


def test_no_order_of_the_arrays_gives_the_pairs_back():
    log = couples()
    summary, real = summarise(log, np.random.default_rng(0)), set(pairs(log))
    weight = np.bincount(summary.arcs >> 1).repeat(2)
    for key in (np.arange(len(weight)), weight):
        for seats in (summary.members, summary.members[::-1]):
            node = np.empty_like(summary.members)
            node[np.lexsort((key, summary.group))] = seats
            assert len(real & set(map(frozenset, node.reshape(-1, 2).tolist()))) < 0.03 * len(real)
    low, high = np.array([sorted(pair) for pair in real]).T
    assert np.mean(summary.community[low] == summary.community[high]) < 0.03
    assert np.bincount(summary.group).min() >= 90


def test_the_state_does_not_hold_the_real_order_or_times():
    log = chats()
    summary = summarise(log, np.random.default_rng(0))
    assert all((np.diff(arcs) >= 0).all() for arcs in np.split(summary.arcs, summary.epochs[1:-1]))
    assert np.mean(np.isin(summary.time, log.time)) < 0.03


def test_epochs_of_a_coarse_clock_are_not_timelines():
    rng = np.random.default_rng(0)
    log = log_of(rng.integers(20, size=6000), 20 + rng.integers(20, size=6000), rng.integers(40, size=6000))
    epochs = summarise(log, rng).epochs
    assert np.diff(log.time[epochs[:-1]]).min() >= 4


def test_epochs_never_part_a_timestamp():
    time = np.sort(np.random.default_rng(0).integers(300, size=5000))
    cuts = clock.cut_epochs(time, 1, 0)[1:-1]
    assert len(cuts) == clock.EPOCHS - 1
    assert (time[cuts] > time[cuts - 1]).all()


def test_a_group_is_not_split_where_that_would_single_out_an_owner():
    traits = np.arange(1000, dtype=np.float32)[None]
    apart = partition(traits, [np.arange(1000, dtype=np.int32)], [0.01])
    clumped = partition(traits, [np.arange(1000, dtype=np.int32) // 50], [0.01])
    assert np.bincount(apart).tolist() == [125] * 8
    assert not clumped.any()
