"""Each habit is checked against a plain version, and then broken on purpose."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest

from tempoloom.models.log import EdgeLog
from tempoloom.models.report.metrics.kinds import judge
from tempoloom.models.report.properties import detection, groups, habits
from tests.models.report.logs import (
    DATED,
    chatter,
    graph_of,
    measured,
    report_on,
    rows_of,
    sample_of,
    view_of,
)

DAY = 86_400
DAYS = 60
LOG = chatter(nodes=40, ties=300, events=1500)
LOG = EdgeLog.of(LOG.source, LOG.target, LOG.time // 20_000 * 20_000, DATED).take(LOG.source != LOG.target)


def geometric_mean(values):
    return np.exp(np.mean(np.log(list(values))))


def test_habits_agree_with_plain_versions():
    view, rows = view_of(LOG), rows_of(LOG)
    found, short = measured(habits, view), view.time_scales[0]
    of_tie, of_node = defaultdict(list), defaultdict(list)
    for u, v, t in rows:
        for times in (of_tie[frozenset((u, v))], of_node[u], of_node[v]):
            times.append(t)
    runs = [
        len(run) for ts in of_tie.values() for run in np.split(ts, np.flatnonzero(np.diff(ts) > short) + 1)
    ]
    waits = [pair for ts in of_node.values() for pair in pairwise(np.log1p(np.diff(ts) / short))]
    gaps = [(a, b) for ts in of_tie.values() for a, b in pairwise(np.diff(ts)) if min(a, b) > 20_000]
    shares = [[len(ts) / len(of_node[node]) for tie, ts in of_tie.items() if node in tie] for node in of_node]
    assert found["senders"] == len({u for u, _, _ in rows}) / len(of_node)
    assert found["run_length"] == pytest.approx(geometric_mean(np.repeat(runs, runs)))
    assert found["gap_memory"] == pytest.approx(np.corrcoef(np.transpose(waits))[0, 1])
    assert found["periodic_gaps"] == (
        None if len(gaps) < 30 else np.mean([abs(b - a) <= a / 20 for a, b in gaps])
    )
    disparities = (len(own) * np.square(own).sum() for own in shares if len(own) >= 5)
    assert found["tie_disparity"] == pytest.approx(geometric_mean(disparities))


def test_groups_agree_with_plain_versions():
    view = view_of(LOG)
    found, rows = measured(groups, view), rows_of(view.events)
    reached = Counter((u, t) for u, _, t in set(rows))
    assert found["recipients"] == pytest.approx(geometric_mean(reached[u, t] for u, _, t in set(rows)))
    now = [graph_of(LOG.take(LOG.time == time)) for time in np.unique(LOG.time)]
    assert 0 < found["gatherings"] == np.mean([bool(set(g[u]) & set(g[v])) for g in now for u, v in g.edges])
    met, delays = defaultdict(dict), []
    for u, v, t in rows:
        if v not in met[u]:
            if common := met[u].keys() & met[v].keys():
                delays.append(t - max(max(met[u][w], met[v][w]) for w in common))
            met[u][v] = met[v][u] = t
    assert sample_of(found["closure_delay"]) == sorted(delays)


def people(seed, habit=None, count=3000):
    """Random events among 120 people, who may have one habit."""
    rng = np.random.default_rng(seed)
    u = rng.integers(120, size=count)
    v, t = (u + rng.integers(1, 9, count)) % 120, rng.integers(DAYS * DAY, size=count)
    lead, place = np.arange(count) // 3 * 3, np.arange(count) % 3  # events in threes
    match habit:
        case "senders":
            u = u // 2 * 2
        case "run_length":
            u, v, t = u[lead], v[lead], t[lead] + place
        case "recipients":
            u, v, t = u[lead], (u[lead] + 1 + place) % 120, t[lead]
        case "gatherings" | "closure_delay":
            spread = 40 * (np.arange(count) // 3 % 25 + 1) if habit == "closure_delay" else 1
            u, v, t = u[lead] + place * spread, u[lead] + (place + 1) % 3 * spread, t[lead]
        case "gap_memory":
            t = np.where(rng.random(count) < 0.7, u // 10 * 5 * DAY + t // 1000, t)
        case "own_hours":
            t = t // DAY * DAY + u // 40 * 8 * 3600 + t % 7200
        case "tie_disparity":
            v = np.where(rng.random(count) < 0.7, u ^ 1, v)
        case "periodic_gaps":
            tie = np.arange(count) // 8
            u, v, t = (
                u[tie],
                (u[tie] + 1 + tie % 50) % 120,
                t[tie] % (7 * DAY) + np.arange(count) % 8 * 7 * DAY,
            )
    return EdgeLog.of(u, v, 1_600_000_000 + t, DATED)


def figure(name, real, network):
    real = view_of(real)
    ours, theirs = (
        next(
            item
            for module in (habits, groups, detection)
            for item in module.measure(log, real)
            if item.metric.name == name
        )
        for log in (real, view_of(network))
    )
    return judge(ours, theirs, theirs, 1)


HABITS = (
    "senders run_length recipients gatherings closure_delay gap_memory own_hours tie_disparity periodic_gaps"
)


@pytest.mark.parametrize("habit", HABITS.split())
def test_a_habit_is_lost_where_it_is_broken_and_only_there(habit):
    real = people(0, habit)
    assert figure(habit, real, people(1)).lost
    assert not figure(habit, real, people(1, habit)).lost


def test_a_classifier_tells_unlike_events_apart_and_like_ones_not():
    real = people(0, "run_length")
    assert figure("detection", real, people(1, "run_length")).synthetic < 0.56
    assert figure("detection", real, people(1)).synthetic > 0.95


def test_the_headline_names_a_loss_however_small_the_error():
    real = people(0, "recipients")
    assert report_on(real, people(1, "recipients")).closeness == "Very close"
    apart = people(1, "recipients")
    report = report_on(real, EdgeLog.of(apart.source, apart.target, apart.time + np.arange(3000), DATED))
    report.error = 0.01
    assert report.closeness == "Close, with losses"
    assert "\nRecipients per message: " in str(report)
    assert '<a href="#recipients">More</a>' in report.html()
