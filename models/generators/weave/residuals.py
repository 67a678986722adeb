"""The account that wiring and polishing keep: how far each statistic is from its target."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.graph.arrays import Doubles


class Ledger(NamedTuple):
    """The energy is Σ weight · excess². A proposal writes what it would do into `change`."""

    excess: Doubles
    weight: Doubles
    change: Doubles


def new_ledger(excess: Doubles) -> Ledger:
    return Ledger(excess, np.zeros(len(excess)), np.zeros(len(excess)))


@step
def cost(ledger: Ledger, start: int, stop: int) -> float:
    """What the proposal adds to the energy, through the statistics from start to stop."""
    total = 0.0
    for k in range(unsigned(start), unsigned(stop)):
        total += ledger.weight[k] * ledger.change[k] * (2 * ledger.excess[k] + ledger.change[k])
    return total


@step
def commit(ledger: Ledger) -> None:
    for k in range(len(ledger.change)):
        ledger.excess[k] += ledger.change[k]


@step
def clear(ledger: Ledger) -> None:
    for k in range(len(ledger.change)):
        ledger.change[k] = 0.0
