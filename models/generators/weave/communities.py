"""Communities by the Louvain method (Blondel et al., 2008)."""

import numpy as np
from scipy import sparse

from tempoloom.models.compiled import kernel
from tempoloom.models.generators.weave.primitives import Doubles
from tempoloom.models.log import Ints

_SWEEPS = 8


def louvain(graph: sparse.csr_array, rng: np.random.Generator) -> Ints:
    """Label the nodes of a symmetric matrix."""
    community = np.arange(graph.shape[0])
    while graph.nnz:
        size = graph.shape[0]
        starts, others = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
        moved = _move_nodes(starts, others, graph.data, graph.sum(axis=1), rng.permutation(size))
        kept, label = np.unique(moved, return_inverse=True)
        if len(kept) == size:
            break
        community = label[community]
        merge = sparse.csr_array((np.ones(size), (np.arange(size), label)))
        graph = (merge.T @ graph @ merge).tocsr()
    return community


@kernel
def _move_nodes(starts: Ints, others: Ints, weights: Doubles, strength: Doubles, order: Ints) -> Ints:
    label, volume, total = np.arange(len(order)), strength.copy(), strength.sum()
    pull = np.zeros(len(order))
    for _ in range(_SWEEPS):
        for node in order:
            for k in range(starts[node], starts[node + 1]):
                if others[k] != node:
                    pull[label[others[k]]] += weights[k]
            best = label[node]
            volume[best] -= strength[node]
            most = pull[best] - volume[best] * strength[node] / total
            for k in range(starts[node], starts[node + 1]):
                choice = label[others[k]]
                gain = pull[choice] - volume[choice] * strength[node] / total
                if gain > most + 1e-9:
                    best, most = choice, gain
                pull[choice] = 0.0
            label[node] = best
            volume[best] += strength[node]
    return label
