"""Small logs with known habits, and a way to weave them."""

from itertools import islice

import numpy as np

from tempoloom.models.generators import weave
from tempoloom.models.generators.method import Period
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions


def log_of(source, target, time, directed=True):
    """A log in which every node has an event, as a method expects."""
    number = np.unique(np.concatenate([source, target]), return_inverse=True)[1]
    return EdgeLog.of(number[: len(time)], number[len(time) :], time, Layout(directed=directed))


def chats(nodes=120, talks=500, seed=0, directed=True):
    """Short conversations, mostly inside groups of 20, with replies and a long night after each day."""
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(talks):
        a = int(nodes * rng.random() ** 1.5)
        b = a // 20 * 20 + rng.integers(20) if rng.random() < 0.85 else rng.integers(nodes)
        time = 100_000 * rng.integers(10) + rng.integers(30_000)
        for _ in range(rng.geometric(0.3) if a != b else 0):
            rows.append((a, b, time))
            a, b, time = b, a, time + 1 + int(rng.lognormal(4, 1.5)) % 2000
    return log_of(*np.array(rows).T, directed)


def fitted(log, seed=0):
    state = weave.fit(log, FitOptions(), np.random.default_rng(seed))
    weave.check(state)
    return state


def woven(log, scale=1.0, seed=0, cycles=None, later=0, hub_growth=0):
    """A network over the log's period or, `later` than that, over so many cycles."""
    state, period = fitted(log, seed), None
    if cycles:
        start, _, cycle = weave.own_period(state)
        period = Period(start + later, start + later + cycles * cycle, cycle)
    options = SampleOptions(scale=scale, hub_growth=hub_growth)
    events = Events(
        *np.hstack(
            list(islice(weave.sample(state, options, period, np.random.default_rng(seed)), cycles or 1))
        )
    )
    assert (np.diff(events.time) >= 0).all()
    assert period is None or ((period.start <= events.time) & (events.time < period.stop)).all()
    return EdgeLog.of(*events, log.layout)


def pairs(log):
    return [frozenset(pair) for pair in zip(log.source.tolist(), log.target.tolist(), strict=True)]


def degrees(log):
    return np.bincount([node for pair in set(pairs(log)) if len(pair) == 2 for node in pair])
