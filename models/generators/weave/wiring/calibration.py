"""Statistics that no swap can price: each is steered through a local proxy, and measured now and then.

The number of components has the lone pairs as its proxy, and modularity the ties inside planted communities.
"""

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.weave.wiring.graph import Graph
from tempoloom.models.generators.weave.wiring.statistics import SNAPSHOTS, Tables
from tempoloom.models.graph.arrays import Doubles, Index
from tempoloom.models.graph.communities import louvain


def modularity(graph: Graph) -> float:
    """The ties inside the communities that Louvain finds, beyond those that chance would put there."""
    a, b = graph.node.reshape(-1, 2).astype(np.int64).T
    community = louvain(a, b, len(graph.seats) - 1)
    ends = np.bincount(community[graph.node]).astype(np.float64)
    return float(np.sum(community[a] == community[b]) - ends @ ends / (4 * len(a)))


def components(graph: Graph, tables: Tables) -> Doubles:
    """Per snapshot, its connected components."""
    counts = np.zeros(SNAPSHOTS)
    _count_components(graph, tables, np.empty(len(tables.nodes), np.int32), counts)
    return counts


@hot
def _count_components(graph: Graph, tables: Tables, parent: Index, counts: Doubles) -> None:
    """By union-find. A growing snapshot starts from the one before."""
    for snapshot in range(tables.load.shape[1]):
        fresh = snapshot <= SNAPSHOTS // 2
        if fresh:
            for node in range(len(parent)):
                parent[node] = -1
        else:
            counts[snapshot] = counts[snapshot - 1]
        for plan in range(len(tables.plans)):
            bits = tables.plans[plan].snapshots
            if bits >> snapshot & 1 and (fresh or not bits >> (snapshot - 1) & 1):
                a, b = signed(graph.node[2 * plan]), signed(graph.node[2 * plan + 1])
                counts[snapshot] += int(parent[a] < 0) + int(parent[b] < 0)
                a, b = _root(parent, a), _root(parent, b)
                counts[snapshot] -= a != b
                parent[a] = b


@step
def _root(parent: Index, node: int) -> int:
    if parent[node] < 0:
        parent[node] = node
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = signed(parent[node])
    return node
