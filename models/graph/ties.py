"""The key of a tie: one number for two nodes, whatever the direction."""

from typing import Any

import numpy as np

from tempoloom.models.graph.arrays import Ints


def tie_keys(a: Any, b: Any) -> Ints:
    """For two nodes, or two arrays of them. Keys sort by the lower node, and then by the higher."""
    keys: Ints = np.int64(np.minimum(a, b)) << 32 | np.maximum(a, b)
    return keys


def tie_nodes(keys: Ints) -> tuple[Ints, Ints]:
    """The lower and the higher node of each key."""
    return keys >> 32, keys & 0xFFFFFFFF
