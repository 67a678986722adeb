"""Columns that the time decides at any date: parts of the calendar, and numbers that only rise."""

from typing import ClassVar, Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.attributes.columns.timetable import round_ticks
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.rows import DAY, HOUR, at_most, local_seconds
from tempoloom.models.attributes.rules.rule import (
    FEWEST_ROWS,
    NEARLY_ALL,
    Decimals,
    Finite,
    Rule,
    Wording,
    floats,
    overwrite,
    share_kept,
    verdicts,
)
from tempoloom.models.attributes.rules.sample import Sample
from tempoloom.models.files.infer.zones import ZONE_OF
from tempoloom.models.files.wall_clock import from_local, to_wall
from tempoloom.models.graph.arrays import Doubles, Ints, run_numbers, run_starts
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.headings import words_of

_AT = pl.col("time").dt
PARTS = {
    "year": _AT.year(),
    "quarter": _AT.quarter(),
    "month": _AT.month(),
    "week": _AT.week(),
    "day of the month": _AT.day(),
    "day of the year": _AT.ordinal_day(),
    "weekday, from Monday as 0": _AT.weekday() - 1,
    "weekday, from Monday as 1": _AT.weekday(),
    "weekday, from Sunday as 0": _AT.weekday() % 7,
    "weekday, from Sunday as 1": _AT.weekday() % 7 + 1,
    "weekend flag": _AT.weekday() > 5,
    "weekend flag, as 0 or 1": (_AT.weekday() > 5).cast(pl.Int8),
    "hour": _AT.hour(),
    "minute": _AT.minute(),
    "quarter, as Q1": "Q" + _AT.quarter().cast(pl.String),
} | {
    f"date, as {pattern}": _AT.to_string(pattern)
    for pattern in (
        "%A",
        "%a",
        "%B",
        "%b",
        "%m",
        "%d",
        "%H",
        "%Y%m",
        "%Y%m%d",
        "%Y-%m",
        "%Y-%m-01",
        "%b %Y",
        "%B %Y",
        "%G-W%V",
    )
}
ZONE = "zone"
"""The part that says PST or PDT, in a column beside times that do not."""
MOST_KNOTS, ROWS_PER_KNOT = 32, 50
"""More knots follow a rising number's pace more closely, and say more about single events."""


class Calendar(Rule):
    kind: Literal["calendar"] = "calendar"
    part: str
    time_zone: str = ""
    """Of the part `ZONE`."""
    follows_events: ClassVar[bool] = True

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.part not in PARTS and not (self.part == ZONE and self.time_zone in ZONE_OF.values()):
            raise ValueError("no such part of a date")
        return self

    @classmethod
    def find_all(cls, sample: Sample) -> list[Self]:
        log = sample.log
        probes = at_most(np.arange(len(sample.rows)), 200)
        if not log.layout.clock.ticks_per_second:
            return []
        parts = _moments(log)[sample.rows[probes]].select(**PARTS).cast(pl.String).to_numpy().astype(str)
        found = []
        for name, column in sample.columns.items():
            if name in sample.lags or column.dtype.is_float() or not column.count():
                continue
            if zone := _zone_named(column):
                rule = cls(column=name, part=ZONE, time_zone=zone)
                found += [rule] * (share_kept(rule.holds(sample.whole, log)) >= NEARLY_ALL)
                continue
            texts = column.gather(probes).cast(pl.String).fill_null("").str.head(20).to_numpy().astype(str)
            alike = (parts == texts[:, None]).sum(axis=0) > NEARLY_ALL * np.count_nonzero(texts)
            for part in np.array(list(PARTS))[alike]:
                # A log of one month has one year and one month, but a column of threes need not be March.
                evident = column.cast(pl.String).str.contains(r"\d{4}|^[A-Z]").any() or part.split()[
                    0
                ] in words_of(name)
                rule, held = (rule := cls(column=name, part=part)), rule.holds(sample.whole, log)
                varied = (
                    sample.distinct[name] > 1
                    and held.filter(sample.whole[name] != column.drop_nulls().mode().min()).any()
                )
                if (varied or evident) and share_kept(held) >= NEARLY_ALL:
                    found.append(rule)
                    break
        return found

    def describe(self, wording: Wording) -> str:
        part, _, form = self.part.partition(",")
        return f"{self.column} is the {part} of {wording.time}{form and ','}{form}"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return frame[self.column].cast(pl.String) == self._values(log).cast(pl.String)

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return overwrite(frame, self.column, self._values(log))

    def _values(self, log: EdgeLog) -> pl.Series:
        if self.part == ZONE:
            moments = pl.from_epoch(pl.Series(from_local(local_seconds(log), self.time_zone, 1)))
            return moments.dt.replace_time_zone("UTC").dt.convert_time_zone(self.time_zone).dt.to_string("%Z")
        return _moments(log).select(PARTS[self.part]).to_series()


def _zone_named(column: pl.Series) -> str:
    """The zone whose abbreviation is the column's commonest value, or ""."""
    return ZONE_OF.get(column.drop_nulls().mode().sort()[0], "") if column.dtype == pl.String else ""


