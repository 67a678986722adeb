"""How far apart nodes are."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import spaced
from tempoloom.models.report.views.graph import Adjacency
from tempoloom.models.report.views.view import View

STEPS = 3 * 10**7
FEWEST_STARTS = 32

DIAMETER = Number(
    "effective_diameter",
    "Effective diameter",
    "The steps within which 90% of connected pairs of nodes lie, interpolated.",
    sizing="bound",
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    graph = log.graph
    if len(graph) == 0:
        yield DIAMETER.skip("A log has no ties.")
        return
    tied = np.flatnonzero(graph.degree)
    starts = tied[spaced(len(tied), max(STEPS // len(graph), FEWEST_STARTS))]
    pairs = np.zeros(graph.node_count, np.int64)
    _search(graph.adjacency, starts, np.full(graph.node_count, -1), np.empty_like(pairs), pairs)
    within = np.trim_zeros(pairs, "b").cumsum()
    diameter = np.interp(0.9 * within[-1], within, np.arange(len(within)))
    yield DIAMETER.of(float(diameter), estimate=len(starts) < len(tied))


@kernel
def _search(graph: Adjacency, starts: Ints, distance: Ints, queue: Ints, pairs: Ints) -> None:
    """Count the nodes at each distance from each start, breadth first."""
    for start in starts:
        queue[0], distance[start] = start, 0
        done, found = 0, 1
        while done < found:
            node = queue[done]
            done += 1
            for entry in range(graph.offsets[node], graph.offsets[node + 1]):
                other = graph.neighbours[entry]
                if distance[other] < 0:
                    distance[other] = distance[node] + 1
                    pairs[distance[other]] += 1
                    queue[found] = other
                    found += 1
        for place in range(found):
            distance[queue[place]] = -1
