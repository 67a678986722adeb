"""Which ties of a base network lead from one of its copies into another."""

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Bools, Ints, grouped, offsets

TIES, EVENTS, TRIANGLES = 0.2, 0.1, 0.03
"""The largest shares that crossing may touch. More mix the copies better, and keep less clustering."""
FEWEST = 8
"""Crossing ties, whatever they cost, so that the copies of a small, dense network are joined too."""


def crossing_ties(a: Ints, b: Ints, weight: Ints, free: Bools, rng: np.random.Generator) -> Ints:
    """Of the ties a[k], b[k] that are `free`, light ones in few triangles. A leaf's tie joins nothing."""
    tied = np.flatnonzero(a != b)
    a, b, weight = a[tied], b[tied], weight[tied]
    degree = np.bincount(np.concatenate([a, b]))
    triangles = count_triangles(a, b, degree)
    pairs = np.maximum(degree * (degree - 1), 1)
    clustering = triangles * (1 / pairs[a] + 1 / pairs[b])
    # A triangle breaks with any one of its three ties.
    harms = [3 * each / max(each.sum(), 1e-9) / TRIANGLES for each in (triangles, clustering)]
    harm = np.array([*harms, weight / max(weight.sum(), 1) / EVENTS])
    order = rng.permutation(np.flatnonzero(free[tied] & (np.minimum(degree[a], degree[b]) > 1)))
    order = order[np.argsort(harm.sum(0)[order], kind="stable")]
    affordable = np.count_nonzero(harm[:, order].cumsum(1).max(0) <= 1)
    return np.asarray(tied[order[: max(min(affordable, round(TIES * len(tied))), FEWEST)]])


def count_triangles(a: Ints, b: Ints, degree: Ints) -> Ints:
    """Per tie. Each points to its end of higher degree, so that a hub's neighbours are never paired up."""
    upward = (degree[a] < degree[b]) | ((degree[a] == degree[b]) & (a < b))
    low, high = np.where(upward, a, b), np.where(upward, b, a)
    order, counts = grouped(low), np.empty(len(a), np.int64)
    counts[order] = _triangles(offsets(np.bincount(low, minlength=len(degree))), high[order])
    return counts


@kernel
def _triangles(starts: Ints, head: Ints) -> Ints:
    counts, tie_to = np.zeros(len(head), np.int64), np.full(len(starts), -1)
    for node in range(len(starts) - 1):
        for tie in range(starts[node], starts[node + 1]):
            tie_to[head[tie]] = tie
        for tie in range(starts[node], starts[node + 1]):
            for onward in range(starts[head[tie]], starts[head[tie] + 1]):
                closing = tie_to[head[onward]]
                if closing >= starts[node]:
                    counts[tie] += 1
                    counts[onward] += 1
                    counts[closing] += 1
    return counts
