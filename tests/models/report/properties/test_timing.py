from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import pairwise
from statistics import fmean, pstdev

import numpy as np
import pytest
from hypothesis import given

from tempoloom.models.log import EdgeLog
from tempoloom.models.report.properties import activity, gaps, reach
from tests.models.report.logs import DATED, measured, rows_of, sample_of, small_logs, view_of


def check_gaps(log):
    view = view_of(log)
    got = measured(gaps, view)
    if log.time[0] == log.time[-1]:
        assert set(got.values()) == {None}
        return
    times, senders = {"node": defaultdict(list), "tie": defaultdict(list)}, defaultdict(list)
    for u, v, t in rows_of(view.events):
        times["node"][u].append(t)
        times["node"][v].append(t)
        times["tie"][frozenset((u, v))].append(t)
        senders[frozenset((u, v))].append((u, t))
    for kind, lists in times.items():
        assert sample_of(got[f"{kind}_gap"]) == sorted(
            b - a for ts in lists.values() for a, b in pairwise(ts)
        )
        assert sample_of(got[f"{kind}_lifetime"]) == sorted(ts[-1] - ts[0] for ts in lists.values())
    if log.layout.directed:
        delays = [t - s for sent in senders.values() for (u, s), (v, t) in pairwise(sent) if u != v]
        assert sample_of(got["reply_delay"]) == sorted(delays)
    waits = [np.diff(ts).tolist() for ts in times["node"].values() if len(ts) > 5 and ts[0] < ts[-1]]
    bursts = [(pstdev(wait) - fmean(wait)) / (pstdev(wait) + fmean(wait)) for wait in waits]
    assert got["burstiness"] == (pytest.approx(fmean(bursts), abs=1e-6) if bursts else None)


def mean_reach(view, starts):
    rows, total = rows_of(view.events), 0
    for start in starts:
        heard = {rows[start][0]}
        for u, v, _ in rows[start:]:
            if u in heard or (v in heard and not view.setting.directed):
                heard |= {u, v}
        total += len(heard)
    return total / len(starts) / view.node_count


@given(small_logs())
def test_gaps_of_small_logs_agree_with_plain_loops(log):
    check_gaps(log)


def test_gaps_of_larger_logs_agree_with_plain_loops(log):
    check_gaps(log)


@given(small_logs(least=30).filter(lambda log: log.time[0] < log.time[-1]))
def test_reach_is_exact_on_small_logs(log):
    view = view_of(log)
    (found,) = reach.measure(view, view)
    assert found.value == pytest.approx(mean_reach(view, range(len(view.events.time))))
    assert not found.estimate


def test_reach_is_a_close_estimate_on_larger_logs(log):
    view = view_of(log)
    (found,) = reach.measure(view, view)
    assert found.value == pytest.approx(mean_reach(view, range(0, len(view.events.time), 37)), abs=0.02)
    assert found.estimate


def test_hours_and_weekdays_agree_with_the_calendar(log):
    got = measured(activity, view_of(log))
    dates = [datetime.fromtimestamp(time, UTC) for time in log.time.tolist()]
    hours, days = Counter(date.hour for date in dates), Counter(date.weekday() for date in dates)
    assert got["hour"].tolist() == [hours[hour] for hour in range(24)]
    assert got["weekday"].tolist() == [days[day] for day in range(7)]


def test_hours_and_weekdays_are_those_of_the_logs_own_zone():
    layout = DATED.model_copy(update={"clock": DATED.clock.model_copy(update={"offset": 9 * 3600})})
    times = [datetime.fromisoformat(f"2024-01-{day}T08:{day}+09:00").timestamp() for day in ("01", "08")]
    got = measured(activity, view_of(EdgeLog.of([0] * 3, [1] * 3, [*times, times[0] + 60], layout)))
    assert got["hour"][8] == got["weekday"][0] == 3


def test_activity_agrees_with_a_histogram(log):
    view = view_of(log)
    found = next(activity.measure(view, view))
    assert found.value[:-1].tolist() == np.histogram(log.time - log.time[0] + 0.5, found.metric.x)[0].tolist()


@pytest.mark.parametrize("days", [15, 100, 366])
def test_steady_activity_on_a_daily_clock_is_flat_and_has_no_hours(days):
    got = measured(activity, view_of(EdgeLog.of([0] * days, [1] * days, np.arange(days) * 86_400, DATED)))
    assert got["activity"] == pytest.approx(got["activity"][0])
    assert got["hour"] is None
