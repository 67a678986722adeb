"""How busy a log is over time, in no more detail than many nodes share.

The rate is a product of three histograms: over the day, the week and the whole log. Each bin holds enough
nodes that none of them stands out, and a silence counts only if many nodes stop for it.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, step
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, run_starts
from tempoloom.models.graph.events import Events

_EXPOSURE = 1 / 80
"""How much likelier than in the whole log two ends in one bin may be one node's. Less smooths more."""
_LARGE_BIN = 0.1
"""A bin with this share of all events may be twice as exposed. More flattens the trend of few nodes."""
_DUE = 0.5
"""Of a node, as a share of the mean events of those in its bin. More lets busy nodes shape the rate."""
_WITNESSES = 16
"""A silence lasts longer than the events of so many different nodes beside it took. Fewer find false ones."""
_EDGE = 2, 6
"""A silence swallows between so many of those events, so that no one's first or last event marks it."""
_LOOK = 4000
"""Events that are looked through for witnesses. More would find the silences beside longer monologues."""
_SEASON_BINS = 48, 168
"""The most bins in a day and in a week. The whole log's bins give the detail."""
_SEASON_EVENTS = 300_000
_MOST_SEASONS = 20_000


class Rate(NamedTuple):
    """A step function of the tick."""

    knots: Ints
    level: Doubles
    """Between each knot and the next."""

    def at(self, tick: Ints) -> Doubles:
        return self.level[np.searchsorted(self.knots, tick, side="right") - 1]

    def integral(self, tick: Ints | Doubles) -> Doubles:
        return np.interp(tick, self.knots, self._sums())

    def inverse(self, integral: Doubles) -> Ints:
        """The tick at which the integral is reached. The level there is never 0."""
        open_, sums = np.flatnonzero(self.level), self._sums()
        k = open_[(np.searchsorted(sums[open_], integral, side="right") - 1).clip(0)]
        tick = self.knots[k] + ((integral - sums[k]) / self.level[k]).astype(np.int64)
        return np.asarray(np.clip(tick, self.knots[k], self.knots[k + 1] - 1))

    def times(self, other: "Rate") -> "Rate":
        knots = np.sort(np.append(self.knots, other.knots[other.knots < self.knots[-1]]), kind="stable")
        knots = knots[run_starts(knots)[:-1]]
        return Rate(knots, self.at(knots[:-1]) * other.at(knots[:-1]))

    def _sums(self) -> Doubles:
        return np.concatenate([[0], np.cumsum(self.level * np.diff(self.knots))])


def estimate(events: Events, day: int, rng: np.random.Generator) -> tuple[Rate, Ints]:
    """The shape of the rate inside each bin of the whole log, and the edges of those bins.

    Times are ticks from 0, and a day has `day` of them, or 0 if the log knows no days.
    """
    span = int(events.time[-1]) + 1
    rate = Rate(np.array([0, span]), np.ones(1))
    chance = _chance(events)
    for season, most in zip((day, 7 * day), _SEASON_BINS, strict=True):
        if 1 < season < span < _MOST_SEASONS * season:
            rate = rate.times(_seasonal(events, rate, season, most, chance, rng))
    rate = _unless_empty(rate.times(_support(events, span, chance, rng)), rate, events.time)
    edges = _edges(events, rate.at(events.time) > 0, span, chance, 1)
    crowd = _thinned(events, edges, rng)
    supported = rate.at(crowd.time) > 0
    if not supported.any():
        return rate, edges
    finer = _edges(crowd, supported, span, _chance(crowd), 1)
    level = np.diff(np.searchsorted(crowd.time, finer)) / np.diff(rate.integral(finer))
    return rate.times(Rate(finer, level)), edges


def _chance(events: Events) -> float:
    """That two ends are one node's."""
    ends = np.bincount(np.concatenate([events.source, events.target]))
    return float(np.sum((ends / ends.sum()) ** 2))


def _thinned(events: Events, edges: Ints, rng: np.random.Generator) -> Events:
    """A sample of each bin's events in which no node has more than its due.

    A few busy nodes make a bin wide. The many others can still say when in it the crowd came.
    """
    home = np.tile(np.searchsorted(edges, events.time, side="right"), 2)
    keys = home << 32 | np.concatenate([events.source, events.target])
    cells, cell, counts = np.unique(keys, return_inverse=True, return_counts=True)
    due = _DUE * np.bincount(home) / np.bincount(cells >> 32).clip(1)
    kept = rng.random(len(events.time)) < (due[home] / counts[cell]).reshape(2, -1).min(axis=0)
    return Events(*(column[kept] for column in events))


