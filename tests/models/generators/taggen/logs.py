"""Logs with a known shape, and short ways to run TagGen's steps on them."""

from functools import cache
from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st

from tempoloom.models.generators import taggen
from tempoloom.models.generators.taggen import training
from tempoloom.models.generators.taggen.occurrences import Real
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions

GROUP = 15
NODES = 10 * GROUP

rows = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(-5, 30)), max_size=40).map(
    lambda drawn: [(u, v, t + 9 * day) for u, v, t in drawn for day in range(4)] + [(8, 9, 3), (10, 11, 4)]
)


def log_of(events, directed=True):
    """A log with no idle node, as `fit` expects."""
    source, target, time = np.array(events).T
    ends = np.unique([source, target], return_inverse=True)[1].reshape(2, -1)
    return EdgeLog.of(*ends, time, Layout(directed=directed))


@cache
def communities():
    """Bursts of talk inside groups of GROUP nodes, on a grid of 20 ticks."""
    rng = np.random.default_rng(0)
    events = []
    for start in rng.integers(50_000, size=1200):
        pair = GROUP * rng.integers(NODES // GROUP) + rng.choice(GROUP, 2, replace=False)
        events += [(*rng.permutation(pair), 7 + 20 * (start + step)) for step in range(rng.geometric(0.5))]
    return log_of(events)


@cache
def fitted_communities():
    return taggen.fit(communities(), FitOptions(), np.random.default_rng(0))


def real_of(log):
    return Real.of(Events(log.source, log.target, log.time), log.layout.directed)


def fit(log):
    """With next to no training: what a network must keep does not rest on the discriminator."""
    with patch.multiple(training, STEPS=2, CHECK_EVERY=2):
        return taggen.fit(log, FitOptions(), np.random.default_rng(0))


def sample(state, seed=0, **options):
    return next(taggen.sample(state, SampleOptions(**options), None, np.random.default_rng(seed)))


def triples(log):
    return list(zip(log.source.tolist(), log.target.tolist(), log.time.tolist(), strict=True))


def share_in_community(network):
    return np.mean(network.source // GROUP == network.target // GROUP)
