"""The two sides of a bipartite graph."""

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.components import components


def second_side(source: Ints, target: Ints, node_count: int) -> Bools | None:
    """Which nodes are on the second side, if all the ties run between two sides."""
    receives = np.bincount(target, minlength=node_count) > 0
    if not receives[source].any():
        return receives
    # In the double cover a node meets its own twin if, and only if, an odd cycle is in reach.
    rows, columns = np.concatenate([source, target]), np.concatenate([target, source]) + node_count
    own, twin = components(rows, columns, 2 * node_count).reshape(2, -1)
    return None if (own == twin).any() else own > twin
