"""Random numbers for compiled loops without reference counts, which cannot hold a numpy Generator."""

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import step
from tempoloom.models.graph.splitmix import INCREMENT, scramble

RandomState = NDArray[np.uint64]
"""The state of a SplitMix64 generator."""

_scramble = step(scramble)


def new_random_state(rng: np.random.Generator) -> RandomState:
    return rng.integers(2**63, size=1).astype(np.uint64)


@step
def _bits(random: RandomState) -> int:
    """32 random bits."""
    random[0] += INCREMENT
    return int(np.int64(_scramble(random[0]) >> np.uint64(32)))


@step
def below(random: RandomState, stop: int) -> int:
    """A whole number from 0 to stop - 1."""
    return (_bits(random) * stop) >> 32


@step
def uniform(random: RandomState) -> float:
    """A number strictly between 0 and 1."""
    return (_bits(random) + 0.5) / 2.0**32
