"""Statistics that add up a vector per tie. None is longer than the sensitivity, which proves it."""

from collections.abc import Callable
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.differential.ties import Ties
from tempoloom.models.graph.arrays import Doubles, Ints

DAY = 86_400
WEIGHTS = np.array([1, 2, 3, 6, 16, 45, 128, 362, 1448, 11585])
"""The least weight in each cell. Cells widen towards the tail, where few ties must show through the noise."""
CLASSES = np.array([1, 2, 3, 6, 16, 64])
"""The least weight of each class of ties."""
COHORTS = np.array([1, 2, 6])
"""Likewise, for the coarser classes by which births are counted."""
CROWDS = 6.0 ** np.arange(1, 9)
"""The least number of close triples of events in each cell."""
ONE_WAY, MUTUAL, LOOP = range(3)
STEPS = np.array([1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 5, 10, 20, 60, 300, 900, 1800, 3600, DAY])
"""The grids that can be found. Each divides the next."""


class Statistic(NamedTuple):
    of: Callable[[Ties], NDArray[Any] | float]
    """Its shape does not depend on the ties."""
    sensitivity: float
    """The most that adding or removing one tie can move it, in the L2 norm."""


def cell_of(values: NDArray[Any], edges: NDArray[Any]) -> Ints:
    """The last edge that each value has reached, or -1."""
    return np.searchsorted(edges, values, side="right") - 1


def votes(shape: tuple[int, ...], cells: Callable[[Ties], tuple[Ints, ...]]) -> Statistic:
    """A table in which each tie adds 1 to its cell. One whose cell is outside the table adds nothing."""

    def count(ties: Ties) -> Ints:
        index = np.array(cells(ties), np.int64)
        inside = ((index >= 0) & (index < np.array(shape)[:, None])).all(axis=0)
        flat = np.ravel_multi_index(tuple(index[:, inside]), shape)
        return np.bincount(flat, minlength=int(np.prod(shape))).reshape(shape)

    return Statistic(count, 1)


def _clipped_sum(tie: Ints, cell: Ints, cells: int, least: Doubles) -> Doubles:
    """The sum of the ties' histograms, each divided by its L2 norm or, if that is more, by its `least`."""
    keys, counts = np.unique(tie * cells + cell, return_counts=True)
    tie, cell = np.divmod(keys, cells)
    norm = np.sqrt(np.bincount(tie, counts**2.0, len(least)))
    return np.bincount(cell, counts / np.maximum(norm, least)[tie], cells).astype(np.float64)


