"""A named zone's clock changes, by polars' copy of the IANA rules.

Ticks count in UTC. *Local* ticks count what the zone's clocks show. *Wall* ticks are what a method learns
from and samples in: they run with the local clock, so that 9:00 is a whole number of days from any other
9:00, but never go back, and equal UTC ticks wherever the zone has the clock's own `offset`.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock

YEARS = (-4_102_444_800, 4_102_444_800)
"""1840 to 2100, in seconds. The rules have no change outside them."""
CLOSEST_CHANGES = 1 << 18
"""Three days, in seconds. Two changes that undo each other sooner would be missed."""


class Changes(NamedTuple):
    """In seconds: the moments at which a zone's offset changes, and what it is before, between and after."""

    at: Ints
    offsets: Ints


def offsets_at(seconds: Ints, zone: str) -> Ints:
    """The seconds by which the zone is ahead of UTC at these moments."""
    moments = pl.Series(seconds.clip(*YEARS) * 1000).cast(pl.Datetime("ms", "UTC"))
    shown = moments.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return ((shown.to_physical() - moments.to_physical()) // 1000).to_numpy()


@lru_cache(maxsize=64)
def changes(zone: str) -> Changes:
    grid = np.arange(*YEARS, CLOSEST_CHANGES)
    offsets = offsets_at(grid, zone)
    found = np.flatnonzero(np.diff(offsets))
    before = grid[found]
    for width in CLOSEST_CHANGES >> np.arange(1, CLOSEST_CHANGES.bit_length()):  # bisection
        before += width * (offsets_at(before + width, zone) == offsets[found])
    return Changes(before + 1, offsets[np.append(0, found + 1)])


def local(ticks: Ints, clock: Clock) -> Ints:
    """What the clocks show at each of these times, counted as if it were UTC."""
    second = clock.ticks_per_second or 0
    if not (clock.time_zone and second):
        return ticks + clock.offset * second
    at, offsets = changes(clock.time_zone)
    return ticks + offsets[np.searchsorted(at, ticks // second, "right")] * second


def from_local(shown: Ints, zone: str, second: int) -> Ints:
    """When a zone's clocks show these times. A repeated or skipped one has the offset before the change."""
    at, offsets = changes(zone)
    over = at + np.maximum(offsets[:-1], offsets[1:])
    return shown - offsets[np.searchsorted(over, shown // second, "right")] * second


def to_wall(ticks: Ints, clock: Clock) -> Ints:
    """Sorted times as wall ticks, in the same order."""
    return _shifted(ticks, clock, 1)


def from_wall(wall: Ints, clock: Clock) -> Ints:
    """Sorted wall ticks as times, in the same order."""
    return _shifted(wall, clock, -1)


def _shifted(ticks: Ints, clock: Clock, sign: int) -> Ints:
    """A change is spread out, so that events neither trade places nor pile up.

    An hour that is shown twice passes at half speed, and the hour after a skipped one at double speed. Times
    there stay on their grid.
    """
    second = clock.ticks_per_second
    if not (clock.time_zone and second and len(ticks)):
        return ticks
    at, offsets = changes(clock.time_zone)
    offsets, jumps = offsets - clock.offset, np.diff(offsets)
    begins, ends = at + np.minimum(jumps, 0), at + abs(jumps)
    if sign < 0:
        begins, ends = begins + offsets[:-1], ends + offsets[1:]
    seconds = ticks // second
    passed = np.searchsorted(ends, seconds, "right")
    shift = offsets[passed] * second
    if len(rows := np.flatnonzero(np.searchsorted(begins, seconds, "right") > passed)):
        change = passed[rows]
        jump = jumps[change] * second
        share = (ticks[rows] - begins[change] * second) / ((ends - begins)[change] * second)
        step = np.gcd(jump, np.gcd.reduce(np.diff(ticks)) or 1)
        shift[rows] += np.rint(share * jump / step).astype(np.int64) * step
    return np.maximum.accumulate(ticks + sign * shift)
