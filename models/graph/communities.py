"""Communities by the Louvain method (Blondel et al., 2008)."""

import numpy as np
from scipy.sparse import csr_array

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Floats, Ints

SWEEPS = 12
SETTLED = 0.002
"""A level ends with the first sweep that moves no more than this share of its nodes."""


def louvain(
    a: Ints, b: Ints, nodes: int, weight: Floats | None = None, rng: np.random.Generator | None = None
) -> Ints:
    """Each node's community, numbered from 0, in the graph of the undirected ties a[k], b[k].

    The weights of a repeated tie add up, and self-loops are ignored. Nodes are visited in the order of
    their numbers or, given `rng`, in a random one.
    """
    graph = _symmetric(a, b, np.ones(len(a)) if weight is None else weight.astype(np.float64), nodes)
    membership, strength = np.arange(nodes), graph.sum(axis=1)
    while graph.nnz:
        count = len(strength)
        order = np.arange(count) if rng is None else rng.permutation(count)
        offsets, neighbours = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
        moved = _move_nodes(offsets, neighbours, graph.data, strength, order)
        community = (np.cumsum(np.bincount(moved) > 0) - 1)[moved]
        if community.max() + 1 == count:
            break
        membership, strength = community[membership], np.bincount(community, strength)
        # Each tie stands in the matrix twice.
        ends = np.repeat(community, np.diff(offsets)), community[neighbours]
        graph = _symmetric(*ends, graph.data / 2, len(strength))
    return membership


def _symmetric(a: Ints, b: Ints, weight: Floats, nodes: int) -> csr_array:
    apart = a != b
    one_way = csr_array((weight[apart], (a[apart], b[apart])), (nodes, nodes))
    return (one_way + one_way.T).tocsr()


@kernel
def _move_nodes(offsets: Ints, neighbours: Ints, weight: Floats, strength: Floats, order: Ints) -> Ints:
    """Move each node to the neighbouring community that raises modularity most, until few move."""
    community, mass, total = np.arange(len(order)), strength.copy(), strength.sum()
    pull = np.zeros(len(order))  # the weight from the current node to each community
    for _ in range(SWEEPS):
        moved = 0
        for node in order:
            for entry in range(offsets[node], offsets[node + 1]):
                pull[community[neighbours[entry]]] += weight[entry]
            best = community[node]
            mass[best] -= strength[node]
            best_gain = pull[best] * total - mass[best] * strength[node]
            for entry in range(offsets[node], offsets[node + 1]):
                other = community[neighbours[entry]]
                gain = pull[other] * total - mass[other] * strength[node]
                if pull[other] and gain > best_gain:
                    best, best_gain = other, gain
                pull[other] = 0
            moved += best != community[node]
            community[node] = best
            mass[best] += strength[node]
        if moved <= SETTLED * len(order):
            break
    return community