def context(seconds: NDArray[Any], blank_end: NDArray[Any], hours: int) -> Ints:
    """Per event, a cell for its blank end and for its part of a day that has so many."""
    return np.asarray(blank_end.astype(np.int64) * hours + seconds // (DAY // hours) % hours, np.int64)


def contingency(first: Ints, second: Ints, shape: tuple[int, int], cap: float) -> Statistic:
    """Events by two cells that each has, as in `activity`. One that is outside the table adds nothing."""

    def count(ties: Ties) -> Doubles:
        inside = (first >= 0) & (first < shape[0]) & (second >= 0) & (second < shape[1])
        cell, least = (first * shape[1] + second)[inside], np.full(len(ties), cap)
        return _clipped_sum(ties.tie[inside], cell, shape[0] * shape[1], least).reshape(shape)

    return Statistic(count, 1)


def tie_count() -> Statistic:
    return Statistic(len, 1)


def grids() -> Statistic:
    """Ties by the coarsest of `STEPS` that all their times lie on."""

    def cells(ties: Ties) -> tuple[Ints]:
        coarsest, slack = np.zeros(len(ties), np.int64), 2 * np.spacing(np.abs(ties.time)) + 1e-9
        for k, step in enumerate(STEPS):
            off = np.abs(ties.time - np.rint(ties.time / step) * step) > slack
            coarsest[np.bincount(ties.tie[off], minlength=len(ties)) == 0] = k
        return (coarsest,)

    return votes((len(STEPS),), cells)


def first_times(edges: Doubles) -> Statistic:
    """Ties by the time of their first event."""
    return votes((len(edges) - 1,), lambda ties: (cell_of(ties.first, edges),))


def reach(centre: float, edges: Doubles) -> Statistic:
    """[side, cell]: ties by how long before a time they begin, and by how long after it they end."""
    before = votes((len(edges) - 1,), lambda ties: (cell_of(centre - ties.first, edges),))
    after = votes((len(edges) - 1,), lambda ties: (cell_of(ties.last - centre, edges),))
    return Statistic(lambda ties: np.array([before.of(ties), after.of(ties)]), sqrt(2))


def activity(cells: int, cell: Callable[[NDArray[Any]], NDArray[Any]], cap: float) -> Statistic:
    """Events by the cell of their time, in units of `cap`. A heavy tie counts for less than its events."""

    def count(ties: Ties) -> Doubles:
        index = cell(ties.time).astype(np.int64).clip(0, cells - 1)
        return _clipped_sum(ties.tie, index, cells, np.full(len(ties), cap))

    return Statistic(count, 1)


def weights() -> Statistic:
    return votes((len(WEIGHTS),), lambda ties: (cell_of(ties.weight, WEIGHTS),))


def kinds() -> Statistic:
    """[class, kind]: one-way ties, mutual ones and loops."""

    def cells(ties: Ties) -> tuple[Ints, Ints]:
        mutual = ties.sent.reshape(-1, 2).all(axis=1)
        return cell_of(ties.weight, CLASSES), np.select([ties.is_loop, mutual], [LOOP, MUTUAL], ONE_WAY)

    return votes((len(CLASSES), 3), cells)


def loops(cap: float) -> Statistic:
    """The events of true loops, those with a blank source and those with a blank target, as in `activity`."""

    def count(ties: Ties) -> Doubles:
        own = ties.is_loop[ties.tie]
        return _clipped_sum(ties.tie[own], ties.blank_ends[own], 3, np.full(len(ties), cap))

    return Statistic(count, 1)


def births(edges: Doubles) -> Statistic:
    """[cohort, cell]: ties by the time of their first event."""
    shape = len(COHORTS), len(edges) - 1
    return votes(shape, lambda ties: (cell_of(ties.weight, COHORTS), cell_of(ties.first, edges)))


def lifetimes(edges: Ints) -> Statistic:
    """[class from the third on, cell]: ties by the time from their first event to their last."""
    shape = len(CLASSES) - 2, len(edges) - 1
    return votes(
        shape, lambda ties: (cell_of(ties.weight, CLASSES) - 2, cell_of(ties.last - ties.first, edges))
    )


def gaps(edges: Ints, turns: bool) -> Statistic:
    """[class from the second on, cell, whether the direction turns]: the gaps within ties.

    A tie's gaps add up to 2 where its L2 norm allows, so that spread-out ties do not outweigh the others.
    """
    shape = len(CLASSES) - 1, len(edges) - 1, 1 + turns

    def count(ties: Ties) -> Doubles:
        inside = np.diff(ties.tie) == 0
        tie, gap, turn = ties.tie[1:][inside], np.diff(ties.time)[inside], np.diff(ties.reply)[inside] != 0
        index = cell_of(ties.weight, CLASSES)[tie] - 1, cell_of(gap, edges), turn.astype(np.int64)
        cell = np.ravel_multi_index(index, shape, mode="clip")
        return _clipped_sum(tie, cell, int(np.prod(shape)), (ties.weight - 1) / 2).reshape(shape)

    return Statistic(count, 1)


def crowding(span: int) -> Statistic:
    """Ties by how many sets of three of their events lie within `span`."""

    def cells(ties: Ties) -> tuple[Ints]:
        keys = ties.tie << 35 | ties.time
        later = np.searchsorted(keys, keys + span, side="right") - np.arange(len(keys)) - 1
        triples = np.bincount(ties.tie, later * (later - 1) / 2, len(ties))
        return (cell_of(triples, CROWDS),)

    return votes((len(CROWDS),), cells)
