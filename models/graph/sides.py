"""The two sides of a bipartite graph."""

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints


def second_side(source: Ints, target: Ints, node_count: int) -> Bools | None:
    """Which nodes are on the second side, if all the ties run between two sides."""
    receives = np.bincount(target, minlength=node_count) > 0
    if not receives[source].any():
        return receives
    from scipy import sparse  # slow to import
    from scipy.sparse.csgraph import connected_components

    # In the double cover a node meets its own twin if, and only if, an odd cycle is in reach.
    rows, columns = np.concatenate([source, target]), np.concatenate([target, source]) + node_count
    cover = sparse.coo_array((np.ones(len(rows), np.bool_), (rows, columns)), shape=(2 * node_count,) * 2)
    own, twin = connected_components(cover, directed=False)[1].reshape(2, -1)
    return None if (own == twin).any() else own > twin
