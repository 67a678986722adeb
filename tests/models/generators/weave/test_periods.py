"""Other periods and larger hubs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from tempoloom.models.generators.weave import calendar
from tempoloom.models.generators.weave.storage import summary_of
from tempoloom.models.generators.weave.wiring import annealing
from tests.models.generators.weave.logs import chats, degrees, fitted, log_of, pairs, woven

DAY = 86_400


@pytest.fixture(scope="module")
def office():
    """Ten days of chats, by day and not on days 5 and 6."""
    log = chats(talks=1500)
    day, second = np.divmod(log.time, 100_000)
    return log_of(log.source, log.target, DAY * np.where(np.isin(day, (5, 6)), day - 4, day) + second)


@pytest.fixture(scope="module")
def summary(office):
    return summary_of(fitted(office))


@given(st.integers(-400, 400), st.booleans())
def test_moved_slots_keep_their_hours_and_weekdays(summary, days, mixed):
    start = int(summary.time[0]) + days * DAY
    moved = calendar.move(summary, summary.time, start, mixed, np.random.default_rng(0))
    assert start <= moved.min() <= moved.max() < start + 10 * DAY
    assert np.isin(moved % (7 * DAY), summary.time % (7 * DAY)).all()


def test_a_long_run_neither_dies_out_nor_repeats(office, hasty, monkeypatch):
    monkeypatch.setattr(annealing, "_WORK", 1e8)
    network = woven(office, cycles=7)
    day = (network.time - network.time[0]) // DAY
    first, last = (network.take(day // 14 == fortnight) for fortnight in (1, 4))
    assert len(last) == pytest.approx(len(first), rel=0.3)
    assert ks_2samp(*(each[each > 0] for each in map(degrees, (first, last))), method="asymp").statistic < 0.2
    halves = [set(pairs(office.take(rows))) for rows in np.array_split(np.arange(len(office)), 2)]
    before, after = (set(pairs(network.take(day // 10 == cycle))) for cycle in (4, 5))
    returning = len(before & after) / len(after)
    assert returning == pytest.approx(len(halves[0] & halves[1]) / len(halves[1]), abs=0.15)


@pytest.mark.parametrize(("growth", "share"), [(0, 1 / 8), (1, 1)])
def test_the_top_node_keeps_its_share_only_if_hubs_grow(hasty, growth, share):
    def top_share(log):
        return np.bincount(np.append(log.source, log.target)).max() / len(log)

    rng = np.random.default_rng(0)
    log = log_of(
        rng.integers(2000, size=5000), 2000 + rng.zipf(1.3, 5000) % 500, rng.integers(10**6, size=5000)
    )
    assert top_share(woven(log, 8, hub_growth=growth)) == pytest.approx(
        share * top_share(woven(log)), rel=0.2
    )


@pytest.mark.parametrize("hours", range(0, 7 * 24, 13))
def test_a_burst_at_either_end_survives_any_start(summary, hours):
    time = summary.time[0] + np.append(np.arange(200), 100 * DAY + np.arange(200))
    start = int(time[0]) + 1001 * DAY + 3600 * hours
    moved = calendar.move(summary._replace(time=time), time, start, False, np.random.default_rng(0))
    assert sorted(moved % (7 * DAY)) == sorted(time % (7 * DAY))
    assert start <= moved[0] <= moved[-1] < start + 101 * DAY
