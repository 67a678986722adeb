"""The k-cores: how dense the middle of the graph is."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.report.metrics.distribution import Distribution
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import gather
from tempoloom.models.report.views.graph import Adjacency, Graph
from tempoloom.models.report.views.view import View

DEEPEST = Number(
    "max_core", "Deepest core", "The largest k for which some nodes each have k partners among them."
)
CORES = Distribution(
    "cores",
    "Cores",
    "The share of nodes in a core whose nodes all have at least this many partners inside it.",
    x_title="core partners",
    tail=True,
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    core = core_numbers(log.graph)
    yield DEEPEST.of(core.max())
    yield CORES.of_sample(core)


def core_numbers(graph: Graph) -> Ints:
    core = graph.degree.copy()
    queue, first = gather(core, int(core.max()) + 1)
    place = np.empty_like(queue)
    place[queue] = np.arange(len(queue))
    _peel(graph.adjacency, core, queue, place, first)
    return core


@kernel
def _peel(graph: Adjacency, degree: Ints, queue: Ints, place: Ints, first: Ints) -> None:
    """Batagelj and Zaveršnik (2003). The queue stays sorted by degree, and degree d begins at first[d]."""
    for turn in range(len(queue)):
        node = queue[turn]
        for entry in range(graph.offsets[node], graph.offsets[node + 1]):
            other = graph.neighbours[entry]
            if degree[other] > degree[node]:
                front = first[degree[other]]
                displaced = queue[front]
                queue[front], queue[place[other]] = other, displaced
                place[displaced], place[other] = place[other], front
                first[degree[other]] += 1
                degree[other] -= 1
