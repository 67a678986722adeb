"""DeepWalk (Perozzi et al., 2014) on the occurrence graph: skip-gram with negative sampling."""

import numpy as np

from tempoloom.models import progress
from tempoloom.models.compiled import hot, step
from tempoloom.models.generators.taggen.occurrences import Graph
from tempoloom.models.graph.arrays import Floats, Ints

DIMENSIONS = 32
PASSES = 5
"""Each starts one walk at every occurrence."""
LENGTH = 12
CONTEXT = 3
NEGATIVES = 2
"""Per pair, drawn in proportion to degree. A walk's positions share them, which spares reads from memory."""
RATE = 0.1


def embed(graph: Graph, rng: np.random.Generator) -> Floats:
    """[occurrences, DIMENSIONS] unit vectors, which are close where walks often meet both."""
    count = len(graph.offsets) - 1
    vectors = rng.standard_normal((count, DIMENSIONS), np.float32) / DIMENSIONS
    scratch = np.empty(LENGTH, np.int64), np.empty(NEGATIVES * CONTEXT, np.int64)
    for done in range(PASSES):
        progress.report("embedding occurrences", done / PASSES)
        _train(graph, vectors, rng.permutation(count), RATE * (1 - done / PASSES), *scratch, rng)
    return _unit(vectors)


def node_vectors(graph: Graph, embedding: Floats, nodes: int) -> Floats:
    """[nodes, DIMENSIONS]: the direction of the mean of each node's occurrences."""
    sums = np.zeros((nodes, DIMENSIONS), np.float32)
    np.add.at(sums, graph.node[graph.timeline[graph.offsets[:-1]]], embedding)
    return _unit(sums)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


@hot
def _train(
    graph: Graph,
    vectors: Floats,
    starts: Ints,
    rate: float,
    walk: Ints,
    negatives: Ints,
    rng: np.random.Generator,
) -> None:
    for start in starts:
        for draw in range(len(negatives)):
            negatives[draw] = graph.occurrence[int(rng.random() * len(graph.node))]
        walk[0] = start
        for position in range(1, LENGTH):
            here = walk[position] = _neighbour(graph, walk[position - 1], rng)
            for earlier in range(max(position - CONTEXT, 0), position):
                _pull(vectors, here, walk[earlier], 1, rate)
            for negative in negatives:
                _pull(vectors, here, negative, 0, rate)


@step
def _neighbour(graph: Graph, occurrence: int, rng: np.random.Generator) -> int:
    """Across one of the occurrence's bursts, or the same node's previous or next occurrence."""
    low, high = graph.offsets[occurrence], graph.offsets[occurrence + 1]
    place = low - 1 + int(rng.random() * (high - low + 2))
    visit = graph.timeline[min(max(place, 0), len(graph.timeline) - 1)]
    if graph.node[visit] != graph.node[graph.timeline[low]]:
        visit = graph.timeline[low + int(rng.random() * (high - low))]
    return int(graph.occurrence[visit ^ 1 if graph.occurrence[visit] == occurrence else visit])


@step
def _pull(vectors: Floats, a: int, b: int, label: int, rate: float) -> None:
    """One gradient step on the logistic loss of a pair."""
    if a == b:
        return
    first, second, dot = vectors[a], vectors[b], np.float32(0)
    for i in range(len(first)):
        dot += first[i] * second[i]
    size = np.float32(rate * (label - 1 / (1 + np.exp(-dot))))
    for i in range(len(first)):  # with a constant bound, the loop would be unrolled and not vectorised
        first[i], second[i] = first[i] + size * second[i], second[i] + size * first[i]
