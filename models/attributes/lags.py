"""Columns of dates that follow the event's time, such as a call's end. What is learned is their lag."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.identifiers import named_as_personal
from tempoloom.models.attributes.rows import DAY
from tempoloom.models.errors import BadFile
from tempoloom.models.files import times
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.log import EdgeLog, Ints

READABLE = 0.95
LONGEST_DELAY = 100 * DAY
"""Dates that come at most so long after their events follow them, however short the log is."""


class Lag(Frozen):
    """How one column of dates is written, and so what its lags count."""

    clock: Clock

    @classmethod
    def find(cls, text: pl.Series, log: EdgeLog) -> Self | None:
        if text.dtype != pl.String or named_as_personal(text.name) or times.look_of(text) != "date":
            return None
        ticks, clock = _parse(text, log.layout.clock)
        if ticks.count() < max(READABLE * text.count(), 2):
            return None
        lag = cls(clock=clock)
        steps = lag.measure(text, log).drop_nulls().to_numpy()
        delayed = steps.min() >= 0 and steps.max() * lag.step <= LONGEST_DELAY * 10**clock.decimals
        return lag if delayed or steps.std() * lag.step < ticks.drop_nulls().to_numpy().std() / 3 else None

    @property
    def step(self) -> int:
        """In ticks: a day, a minute, or one, as far as the dates are spelt out."""
        pattern = self.clock.pattern or ""
        return 1 if "%S" in pattern else 60 if "%M" in pattern else DAY

    @property
    def unit(self) -> str:
        finest = f"steps of {10.0**-self.clock.decimals:g} s" if self.clock.decimals else "seconds"
        return {DAY: "days", 60: "minutes"}.get(self.step, finest)

    def measure(self, text: pl.Series, log: EdgeLog) -> pl.Series:
        ticks = self._rescaled(*_parse(text, self.clock))
        return ((ticks - self._start(log)) // self.step).alias(text.name)

    def write(self, steps: pl.Series, log: EdgeLog) -> pl.Series:
        ticks = self._start(log) + steps.fill_null(0).to_numpy() * self.step
        return times.as_text(ticks, self.clock).set(steps.is_null(), None).alias(steps.name)

    def _rescaled(self, ticks: pl.Series, clock: Clock) -> pl.Series:
        finer = self.clock.decimals - len(str(clock.ticks_per_second)) + 1
        return ticks * int(10**finer) if finer >= 0 else ticks // int(10**-finer)

    def _start(self, log: EdgeLog) -> Ints:
        """Each event's time in the column's ticks, rounded down to a step. No zone means the log's."""
        clock = log.layout.clock
        ticks = self._rescaled(pl.Series(log.time), clock).to_numpy()
        local = ticks + (0 if self.clock.zone else clock.offset * 10**self.clock.decimals)
        return np.asarray(local // self.step * self.step)


def find_lags(log: EdgeLog) -> dict[str, Lag]:
    if log.attributes is None or not log.layout.clock.ticks_per_second:
        return {}
    return {column.name: lag for column in log.attributes if (lag := Lag.find(column, log))}


def with_lags(log: EdgeLog, lags: Mapping[str, Lag]) -> EdgeLog:
    """The log with whole numbers in place of those of these columns that it has as text."""
    if log.attributes is None or not log.layout.clock.ticks_per_second:
        return log
    dates = (column for column in log.attributes if column.name in lags and column.dtype == pl.String)
    return replace(log, attributes=log.attributes.with_columns(lags[c.name].measure(c, log) for c in dates))


def _parse(text: pl.Series, like: Clock) -> tuple[pl.Series, Clock]:
    """Where day and month could be either way round, they are as on the given clock, or else blank."""
    try:
        return times.parse_date_ticks(text, None)
    except BadFile:
        pattern = (like.pattern or "").replace("%-", "%")
        if not pattern.startswith(("%d", "%m")):
            return text.clear(len(text)).cast(pl.Int64), like
        return times.parse_date_ticks(text, "day-first" if pattern.startswith("%d") else "month-first")
