from dataclasses import replace

import numpy as np

from tempoloom.models.layout import Layout
from tempoloom.models.log import BlankEnd, EdgeLog


def messages(ties=1500, nodes=250, span=5000, layout=None, sides=False, seed=0):
    """Ties between near nodes, with heavy-tailed weights, in bursts, that go both ways."""
    rng = np.random.default_rng(seed)
    a = rng.integers(nodes, size=ties)
    b = (a + rng.geometric(0.1, ties)) % nodes + nodes * sides
    weight = np.ceil(rng.lognormal(0.5, 1.1, ties)).astype(int)
    a, b, born = a.repeat(weight), b.repeat(weight), rng.integers(span, size=ties).repeat(weight)
    back = (rng.random(len(a)) < 0.3) & (not sides)
    time = (born + rng.exponential(span / 100, len(a)).astype(int)) % span
    return EdgeLog.of(np.where(back, b, a), np.where(back, a, b), time, layout or Layout())


def with_blank_ends(log, sources=0.1, targets=0.3):
    """The log with these shares of its sources and of its targets blank."""
    blank = np.random.default_rng(0).choice(3, len(log), p=[1 - sources - targets, sources, targets])
    source = np.where(blank == BlankEnd.SOURCE, log.target, log.source)
    target = np.where(blank == BlankEnd.TARGET, log.source, log.target)
    return replace(log, source=source, target=target, blank_end=blank.astype(np.int8))
