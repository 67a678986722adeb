"""Small cascade logs."""

import numpy as np

from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.mshgat.split import split
from tempoloom.models.scorers.trial import Trial

USERS = 60


def cascades(user, cascade, time):
    return EdgeLog.of(user, USERS + np.asarray(cascade), time, Layout(bipartite=True))


def random_log(seed=0, events=400):
    """Users repeat within cascades, and times repeat."""
    rng = np.random.default_rng(seed)
    return cascades(*rng.integers([USERS, 25, 150], size=(events, 3)).T)


def relays(count=150, length=6):
    """Each user hands on to the one seven places further. Cascades overlap, so recency tells little."""
    rng, place = np.random.default_rng(0), np.arange(length)
    user = (rng.integers(USERS, size=(count, 1)) + 7 * place) % USERS
    time = np.sort(rng.integers(10_000, size=(count, length)))
    return cascades(user.ravel(), np.arange(count).repeat(length), time.ravel())


def trial_of(log, parts=None):
    parts = parts or split(log, "cascade")
    friends = np.random.default_rng(0).integers(USERS, size=(100, 2))
    return Trial("ms-hgat", "cascade", log, parts, (log.take(parts.train),), friends, seed=0)