def _seasonal(
    events: Events, rate: Rate, season: int, most: int, chance: float, rng: np.random.Generator
) -> Rate:
    """The factor by which each part of a season, a day or a week, is busier than `rate` has it."""
    source, target, time = (column[:: -(-len(column) // _SEASON_EVENTS)] for column in events)
    rows = np.argsort(time % season, kind="stable")
    source, target = source[rows], target[rows]
    offset, starts = time[rows] % season, np.arange(0, rate.knots[-1], season)

    def repeated(knots: Ints, level: Doubles) -> Rate:
        return Rate(np.append(starts[:, None] + knots[:-1], starts[-1] + season), np.tile(level, len(starts)))

    # The season is laid out three times, so that a silence may span its end.
    thrice = Events(
        np.tile(source, 3), np.tile(target, 3), np.r_[offset, offset + season, offset + 2 * season]
    )
    support = _support(thrice, 3 * season, chance, rng)
    knots = np.unique(support.knots.clip(season, 2 * season))
    shape = rate.times(repeated(knots - season, support.at(knots[:-1])))
    shape = _unless_empty(shape, rate, time)
    supported = shape.at(time)[rows] > 0  # times in order are found much faster
    edges = _edges(Events(source, target, offset), supported, season, chance, len(rows) // most)
    expected = np.diff(shape.integral(starts[:, None] + edges)).sum(axis=0)
    factor = repeated(edges, np.diff(np.searchsorted(offset, edges)) / expected * expected.sum() / len(rows))
    both = shape.times(factor)
    return Rate(both.knots, np.where(both.level > 0, factor.at(both.knots[:-1]), 0))


def _unless_empty(narrower: Rate, rate: Rate, time: Ints) -> Rate:
    """Silences that would swallow most of the events are no silences."""
    return narrower if np.mean(narrower.at(time) > 0) > 0.5 else rate


def _support(events: Events, span: int, chance: float, rng: np.random.Generator) -> Rate:
    """A rate of 0 in the silences, and of 1 elsewhere."""
    gaps = np.flatnonzero(np.diff(events.time) > 1)
    bounds, edge = np.zeros((2, len(gaps)), np.int64), rng.integers(*_EDGE, (2, len(gaps)), endpoint=True)
    tally = np.zeros(max(events.source.max(), events.target.max()) + 1, np.int64)
    # Where nodes are few, each must be a witness several times.
    _find_silences(events, gaps, int(4 * _WITNESSES * chance) + 1, edge, tally, bounds)
    start, stop = bounds[:, bounds[0] < bounds[1]]
    knots = np.unique(np.r_[0, start, stop, span])
    silent = np.searchsorted(np.sort(start), knots, "right") > np.searchsorted(np.sort(stop), knots, "right")
    return Rate(knots, (~silent[:-1]).astype(np.float64))


@hot
def _find_silences(events: Events, gaps: Ints, quota: int, edge: Ints, tally: Ints, bounds: Ints) -> None:
    """Fill in the first tick and the end of the silence around each gap that is one."""
    time, count = events.time, len(events.time)
    for k, row in enumerate(gaps):
        length = time[row + 1] - time[row]
        for way in (-1, 1):
            if 0 <= _witness(events, row + (way > 0), way, _WITNESSES, length, quota, tally) < count:
                before = _witness(events, row, -1, edge[0, k], time[-1] + 1, quota, tally)
                after = _witness(events, row + 1, 1, edge[1, k], time[-1] + 1, quota, tally)
                bounds[0, k] = 0 if before < 0 else time[min(before, row)] + 1
                bounds[1, k] = time[-1] + 1 if after >= count else time[max(after, row + 1)]
                break


@step
def _witness(events: Events, first: int, way: int, wanted: int, within: int, quota: int, tally: Ints) -> int:
    """The row at which, going one way, so many events have been seen among nodes not seen `quota` times.

    If that takes too long, it is a number beyond the rows on the side that was left.
    """
    count, row, found = len(events.time), first, 0
    while (
        0 <= row < count and abs(row - first) < _LOOK and abs(events.time[row] - events.time[first]) < within
    ):
        if tally[events.source[row]] < quota and tally[events.target[row]] < quota:
            tally[events.source[row]] += 1
            tally[events.target[row]] += 1
            found += 1
            if found == wanted:
                break
        row += way
    for seen in range(max(min(first, row), 0), min(max(first, row) + 1, count)):
        tally[events.source[seen]] = tally[events.target[seen]] = 0
    return row if found == wanted or not 0 <= row < count else (count if way < 0 else -1)


def _edges(events: Events, supported: Bools, span: int, chance: float, fewest: int) -> Ints:
    """The tick at which each bin starts, and `span`. Each bin has an event that is in no silence."""
    closes = np.zeros(len(supported), np.bool_)
    tally = np.zeros(max(events.source.max(), events.target.max()) + 1, np.int64)
    _close_bins(events, supported, chance + _EXPOSURE, _LARGE_BIN * len(closes), fewest, tally, closes)
    last = np.flatnonzero(closes)[:-1]  # what is left at the end joins the last full bin
    return np.concatenate([[0], (events.time[last] + events.time[last + 1] + 1) // 2, [span]])


@hot
def _close_bins(
    events: Events, supported: Bools, limit: float, large: float, fewest: int, tally: Ints, closes: Bools
) -> None:
    """Mark the last row of each bin: the first at which two of its ends are unlikely to be one node's."""
    first, pairs, usable = 0, 0, False
    for row in range(len(closes)):
        for node in (events.source[row], events.target[row]):
            pairs += 2 * tally[node] + 1
            tally[node] += 1
        usable |= supported[row]
        size, whole = row + 1 - first, row + 1 == len(closes) or events.time[row + 1] > events.time[row]
        if (
            whole
            and usable
            and size >= fewest
            and pairs <= limit * (1 + (size / large) ** 2) * 4 * size * size
        ):
            for seen in range(first, row + 1):
                tally[events.source[seen]] = tally[events.target[seen]] = 0
            closes[row], first, pairs, usable = True, row + 1, 0, False
