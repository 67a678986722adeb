"""Second times, as dates or as numbers, such as a call's end. What is learned is their lag."""

from collections.abc import Mapping
from dataclasses import replace
from math import log10
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.rows import DAY, HOUR
from tempoloom.models.files.infer import times
from tempoloom.models.files.wall_clock import from_local, local
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.headings import named_as_personal
from tempoloom.models.profiling import schema_of

LONGEST_DELAY = 100 * DAY
"""Dates that come at most so long after their events follow them, however short the log is."""
FARTHEST = 30 * 365 * DAY
"""A date further than this from its event, like 9999-12-31, is a mark that stands for none."""
UNITS: dict[float, str] = {DAY: "days", HOUR: "hours", 60: "minutes", 1: "seconds"}
TEXT_OR_DIGITS = (pl.String, pl.Int64)
FINEST = 18
"""The most decimals that a tick of 64 bits can have."""


class Lag(Frozen):
    """How one column of times is written, and so what its lags count."""

    clock: Clock
    step: int = Field(default=1, gt=0, lt=2**62)
    """In ticks: the coarsest unit that all the times are whole in."""
    marks: str | None = None
    """The name of a further column for the values that are no time, if there are any."""
    number: Codebook | None = None
    """Turns a column of numbers into ticks. None for dates."""
    integer: bool = False
    """Whether dates are held as whole numbers, such as 930105."""

    @model_validator(mode="after")
    def _fits_64_bits(self) -> Self:
        if not (
            0
            <= min(self.clock.decimals, self.clock.digits)
            <= max(self.clock.decimals, self.clock.digits)
            <= FINEST
        ):
            raise ValueError("a second time has too many decimals")
        return self

    @classmethod
    def find(cls, column: pl.Series, clock: Clock, number: Codebook | None, log: EdgeLog) -> Self | None:
        """The column's lag, if its values, which count in ticks of `clock`, follow the events' times."""
        ticks = cls(clock=clock, number=number)._ticks(column, log)
        dates, second = ticks.drop_nulls().to_numpy(), 10**clock.decimals
        if len(dates) < 2:
            return None
        shown = local(dates, clock)
        steps = (int(unit) * second for unit in UNITS if unit * second < 2**62)
        step = next((step for step in steps if not (shown % step).any()), 1)
        marks = f"{column.name} (where no date)" if len(dates) < column.count() else None
        lag = cls(
            clock=clock,
            step=step,
            marks=marks,
            number=number,
            integer=not number and column.dtype.is_integer(),
        )
        lags = lag._steps(ticks, log).drop_nulls().to_numpy() * step
        delayed = clock.ticks_per_second and lags.min() >= 0 and lags.max() <= LONGEST_DELAY * second
        if not (delayed or lags.std() < dates.std() / 3):
            return None
        return None if clock.pattern and _names_months(dates, clock) else lag

    @property
    def size(self) -> float:
        """Of a step: in seconds, or in the log's own unit if it has no dates."""
        return float(self.step / 10**self.clock.decimals)

    @property
    def unit(self) -> str:
        if not self.clock.ticks_per_second:
            return f"steps of {self.size:g}"
        return UNITS.get(self.size) or f"steps of {self.size:g} s"

    def measure(self, column: pl.Series, log: EdgeLog) -> list[pl.Series]:
        """The lags, and the marks if the column has them."""
        steps = self._steps(self._ticks(column, log), log).alias(column.name)
        return [steps, column.set(steps.is_not_null(), None).alias(self.marks)] if self.marks else [steps]

    def write(self, steps: pl.Series, marks: pl.Series | None, log: EdgeLog) -> pl.Series:
        ticks = self.start(log) + steps.fill_null(0).to_numpy() * self.step
        if self._counts_days:
            ticks = from_local(ticks, self.clock.time_zone, 10**self.clock.decimals)
        if self.number:
            column = self.number.decode(Coded(ticks, steps.is_not_null().to_numpy()))
        else:
            column = times.as_text(ticks, self.clock).set(steps.is_null(), None)
            column = column.cast(pl.Int64, strict=False) if self.integer else column
        return column if marks is None else marks.fill_null(column)

    def _steps(self, ticks: pl.Series, log: EdgeLog) -> pl.Series:
        if self._counts_days:
            ticks = pl.Series(local(ticks.fill_null(0).to_numpy(), self.clock)).set(ticks.is_null(), None)
        return (ticks - self.start(log)) // self.step

    @property
    def _counts_days(self) -> bool:
        """Whether lags are counted in local ticks, as a zone's days differ in length."""
        return bool(self.clock.time_zone) and self.size == DAY

    def _ticks(self, column: pl.Series, log: EdgeLog) -> pl.Series:
        """The column in its own ticks, and blank where a value is no time or too far from the event's."""
        if self.number:
            ticks = self.number.encode(column).series().cast(pl.Int64, strict=False)
        elif dates := log.dates.get(column.name) or times.find_dates(column.to_frame(), self.clock).get(
            column.name
        ):
            ticks = self._rescaled(dates.of(column), dates.clock)
        else:
            return column.clear(len(column)).cast(pl.Int64)
        limit = FARTHEST * 10.0**self.clock.decimals if self.clock.ticks_per_second else 2.0**62
        far = (ticks.cast(pl.Float64) - self.start(log)).abs() > limit
        return ticks.set(far.fill_null(False), None)

    def _rescaled(self, ticks: pl.Series, clock: Clock) -> pl.Series:
        finer = self.clock.decimals - _decimals(clock)
        return ticks * int(10**finer) if finer >= 0 else ticks // int(10**-finer)

    def start(self, log: EdgeLog) -> Ints:
        """Each event's time in the column's ticks, rounded down to a step. No zone means the log's."""
        clock, second = log.layout.clock, 10**self.clock.decimals
        ticks = self._rescaled(pl.Series(log.time), clock).to_numpy()
        own = self.clock.offset * second
        if self._counts_days:
            return np.asarray(local(ticks, self.clock) // self.step * self.step)
        if self.clock.zone or self.clock.time_zone:
            shown = ticks + own
        else:
            shown = local(
                ticks, clock.model_copy(update={"ticks_per_second": clock.ticks_per_second and second})
            )
        return np.asarray(shown // self.step * self.step - own)


def find_lags(log: EdgeLog) -> dict[str, Lag]:
    """Of a log whose attributes are its second times, those that follow the events' times."""
    dates = times.find_dates(log.attributes, log.layout.clock) if log.provenance else log.dates
    found = {}
    for column in [] if log.attributes is None else log.attributes:
        if named_as_personal(column.name) or _belongs_to_ends(column.name, log):
            continue
        if column.name in dates:
            found[column.name] = Lag.find(column, dates[column.name].clock, None, log)
        elif column.dtype.is_numeric() and (reading := _as_time(column, log)):
            found[column.name] = Lag.find(column, *reading, log)
    return {name: lag for name, lag in found.items() if lag}


def with_lags(log: EdgeLog, lags: Mapping[str, Lag]) -> EdgeLog:
    """The log with lags in place of those of these columns that it has, in the same form."""
    if log.attributes is None or not lags:
        return log
    columns = [column for column in log.attributes if column.name in lags]
    alike = (
        c for c in columns if (c.dtype.is_numeric() if lags[c.name].number else c.dtype in TEXT_OR_DIGITS)
    )
    measured = [part for column in alike for part in lags[column.name].measure(column, log)]
    return replace(log, attributes=log.attributes.with_columns(measured))


def _as_time(column: pl.Series, log: EdgeLog) -> tuple[Clock, Codebook] | None:
    """How numbers count time: in the log's own unit, or since 1970 in whichever unit suits their size."""
    clock = log.layout.clock
    values = column.cast(pl.Float64).to_numpy()
    rows = np.flatnonzero(np.isfinite(values) & (values != 0))
    rows = rows[:: len(rows) // 1000 + 1]
    values, time = values[rows], log.time[rows] / 10.0 ** _decimals(clock)
    if len(rows) < 2 or (largest := np.abs(values).max()) > times.MOST_TICKS:
        return None
    unit: int | None = 1
    if clock.ticks_per_second:
        near = (unit for unit in times.EPOCHS.values() if np.median(abs(values / unit - time)) < FARTHEST)
        unit = next(near, None)
    if unit is None:
        return None
    number = Codebook.of(column, log.layout.columns)
    declared = next((each.decimals for each in log.layout.columns if each.name == column.name), None)
    if declared and column.dtype.is_float() and largest * 10.0**declared < 2**52:
        number = Codebook(kind="decimal", decimals=declared)  # microseconds since 1970 need a 16th digit
    decimals = round(log10(unit)) + number.decimals
    if not 0 <= decimals <= FINEST or max(abs(time).max(), largest / unit) * 10**decimals > times.MOST_TICKS:
        return None
    per_second = clock.ticks_per_second and 10**decimals
    return Clock(
        decimals=decimals, ticks_per_second=per_second, offset=clock.offset, time_zone=clock.time_zone
    ), number


def _decimals(clock: Clock) -> int:
    """A tick is 10**-decimals of a second, or of the unit of a log without dates."""
    return round(log10(clock.ticks_per_second)) if clock.ticks_per_second else clock.decimals


def _names_months(dates: Ints, clock: Clock) -> bool:
    """Whether all dates are a month's first day, or all its last. A lag in days would miss them."""
    days = (local(dates, clock) // 10**clock.decimals // DAY).astype("datetime64[D]")
    return any((day == day.astype("datetime64[M]")).all() for day in (days, days + 1))


def _belongs_to_ends(name: str, log: EdgeLog) -> bool:
    """Whether each source, target or tie keeps one date, such as the day that an account was opened."""
    entries, ends = schema_of(log).of("events"), {log.layout.name_of(end) for end in ("source", "target")}
    owner = entries[name].owner
    while len(owner) == 1 and owner[0] not in ends:
        owner = entries[owner[0]].owner
    return bool(owner) and set(owner) <= ends
