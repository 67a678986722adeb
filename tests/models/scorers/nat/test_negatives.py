import numpy as np
import pytest

from tempoloom.models.scorers.nat import negatives
from tempoloom.models.scorers.nat.timeline import Encoding, batches
from tempoloom.models.scorers.targets import inject
from tests.models.scorers.logs import named, noise, rows_of


def timeline_of(log):
    return Encoding.fit(log).timeline(log)


def pairs_of(some, directed):
    return [(tuple if directed else frozenset)(pair) for pair in zip(some.source, some.target, strict=True)]


def test_random_negatives_keep_the_source_and_draw_targets_evenly():
    rows = [(f"user {time % 7}", "hub" if time % 100 else "rare", time) for time in range(2000)]
    timeline = timeline_of(named(rows, bipartite=True))
    drawn = negatives.random_pairs(timeline, np.arange(2000), np.random.default_rng(0))
    assert np.array_equal(drawn.source, timeline.events.source)
    targets, counts = np.unique(drawn.target, return_counts=True)
    assert set(targets) == set(timeline.events.target)
    assert counts.min() > 900


@pytest.mark.parametrize("directed", [True, False])
def test_historical_negatives_were_seen_before_their_batch_and_not_in_it(directed):
    timeline = timeline_of(noise(directed=directed))
    bounds, rows = batches(timeline.events.time, 50), np.arange(300, 600)
    drawn = negatives.historical_pairs(timeline, rows, bounds, np.random.default_rng(0))
    real = pairs_of(timeline.events, directed)
    for row, pair in zip(rows, pairs_of(drawn, directed), strict=True):
        start, stop = bounds[bounds <= row][-1], bounds[bounds > row][0]
        assert pair in real[:start]
        assert pair not in real[start:stop]


@pytest.mark.parametrize("directed", [True, False])
def test_edgebank_remembers_earlier_timestamps_only(directed):
    timeline = timeline_of(noise(nodes=15, per_timestamp=30, directed=directed))
    real, time = pairs_of(timeline.events, directed), timeline.events.time
    asked = negatives.random_pairs(timeline, np.arange(600), np.random.default_rng(0))
    expected = [
        pair in real[: (time < now).sum()] for pair, now in zip(pairs_of(asked, directed), time, strict=True)
    ]
    assert negatives.seen_before(timeline, asked).tolist() == expected


def test_injection_adds_a_tenth_and_leaves_the_real_events():
    log = noise()
    mixed, injected = inject(log, np.random.default_rng(0))
    assert injected.sum() == 60
    assert rows_of(mixed.take(injected == 0)) == rows_of(log)


def test_active_negatives_are_other_targets_of_the_latest_events():
    timeline = timeline_of(noise(nodes=2000, per_timestamp=1))
    events, rows = timeline.events, np.arange(300, 600)
    drawn = negatives.active_pairs(timeline, rows, np.random.default_rng(0))
    assert np.array_equal(drawn.source, events.source[rows])
    for row, target in zip(rows, drawn.target, strict=True):
        assert target in set(events.target[events.time <= events.time[row]][-200:]) - {events.target[row]}
