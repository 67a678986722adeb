"""SplitMix64 (Steele, Lea and Flood, 2014), which serves as a hash and as a source of random bits."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Bits = TypeVar("Bits", np.uint64, NDArray[np.uint64])

INCREMENT = np.uint64(0x9E3779B97F4A7C15)
MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def scramble(bits: Bits) -> Bits:
    """The mixing function up to its last shift, after which the high 32 bits are well mixed."""
    bits = (bits ^ (bits >> np.uint64(30))) * MULTIPLIERS[0]
    return (bits ^ (bits >> np.uint64(27))) * MULTIPLIERS[1]
