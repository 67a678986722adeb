"""Small logs with a planted pattern for each task."""

from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.evolvegcn.split import split
from tempoloom.models.scorers.targets import Target
from tempoloom.models.scorers.trial import Trial

NODES = 120


def communities(seed=0, events=1200):
    """Nodes meet within one of three teams. An event is flagged if its amount is high."""
    rng = np.random.default_rng(seed)
    source = rng.integers(NODES, size=events)
    target = (source + 3 * rng.integers(1, NODES // 3, size=events)) % NODES
    amount = rng.random(events)
    flagged = (amount > 0.7) ^ (rng.random(events) < 0.25)  # too noisy to count as a giveaway
    return replace(
        EdgeLog.of(source, target, np.sort(rng.integers(240, size=events)), Layout()),
        attributes=pl.DataFrame({"amount": amount, "label": flagged}),
        nodes=pl.DataFrame({"team": [f"team {node % 3}" for node in range(NODES)]}),
    )


def rising_stars(steps=20):
    """Three nodes become hubs in each step, and in the next they meet one another for the first time."""
    rng, events = np.random.default_rng(0), []
    for step in range(steps):
        for hub in range(3 * step, 3 * step + 3):
            events += [(hub, leaf, step) for leaf in rng.choice(range(3 * steps, NODES), 10, replace=False)]
        events += [(3 * step - a, 3 * step - b, step) for a, b in [(1, 2), (2, 3), (3, 1)] if step]
    return EdgeLog.of(*np.array(events).repeat(3, axis=0).T)


def trial_of(log, task, scorer="evolvegcn-o", parts=None):
    parts = parts or split(log, task)
    target, training = Target.of(log, parts, task), log.take(parts.train)
    return Trial(scorer, task, log, parts, (target.hide(training) if target else training,), None, seed=0)
