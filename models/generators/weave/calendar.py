"""The calendar of a log: its grid, its day and its period, and moving slots along it."""

from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.arrays import Ints, grouped, run_starts
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Clock

_SLACK, _STRAYS = 0.12, 0.05
"""How far off a grid a gap may be, as months and summer time are, and the share that may be further."""
_SHARED = 3
"""A timestamp with so many senders and so many receivers belongs to the calendar and not to them."""
_MOST_TICKS = 2**50
"""Ticks are also held as floats."""
_DAYS = 86_400, 86_400_000, 1440, 24, 1
"""A day in the units that plain numbers usually count."""
_FAINTEST = 0.08
"""The least amplitude of a daily cycle. Less would take more trends for days."""
_RECURRING, _RECURRING_TIES = 0.05, 10
"""A period has this share of the gaps, on so many ties. Less would keep periods that a few ties give away."""
_PIECES = 60
"""Of a log without days, the pieces that trade places. Fewer would change the trend more."""
_UNNOTICED, _CHOICES = 0.02, 3
"""The share of events that a moved cycle may gain or lose before so many weeks at each end are looked at."""


class Grid(NamedTuple):
    """Numbers the times that a log could have, from 0 at its first."""

    step: int
    anchors: Ints
    """Real timestamps, from which the times of the ticks that follow are counted."""
    anchor_ticks: Ints

    def ticks(self, time: Ints) -> Ints:
        k = (np.searchsorted(self.anchors, time, side="right") - 1).clip(0)
        ticks = self.anchor_ticks[k] + (time - self.anchors[k] + self.step // 2) // self.step
        return np.maximum.accumulate(ticks.clip(0))

    def times(self, tick: Ints) -> Ints:
        k = (np.searchsorted(self.anchor_ticks, tick, side="right") - 1).clip(0)
        return np.asarray(self.anchors[k] + (tick - self.anchor_ticks[k]) * self.step)


def find_grid(events: Events) -> Grid:
    """The usual step between shared timestamps if nearly all gaps are its multiples, else their divisor."""
    starts = run_starts(events.time)[:-1]
    stamps = events.time[starts]
    gaps = np.diff(stamps)
    finest = max(int(np.gcd.reduce(gaps)), 1)
    exact = Grid(
        finest * ceil((int(stamps[-1] - stamps[0]) // finest + 1) / _MOST_TICKS), stamps[:1], 0 * starts[:1]
    )
    if not len(gaps) or 2 * len(stamps) > len(events.time):
        return exact
    sizes, counts = np.unique(gaps, return_counts=True)
    step = int(sizes[np.argmax(counts)])
    stamp = np.searchsorted(stamps, events.time) << 32
    senders, receivers = (np.bincount(np.unique(stamp | nodes) >> 32) for nodes in events[:2])
    anchors = stamps[np.minimum(senders, receivers) >= _SHARED]
    strays = np.abs(gaps / step - np.rint(gaps / step).clip(1)) > _SLACK
    if step <= exact.step or strays.mean() > _STRAYS or not len(anchors):
        return exact
    ticks = np.cumsum((np.diff(anchors, prepend=stamps[0]) + step // 2) // step)
    ticks, first = np.unique(ticks, return_index=True)
    return Grid(step, anchors[first], ticks)


def find_day(time: Ints, step: int, clock: Clock) -> int:
    """The length of a day, or 0. Plain numbers have one if they cycle with a usual unit's day or week."""
    if clock.ticks_per_second:
        return 86_400 * clock.ticks_per_second
    elapsed = time[:: -(-len(time) // 100_000)] - time[0]
    best, strongest = 0, max(_FAINTEST, 3 / np.sqrt(len(np.unique(elapsed))))
    for day in (units * 10**clock.decimals for units in _DAYS):
        cycle = day if day >= 24 * step else 7 * day
        if day % step == 0 and cycle < elapsed[-1]:
            amplitude = abs(np.mean(np.exp(2j * np.pi * (elapsed % cycle) / cycle)))
            if amplitude > strongest:
                best, strongest = day, amplitude
    return best


def find_period(tie: Ints, time: Ints, step: int) -> int:
    """The gap at which many ties recur exactly, such as a week, or -1."""
    order = grouped(tie)
    inside = np.diff(tie[order]) == 0
    gaps, ties = np.diff(time[order])[inside], tie[order][1:][inside]
    sizes, counts = np.unique(gaps[gaps > 2 * step], return_counts=True)
    if not len(sizes) or counts.max() < _RECURRING * len(gaps):
        return -1
    period = int(sizes[np.argmax(counts)])
    return period if len(np.unique(ties[gaps == period])) >= _RECURRING_TIES else -1


def cycle_length(summary: Summary) -> int:
    """The length of the log's own period: its span, in whole days if it knows days."""
    unit = int(summary.day or summary.step)
    return (int(summary.time[-1]) - int(summary.time[0])) // unit * unit + unit


def move(summary: Summary, time: Ints, start: int, mixed: bool, rng: np.random.Generator) -> Ints:
    """Slots of the log's own period, moved to the cycle from `start` with their hours and weekdays.

    The cycle seldom begins on the log's weekday, so up to half a week falls off one end, and as much is
    lacking at the other. If `mixed`, days trade places with those of the next week, so that cycles differ.
    """
    origin, cycle = int(summary.time[0]), cycle_length(summary)
    day, step = int(summary.day), int(summary.step)
    piece = day or max(cycle // step // _PIECES, 1) * step
    stride = 7 if day and cycle >= 7 * day else 1
    unit = stride * day or step
    shift = (start - origin + unit // 2) // unit * unit
    lead, elapsed = start - origin - shift, time - origin
    if mixed:
        traded = np.arange(-(-cycle // piece))
        first = np.flatnonzero((traded // stride % 2 == 0) & (traded + stride < cycle // piece))
        first = first[rng.random(len(first)) < 0.5]
        traded[first], traded[first + stride] = first + stride, first
        elapsed = np.sort(traded[elapsed // piece] * piece + elapsed % piece)
    if lead < 0:  # the same, backwards in time
        elapsed = cycle - 1 - _advanced(cycle - 1 - elapsed[::-1], -lead, unit, cycle)[::-1]
    elif lead > 0:
        elapsed = _advanced(elapsed, lead, unit, cycle)
    return np.asarray(origin + shift + elapsed)


def _advanced(elapsed: Ints, lead: int, unit: int, cycle: int) -> Ints:
    """Times from 0 to `cycle` made to cover `lead` to `cycle + lead`, moving only by whole units.

    The first `lead` is dropped, and the end is filled from one unit before. Where that would change the
    number of events, as it does at a burst, other such intervals near the ends are dropped and repeated.
    """

    def within(begin: int) -> slice:
        return slice(*np.searchsorted(elapsed, [begin, begin + lead]))

    def change(starts: tuple[int, int]) -> float:
        lost, added = (len(elapsed[within(begin)]) for begin in starts)
        return max(abs(lost - added), _UNNOTICED * len(elapsed))

    inward = range(0, min(_CHOICES * unit, cycle - unit + 1), unit)
    dropped, repeated = min(product(inward, (cycle - unit - each for each in inward)), key=change)
    kept = np.delete(elapsed, within(dropped))
    added = elapsed[within(repeated)] + (cycle - repeated)
    return np.sort(np.concatenate([np.where(kept < lead, kept + dropped, kept), added]))
