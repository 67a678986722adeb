"""Residuals: how far each statistic is from its target. The energy is Σ weight · residual²."""

from typing import Any, NamedTuple

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.graph.arrays import Doubles


class Residuals(NamedTuple):
    """Of statistics of which a proposal changes many. It writes what it would do into `change`."""

    residual: Doubles
    weight: Doubles
    change: Doubles
    named: Any
    """The memory of `change`, with a field per statistic."""
    cheap: int
    """The cells that come before the dear statistics."""


@step
def cheap_rise(residuals: Residuals) -> float:
    """What the proposal adds to the energy through the cheap statistics."""
    return _rise(residuals, 0, residuals.cheap)


@step
def dear_rise(residuals: Residuals) -> float:
    return _rise(residuals, residuals.cheap, len(residuals.change))


@step
def _rise(residuals: Residuals, start: int, stop: int) -> float:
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


class Histogram(NamedTuple):
    """The residuals of many cells, of which a proposal changes few. It enters them, and may undo them."""

    residual: Doubles
    weight: Doubles


@step
def enter(histogram: Histogram, cell: int, change: float) -> float:
    """Change a cell, and return what that adds to the energy."""
    histogram.residual[cell] += change
    return float(histogram.weight[cell] * change * (2 * histogram.residual[cell] - change))
