"""Planted outliers, which must not show in a summary or a network."""

import numpy as np

from tempoloom.models.generators.weave.fitting import summarise
from tests.models.generators.weave.logs import chats, degrees, log_of

NEWCOMER = 10_000


def planted(source, target, time):
    log = chats(nodes=300, talks=2000)
    rows = np.broadcast_arrays(source, target, time)
    return log, log_of(*map(np.append, (log.source, log.target, log.time), rows))


def test_a_tie_far_heavier_than_all_others_does_not_show():
    rng = np.random.default_rng(0)
    log, marked = planted(NEWCOMER, 0, rng.choice(chats(300, 2000).time, 1000) + 1)
    assert np.bincount(summarise(marked, rng).arcs >> 1).max() < 1.5 * np.unique_counts(log.tie).counts.max()
    assert np.bincount(summarise(marked, rng, secret=False).arcs >> 1).max() > 800


def test_a_node_with_far_more_partners_than_all_others_does_not_show():
    rng = np.random.default_rng(0)
    log, marked = planted(NEWCOMER, np.arange(250), rng.choice(chats(300, 2000).time, 250) + 1)
    assert np.bincount(summarise(marked, rng).members).max() < 1.5 * degrees(log).max()


def test_one_pair_that_acts_at_night_does_not_end_the_silence():
    _, marked = planted(NEWCOMER, 0, 100_000 * np.arange(9).repeat(3) + 70_000 + np.tile([0, 30, 90], 9))
    hour = summarise(marked, np.random.default_rng(0)).time % 100_000
    assert not np.any((hour > 60_000) & (hour < 80_000))


def test_no_run_of_real_gaps_comes_through():
    def runs(time):
        gaps = np.diff(np.unique(time))
        return {run for run in zip(gaps, gaps[1:], gaps[2:], gaps[3:], strict=False) if sum(run) > 100}

    log = chats(nodes=300, talks=2000)
    assert len(runs(log.time) & runs(summarise(log, np.random.default_rng(0)).time)) < 0.01 * len(
        runs(log.time)
    )
