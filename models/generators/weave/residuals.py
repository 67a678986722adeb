"""The residuals of wiring and refinement: how far each statistic is from its target."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.graph.arrays import Doubles


class Residuals(NamedTuple):
    """The energy is Σ weight · residual². A proposal writes what it would do into `change`."""

    residual: Doubles
    weight: Doubles
    change: Doubles


def new_residuals(value: Doubles, target: Doubles) -> Residuals:
    """A target of NaN is none, and must get no weight."""
    return Residuals(np.nan_to_num(value - target), np.zeros(len(value)), np.zeros(len(value)))


@step
def cost(residuals: Residuals, start: int, stop: int) -> float:
    """What the proposal adds to the energy, through the statistics from start to stop."""
    total = 0.0
    for k in range(unsigned(start), unsigned(stop)):
        total += residuals.weight[k] * residuals.change[k] * (2 * residuals.residual[k] + residuals.change[k])
    return total


@step
def commit(residuals: Residuals) -> None:
    for k in range(len(residuals.change)):
        residuals.residual[k] += residuals.change[k]


@step
def clear(residuals: Residuals) -> None:
    for k in range(len(residuals.change)):
        residuals.change[k] = 0.0
