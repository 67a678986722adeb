"""Triangles and clustering."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import gather
from tempoloom.models.report.views.graph import Adjacency, Graph
from tempoloom.models.report.views.view import View

STEPS = 10**8
"""Past this much work, triangles are counted from a sample of the ties."""
NONE = "Neither log has a triangle."

TRIANGLES = Number(
    "triangles", "Triangles", "Sets of three nodes that are all tied.", sizing="count", floor=20, vacant=NONE
)
CLUSTERING = Number(
    "clustering",
    "Clustering",
    "The chance that two partners of a node are tied, averaged over nodes (0 with under two partners).",
    floor=0.1,
    vacant=NONE,
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    corners, stride = count_corners(log.graph)
    pairs = log.graph.degree * (log.graph.degree - 1) / 2
    yield TRIANGLES.of(corners.sum() / 3, estimate=stride > 1)
    yield CLUSTERING.of((corners / np.maximum(pairs, 1)).mean(), estimate=stride > 1)


def count_corners(graph: Graph) -> tuple[Ints, int]:
    """The triangles at each node, and one in how many ties they were counted from."""
    # Each tie points at its end of higher degree, so that no node has many ties to follow.
    flip = graph.degree[graph.low] > graph.degree[graph.high]
    tail, head = np.where(flip, graph.high, graph.low), np.where(flip, graph.low, graph.high)
    runs = gather(tail, graph.node_count)
    stride = 1 + int(runs.sizes[head].sum()) // STEPS
    corners = np.zeros(graph.node_count, np.int64)
    _close(Adjacency(runs.offsets, head[runs.order]), stride, np.full(graph.node_count, -1), corners)
    return corners * stride, stride


@kernel
def _close(upward: Adjacency, stride: int, reached_from: Ints, corners: Ints) -> None:
    offsets, neighbours = upward
    for a in range(len(corners)):
        for entry in range(offsets[a], offsets[a + 1]):
            reached_from[neighbours[entry]] = a
        for entry in range(offsets[a], offsets[a + 1]):
            if entry % stride:
                continue
            b, found = neighbours[entry], 0
            for onward in range(offsets[b], offsets[b + 1]):
                closes = reached_from[neighbours[onward]] == a
                corners[neighbours[onward]] += closes
                found += closes
            corners[a] += found
            corners[b] += found
