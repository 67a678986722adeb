"""Columns that the time alone decides, such as a day number, a date or the hour."""

from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.rows import DAY, HOUR, Classes, Feature
from tempoloom.models.files.wall_clock import local
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import Holders

COVERED = 0.9
"""The share of events, and of those without the commonest value, that must lie in the stored runs."""
COVERED_IF_RISING = 0.5
"""A column that only ever rises, like a block number, is a clock on less evidence."""
MOST_CLASSES = 400


class Cycle:
    """A log's events in the order of their time within a period, or of their time itself."""

    def __init__(self, log: EdgeLog, period: int | None) -> None:
        self.log, self.period = log, period
        time = _by_the_clock(log.time, log.layout.clock)
        self.position = time % period if period else time

    @classmethod
    def all_of(cls, log: EdgeLog) -> list[Self]:
        """The day and the week, where the log has several, and then plain time."""
        day = DAY * (log.layout.clock.ticks_per_second or 0)
        span = int(log.time[-1]) - int(log.time[0])
        return [*(cls(log, period) for period in (day, 7 * day) if 0 < period < span), cls(log, None)]

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.position, kind="stable")


class Timetable(Frozen):
    codebook: Codebook
    period: int | None = Field(gt=0, lt=2**63)
    origin: int = 0
    """Where a period begins. A table that has none of its own starts again after the log's last day."""
    starts: tuple[int, ...]
    """The tick at which each run after the first begins."""
    units: tuple[int | None, ...]
    clock: Clock = Clock()
    """Runs follow its zone's clock changes."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.codebook.check(each for each in self.units if each is not None)
        if len(self.units) != len(self.starts) + 1:
            raise ValueError("a timetable needs a value for each run")
        return self

    @classmethod
    def find(cls, codebook: Codebook, coded: Coded, cycle: Cycle, holders: Holders) -> Self | None:
        """The column's timetable, if it keeps one value through runs of events that are each k-anonymous."""
        units, filled = coded.units[cycle.order], coded.filled[cycle.order]
        changes = np.flatnonzero((units[1:] != units[:-1]) | (filled[1:] != filled[:-1])) + 1
        if not 0 < len(changes) < len(units) / 4:
            return None
        position = cycle.position[cycle.order]
        if (position[changes] == position[changes - 1]).any():
            return None
        first, sizes = np.append(0, changes), np.diff(changes, prepend=0, append=len(units))
        kept = holders.take(cycle.order).shared(np.repeat(np.arange(len(first)), sizes), len(first))
        values = Coded(units[first], filled[first]).series()
        totals = pl.DataFrame({"value": values, "size": sizes}).select(pl.col("size").sum().over("value"))
        uncommon = ~values.eq_missing(values.gather(totals.to_series().arg_max() or 0)).to_numpy()
        needed = COVERED_IF_RISING if (np.diff(units[first]) > 0).all() else COVERED
        if any(sizes[runs & kept].sum() < needed * sizes[runs].sum() for runs in (uncommon, sizes > 0)):
            return None
        later = first[kept][1:]
        starts = tuple(round_ticks(position[later - 1], position[later], cycle.log).tolist())
        origin, period = (0, cycle.period) if cycle.period else _extent(cycle.log)
        runs, clock = tuple(values.filter(kept)), cycle.log.layout.clock
        return cls(codebook=codebook, period=period, origin=origin, starts=starts, units=runs, clock=clock)

    def read(self, time: Ints) -> Coded:
        return self._table().take(self._runs(time))

    def feature(self, time: Ints) -> Feature:
        """The column as later ones see it."""
        distinct, of_run = np.unique(self._table().units, return_inverse=True)
        if len(distinct) > MOST_CLASSES:
            return Feature()
        return Feature(lambda: Classes(of_run[self._runs(time)], len(distinct)), structural=True)

    def _table(self) -> Coded:
        return Codebook(kind="integer").encode(pl.Series(self.units, dtype=pl.Int128))

    def _runs(self, time: Ints) -> Ints:
        time = _by_the_clock(time, self.clock)
        position = (time - self.origin) % self.period + self.origin if self.period else time
        return np.searchsorted(self.starts, position, side="right")


def _by_the_clock(time: Ints, clock: Clock) -> Ints:
    """The ticks at which the clock's own offset shows what its zone shows at these times."""
    return local(time, clock) - clock.offset * (clock.ticks_per_second or 0)


def _extent(log: EdgeLog) -> tuple[int, int]:
    """The start and length of the whole days that hold the log, or of its span with a margin."""
    clock = log.layout.clock
    first, last = _by_the_clock(log.time[[0, -1]], clock).tolist()
    if clock.ticks_per_second and (day := DAY * clock.ticks_per_second) < 2**60:
        start = first - (first + clock.offset * clock.ticks_per_second) % day
        return start, ((last - start) // day + 1) * day
    margin = (last - first) // 100
    return first - margin, min(last - first + 2 * margin + 1, 2**63 - 1)


def round_ticks(before: Ints, after: Ints, log: EdgeLog) -> Ints:
    """The roundest tick in each gap: a day is likelier to turn at midnight than at its first event."""
    clock = log.layout.clock
    second = clock.ticks_per_second or 10**clock.decimals
    ticks: Ints = before + (after - before + 1) // 2
    for unit in (second, 60 * second, HOUR * second, DAY * second):
        if unit < 2**63:
            rounded = after - (after + clock.offset * second) % unit
            ticks = np.where(rounded > before, rounded, ticks)
    return ticks
