"""Connected components."""

import numpy as np

from tempoloom.models.graph.arrays import Index, Ints


def components(a: Ints | Index, b: Ints | Index, nodes: int) -> Ints:
    """Each node's component, numbered from 0, in the graph of the undirected ties a[k], b[k]."""
    from scipy.sparse import coo_array, csgraph  # slow to import

    graph = coo_array((np.ones(len(a), np.bool_), (a, b)), shape=(nodes, nodes))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.int64)
