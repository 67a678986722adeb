"""Joining the parts of a larger network: which ties cross between them, and which hubs they share.

Parts are Weave's replicas, TagGen's repeats of the log, or the copies of a lift. Each is given as its
distinct ties a[k], b[k], with the `weight` of each in events.
"""

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.triangles import count_triangles

TIES, EVENTS, TRIANGLES = 0.2, 0.1, 0.03
"""The largest shares that crossing may touch. More mix the parts better, and keep less clustering."""
FEWEST = 8
"""Crossing ties, whatever they cost, so that the parts of a small, dense network are joined too."""
HUBS, HUB_SHARE = 32, 0.5
"""The nodes that grow: at most so many, each with at least this share of the largest one's events."""


def crossing_ties(a: Ints, b: Ints, weight: Ints, free: Bools, rng: np.random.Generator) -> Ints:
    """Of the `free` ties, light ones in few triangles, the best first. A leaf's tie joins nothing."""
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


def growing_hubs(a: Ints, b: Ints, weight: Ints) -> Ints:
    """The nodes with the most events with others, the busiest first.

    No two are tied, or that tie of every part would fall on one pair. For that reason their loops stay too.
    """
    activity = np.bincount(np.concatenate([a, b]), np.tile(weight * (a != b), 2))
    hubs, barred = [], activity < max(HUB_SHARE * activity.max(initial=0), 1)
    for node in np.argsort(-activity, kind="stable")[:HUBS].tolist():
        if not barred[node]:
            hubs.append(node)
            barred[b[a == node]] = barred[a[b == node]] = True
    return np.array(hubs, np.int64)


def sharing_hubs(parts: int, scale: float, hub_growth: float) -> int:
    """How many parts in a row have their hubs in common, so that these grow by scale ** hub_growth."""
    return max(round(parts * scale ** (hub_growth - 1)), 1)
