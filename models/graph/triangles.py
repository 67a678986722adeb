"""The triangles of a graph. Each tie points to its larger node, so no hub pairs up its neighbours."""

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Ints, grouped, offsets


def count_triangles(a: Ints, b: Ints) -> Ints:
    """Per tie a[k], b[k], the triangles that it is in. No tie may be a loop, or be listed twice."""
    return np.asarray(triangles_by_side(a, b).sum(axis=0))


def triangles_by_side(a: Ints, b: Ints) -> Ints:
    """[side, tie]: the triangles in which a tie is that side.

    With a triangle's nodes in order of degree, and then of number, its sides join the first to the second,
    the second to the third, and the first to the third.
    """
    rank = grouped(grouped(np.bincount(np.concatenate([a, b]))))
    low, high = np.minimum(rank[a], rank[b]), np.maximum(rank[a], rank[b])
    order, counts = grouped(low), np.empty((3, len(a)), np.int64)
    counts[:, order] = _forward(offsets(np.bincount(low, minlength=len(rank))), high[order])
    return counts


@kernel
def _forward(starts: Ints, head: Ints) -> Ints:
    counts, tie_to = np.zeros((3, len(head)), np.int64), np.full(len(starts), -1)
    for node in range(len(starts) - 1):
        for tie in range(starts[node], starts[node + 1]):
            tie_to[head[tie]] = tie
        for tie in range(starts[node], starts[node + 1]):
            for onward in range(starts[head[tie]], starts[head[tie] + 1]):
                closing = tie_to[head[onward]]
                if closing >= starts[node]:
                    counts[0, tie] += 1
                    counts[1, onward] += 1
                    counts[2, closing] += 1
    return counts
