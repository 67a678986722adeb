"""Random numbers for compiled loops without reference counts, which cannot hold a numpy Generator."""

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import step
from tempoloom.models.graph.splitmix import INCREMENT, scramble

Dice = NDArray[np.uint64]
"""The state of a SplitMix64 generator."""

_scramble = step(scramble)


def new_dice(rng: np.random.Generator) -> Dice:
    return rng.integers(2**63, size=1).astype(np.uint64)


@step
def _bits(dice: Dice) -> int:
    """32 random bits."""
    dice[0] += INCREMENT
    return int(np.int64(_scramble(dice[0]) >> np.uint64(32)))


@step
def below(dice: Dice, stop: int) -> int:
    """A whole number from 0 to stop - 1."""
    return (_bits(dice) * stop) >> 32


@step
def uniform(dice: Dice) -> float:
    """A number strictly between 0 and 1."""
    return (_bits(dice) + 0.5) / 2.0**32
