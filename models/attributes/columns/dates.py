"""Dates that follow no event, such as the day that an account was opened. They are learned as numbers."""

from typing import Self

import polars as pl
from pydantic import Field

from tempoloom.models.attributes.columns.lags import Lag
from tempoloom.models.attributes.rows import DAY
from tempoloom.models.files.infer import times
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.log import Dates, EdgeLog

ANY_DATES = Clock(ticks_per_second=1)


class DateCount(Frozen):
    """How a column spells its dates, which are counted in steps from 1970."""

    clock: Clock
    step: int = Field(gt=0, lt=2**62)
    """In ticks: a day if all are midnights, and else a second."""

    @classmethod
    def find(cls, column: pl.Series) -> Self | None:
        if column.dtype != pl.String or not (dates := _dates(column)) or not dates.clock.ticks_per_second:
            return None
        day = DAY * (second := dates.clock.ticks_per_second)
        return cls(clock=dates.clock, step=second if (dates.of(column) % day).max() else day)

    @property
    def size(self) -> float:
        """Of a step, in seconds."""
        return float(self.step / 10**self.clock.decimals)

    def of_events(self, log: EdgeLog) -> Ints:
        """Their times, counted as the dates are."""
        return Lag(clock=self.clock, step=self.step).start(log) // self.step

    def measure(self, column: pl.Series) -> pl.Series:
        if column.dtype != pl.String or not (dates := _dates(column)):
            return column.clear(len(column)).cast(pl.Int64)
        seconds = dates.of(column) // int(10**dates.clock.decimals)
        return (seconds * int(10**self.clock.decimals) // self.step).alias(column.name)

    def write(self, steps: pl.Series) -> pl.Series:
        ticks = steps.fill_null(0).to_numpy() * self.step
        return times.as_text(ticks, self.clock).set(steps.is_null(), None).alias(steps.name)


def _dates(column: pl.Series) -> Dates | None:
    return times.find_dates(column.to_frame(), ANY_DATES).get(column.name)
