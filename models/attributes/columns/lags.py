"""Columns of dates that follow the event's time, such as a call's end. What is learned is their lag."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.rows import DAY, HOUR
from tempoloom.models.files.infer import times
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.log import Dates, EdgeLog
from tempoloom.models.privacy.identifiers import named_as_personal

LONGEST_DELAY = 100 * DAY
"""Dates that come at most so long after their events follow them, however short the log is."""
FARTHEST = 30 * 365 * DAY
"""A date further than this from its event, like 9999-12-31, is a mark that stands for none."""
UNITS: dict[float, str] = {DAY: "days", HOUR: "hours", 60: "minutes", 1: "seconds"}


class Lag(Frozen):
    """How one column of dates is written, and so what its lags count."""

    clock: Clock
    step: int = 1
    """In ticks: the coarsest unit that all the dates are whole in."""
    marks: str | None = None
    """The name of a further column for the values that are no date, if there are any."""

    @classmethod
    def find(cls, text: pl.Series, parsed: Dates, log: EdgeLog) -> Self | None:
        lag = cls(clock=parsed.clock)
        ticks = lag._near(parsed.of(text), parsed.clock, log)
        dates, second = ticks.drop_nulls().to_numpy(), 10**lag.clock.decimals
        if len(dates) < 2 or _names_months(dates, lag.clock) or _has_an_owner(ticks, log):
            return None
        local = dates + lag.clock.offset * second
        step = next((step for unit in UNITS if not (local % (step := int(unit) * second)).any()), 1)
        marks = f"{text.name} (where no date)" if len(dates) < text.count() else None
        lag = cls(clock=lag.clock, step=step, marks=marks)
        lags = lag._steps(ticks, log).drop_nulls().to_numpy() * step
        delayed = lags.min() >= 0 and lags.max() <= LONGEST_DELAY * second
        return lag if delayed or lags.std() < dates.std() / 3 else None

    @property
    def unit(self) -> str:
        seconds = self.step / 10**self.clock.decimals
        return UNITS.get(seconds) or f"steps of {seconds:g} s"

    def measure(self, text: pl.Series, log: EdgeLog) -> list[pl.Series]:
        """The lags, and the marks if the column has them."""
        parsed = log.dates.get(text.name) or times.find_dates(text.to_frame(), self.clock).get(text.name)
        ticks = self._near(parsed.of(text), parsed.clock, log) if parsed else text.clear(len(text))
        steps = self._steps(ticks.cast(pl.Int64), log).alias(text.name)
        return [steps, text.set(steps.is_not_null(), None).alias(self.marks)] if self.marks else [steps]

    def write(self, steps: pl.Series, marks: pl.Series | None, log: EdgeLog) -> pl.Series:
        ticks = self._start(log) + steps.fill_null(0).to_numpy() * self.step
        dates = times.as_text(ticks, self.clock).set(steps.is_null(), None)
        return dates if marks is None else marks.fill_null(dates)

    def _steps(self, ticks: pl.Series, log: EdgeLog) -> pl.Series:
        return (ticks - self._start(log)) // self.step

    def _near(self, ticks: pl.Series, clock: Clock, log: EdgeLog) -> pl.Series:
        """In the column's own ticks, and blank where too far from the event to be a date."""
        ticks = self._rescaled(ticks, clock)
        far = (ticks - self._start(log)).abs() > FARTHEST * 10**self.clock.decimals
        return ticks.set(far.fill_null(False), None)

    def _rescaled(self, ticks: pl.Series, clock: Clock) -> pl.Series:
        finer = self.clock.decimals - len(str(clock.ticks_per_second)) + 1
        return ticks * int(10**finer) if finer >= 0 else ticks // int(10**-finer)

    def _start(self, log: EdgeLog) -> Ints:
        """Each event's time in the column's ticks, rounded down to a step. No zone means the log's."""
        clock, second = log.layout.clock, 10**self.clock.decimals
        ticks = self._rescaled(pl.Series(log.time), clock).to_numpy()
        local = ticks + (self.clock if self.clock.zone else clock).offset * second
        return np.asarray(local // self.step * self.step - self.clock.offset * second)


def find_lags(log: EdgeLog) -> dict[str, Lag]:
    dates = times.find_dates(log.attributes, log.layout.clock) if log.provenance else log.dates
    columns = [] if log.attributes is None else [c for c in log.attributes if not named_as_personal(c.name)]
    return {c.name: lag for c in columns if c.name in dates and (lag := Lag.find(c, dates[c.name], log))}


def with_lags(log: EdgeLog, lags: Mapping[str, Lag]) -> EdgeLog:
    """The log with lags in place of those of these columns that it has as text."""
    if log.attributes is None or not log.layout.clock.ticks_per_second:
        return log
    dates = (column for column in log.attributes if column.name in lags and column.dtype == pl.String)
    measured = [part for column in dates for part in lags[column.name].measure(column, log)]
    return replace(log, attributes=log.attributes.with_columns(measured))


def _names_months(dates: Ints, clock: Clock) -> bool:
    """Whether all dates are a month's first day, or all its last. A lag in days would miss them."""
    days = ((dates // 10**clock.decimals + clock.offset) // DAY).astype("datetime64[D]")
    return any((day == day.astype("datetime64[M]")).all() for day in (days, days + 1))


def _has_an_owner(ticks: pl.Series, log: EdgeLog) -> bool:
    """Whether each source, target or tie keeps one date, such as the day that an account was opened."""
    rows = pl.DataFrame({"date": ticks, "source": log.source, "target": log.target, "tie": log.tie})
    rows = rows.drop_nulls()
    return any(
        rows[owner].n_unique() == rows.n_unique([owner, "date"]) < 0.8 * rows.height
        for owner in ("source", "target", "tie")
    )