class Rising(Rule):
    """A number never falls as time passes. It follows a line through knots, and then keeps its mean pace."""

    kind: Literal["rising"] = "rising"
    times: tuple[int, ...] = Field(min_length=2)
    """In wall ticks."""
    units: tuple[Finite, ...]
    """At each of `times`, in units of the last decimal."""
    decimals: Decimals = 0
    distinct: bool = False
    signed: bool = True
    follows_events: ClassVar[bool] = True

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if len(self.units) != len(self.times) or list(self.times) != sorted(set(self.times)):
            raise ValueError("the knots of a rising number are out of order")
        return self

    @classmethod
    def find(cls, name: str, sample: Sample) -> Self | None:
        filled = np.isfinite(sample.numbers[name])
        value = sample.numbers[name][filled]
        time = to_wall(sample.log.time[sample.rows[filled]], sample.log.layout.clock)
        if len(value) < FEWEST_ROWS or time[0] == time[-1] or _keeps_up(value, time).mean() < NEARLY_ALL:
            return None
        if np.mean(abs(value - np.sort(value)) <= np.ptp(value) / 100) < NEARLY_ALL / 2:
            return None  # it starts again now and then, as the hour does
        decimals = sample.decimals(name)
        named = not {"hour", "day", "week"}.isdisjoint(words_of(name))
        if not decimals and (named or sample.distinct[name] > 2) and (step := _step(value, time, sample.log)):
            return cls(column=name, times=step, units=(value[0], value[0] + 1))
        if sample.distinct[name] < FEWEST_ROWS or len(run_starts(time)) <= FEWEST_ROWS:
            return None
        count = int(np.clip(len(value) // ROWS_PER_KNOT, 2, MOST_KNOTS))
        knots = np.unique(((np.arange(count) + 0.5) / count * (time[-1] - time[0])).astype(np.int64))
        units = np.interp(knots, time - time[0], np.sort(value) * 10.0**decimals)
        return cls(
            column=name,
            times=(time[0] + knots).tolist(),
            units=units.tolist(),
            decimals=decimals,
            distinct=sample.whole[name].n_unique()
            == len(sample.whole)
            > len(run_starts(sample.log.time)) - 1,
            signed=bool(value.min() < 0),
        )

    def describe(self, wording: Wording) -> str:
        return f"{self.column} never falls as {wording.time} rises"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        value = floats(frame[self.column])
        filled, kept = ~np.isnan(value), np.zeros(len(value), bool)
        kept[filled] = _keeps_up(value[filled], log.time[filled]) if filled.any() else False
        return verdicts(kept, value)

    def left_open(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return frame[self.column] - frame[self.column]

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return self.resume(frame, log, Memory(), rng)

    def resume(
        self, frame: pl.DataFrame, log: EdgeLog, memory: Memory, rng: np.random.Generator
    ) -> pl.DataFrame:
        knots = np.array(self.times) - self.times[0]
        elapsed = (to_wall(log.time, log.layout.clock) - self.times[0]).astype(np.float64)
        beyond = (elapsed - elapsed.clip(0, knots[-1])) * (self.units[-1] - self.units[0]) / knots[-1]
        units = np.floor(np.interp(elapsed, knots, self.units) + beyond)
        values = pl.Series(units if self.signed else units.clip(0))
        if not self.decimals:
            values = values.cast(pl.Int128, strict=False)
        if self.distinct:
            row = pl.int_range(len(values), eager=True) + memory.issue(self.column, len(values))
            values = memory.at_least(self.column, (values - row).cum_max()) + row
        values = values / 10.0**self.decimals if self.decimals else values
        return overwrite(frame, self.column, values, self.decimals)


def _moments(log: EdgeLog) -> pl.DataFrame:
    return pl.from_epoch(pl.Series("time", local_seconds(log))).to_frame()


def _keeps_up(value: Doubles, time: Ints) -> np.ndarray:
    """Per row, whether it is at least every value of the time before its own."""
    starts = run_starts(time)
    before = np.append(-np.inf, np.maximum.reduceat(value, starts[:-1])[:-1])
    return np.asarray(value >= before[run_numbers(starts)])


def _step(value: Doubles, time: Ints, log: EdgeLog) -> tuple[int, int] | None:
    """When the first value begins and ends, if the values count equal steps of time, as day numbers do."""
    clock, counts = log.layout.clock, value - value[0]
    second = clock.ticks_per_second or 10**clock.decimals
    if not 0 < counts[-1] < 2**53:
        return None
    mean = round((time[-1] - time[0]) / counts[-1])
    for step in (7 * DAY * second, DAY * second, HOUR * second, 60 * second, mean):
        rest = time - time[0] - counts * step
        if step > 0 and np.ptp(rest) < step < 2**60:
            latest, earliest = (np.array([time[0] + int(each)]) for each in (rest.min(), rest.max() - step))
            start = int(round_ticks(earliest, latest, log)[0])
            return start, start + step
    return None
