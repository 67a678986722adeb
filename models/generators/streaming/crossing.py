"""Which ties of a base network lead from one of its copies into another."""

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.triangles import count_triangles

TIES, EVENTS, TRIANGLES = 0.2, 0.1, 0.03
"""The largest shares that crossing may touch. More mix the copies better, and keep less clustering."""
FEWEST = 8
"""Crossing ties, whatever they cost, so that the copies of a small, dense network are joined too."""


def crossing_ties(a: Ints, b: Ints, weight: Ints, free: Bools, rng: np.random.Generator) -> Ints:
    """Of the ties a[k], b[k] that are `free`, light ones in few triangles. A leaf's tie joins nothing."""
    tied = np.flatnonzero(a != b)
    a, b, weight = a[tied], b[tied], weight[tied]
    degree = np.bincount(np.concatenate([a, b]))
    triangles = count_triangles(a, b)
    pairs = np.maximum(degree * (degree - 1), 1)
    clustering = triangles * (1 / pairs[a] + 1 / pairs[b])
    # A triangle breaks with any one of its three ties.
    harms = [3 * each / max(each.sum(), 1e-9) / TRIANGLES for each in (triangles, clustering)]
    harm = np.array([*harms, weight / max(weight.sum(), 1) / EVENTS])
    order = rng.permutation(np.flatnonzero(free[tied] & (np.minimum(degree[a], degree[b]) > 1)))
    order = order[np.argsort(harm.sum(0)[order], kind="stable")]
    affordable = np.count_nonzero(harm[:, order].cumsum(1).max(0) <= 1)
    return np.asarray(tied[order[: max(min(affordable, round(TIES * len(tied))), FEWEST)]])
