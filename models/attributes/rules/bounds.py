"""Columns that keep an order: between two numbers or second times, or with the event's time."""

from collections.abc import Collection
from typing import ClassVar, Literal

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.dates import DateCount
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.rows import NOBODY, at_most
from tempoloom.models.attributes.rules.rule import (
    FEWEST_ROWS,
    NEARLY_ALL_IN_ORDER,
    Decimals,
    Rule,
    Wording,
    floats,
    overwrite,
    share_kept,
    times,
    verdicts,
)
from tempoloom.models.attributes.rules.sample import Sample
from tempoloom.models.attributes.screen import Screen, Table
from tempoloom.models.graph.arrays import Doubles
from tempoloom.models.log import EdgeLog

TIGHT = 1 / 3
"""A gap that varies by less than this share of what its column does is learned in place of the column."""
OFTEN_CLOSED = 0.2
"""So is a gap that is 0 in this share of the rows."""


class Side(Rule):
    """A second time is never before the event's, or never after it."""

    kind: Literal["side"] = "side"
    sign: Literal[1, -1]
    follows_events: ClassVar[bool] = True

    @classmethod
    def find(cls, name: str, sample: Sample) -> "Side | None":
        rules = (cls(column=name, sign=1), cls(column=name, sign=-1))
        kept = [r for r in rules if share_kept(r.holds(sample.frame, sample.log)) >= NEARLY_ALL_IN_ORDER]
        return kept[0] if len(kept) == 1 else None

    @property
    def decides(self) -> bool:
        return False

    def describe(self, wording: Wording) -> str:
        return f"{self.column} is never {'before' if self.sign > 0 else 'after'} {wording.time}"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return frame[self.column].cast(pl.Float64, strict=False) * self.sign >= 0

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return overwrite(frame, self.column, times(frame[self.column].abs(), self.sign))


class Precedes(Rule):
    """The date of a node or a thing is never after its events, as a sign-up is not."""

    kind: Literal["precedes"] = "precedes"
    table: Table
    count: DateCount
    follows_events: ClassVar[bool] = True

    @classmethod
    def find(cls, name: str, screen: Screen) -> "Precedes | None":
        count = screen.dates[name]
        if not isinstance(count, DateCount) or not screen.log.layout.clock.ticks_per_second:
            return None
        rule, dates = cls(column=name, table=screen.table, count=count), floats(screen.kept[name])
        at_risk = np.count_nonzero(np.unique(dates) > count.of_events(screen.log).min()) >= FEWEST_ROWS
        kept = share_kept(rule.holds(screen.kept, screen.log)) >= NEARLY_ALL_IN_ORDER
        return rule if at_risk and kept else None

    @property
    def decides(self) -> bool:
        return False

    def describe(self, wording: Wording) -> str:
        return f"{self.column} is never after {wording.time}"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        dates, first = floats(frame[self.column]), self._first(log)
        return verdicts(dates <= first, dates, first)

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return self.resume(frame, log, Memory(), rng)

    def resume(
        self, frame: pl.DataFrame, log: EdgeLog, memory: Memory, rng: np.random.Generator
    ) -> pl.DataFrame:
        """Equal dates move together, to the first event of any, so that each owner still has one."""
        dates = frame[self.column]
        rows = pl.DataFrame({"date": dates, "first": pl.Series(self._first(log), nan_to_null=True)})
        moved = rows.select(pl.min_horizontal("date", pl.min("first").over("date"))).to_series()
        moved = memory.settle(
            f"{self.table}:{self.column} precedes", dates.fill_null(NOBODY).to_numpy(), moved
        )
        return overwrite(frame, self.column, moved)

    def _first(self, log: EdgeLog) -> Doubles:
        """Per row, the time of its event or of its node's first, or nan."""
        time = self.count.of_events(log).astype(np.float64)
        if self.table == "events":
            return time
        first = np.full(log.node_count, np.nan)
        for end in (log.source, log.target):
            np.fmin.at(first, end, time)
        return first


class Bound(Rule):
    """A number is at least some columns and at most others."""

    kind: Literal["bound"] = "bound"
    low: tuple[str, ...] = ()
    high: tuple[str, ...] = ()
    decimals: Decimals = 0
    strict: bool = False
    signed: bool = True
    """Whether it may be negative."""
    by_gap: bool = False
    """What is learned is its distance from `low` or, if that is empty, from `high`."""
    lasting: bool = False
    """Whether it has one value for a node or a tie, as its bounds do."""

    @classmethod
    def find(cls, name: str, among: Collection[str], sample: Sample) -> "Bound | None":
        """The bounds that hold where a shuffle of the rows would often break them."""
        others = sample.near(
            name, [each for each in among if sample.units.get(each) == sample.units.get(name)]
        )
        if owner := sample.owner(name):
            varied = sample.distinct[name] >= FEWEST_ROWS
            others = [each for each in others if varied and sample.owner(each) == owner]
        rows = at_most(np.flatnonzero(~np.isnan(sample.numbers[name])), 4096)
        value, x = sample.numbers[name][rows], sample.matrix(others, rows)
        shuffled = np.random.default_rng(0).permutation(value)
        sides = []
        for ours, mixed, theirs in ((value, shuffled, x), (-value, -shuffled, -x)):
            broken, by_chance = (ours < theirs).sum(axis=1), (mixed < theirs).sum(axis=1)
            rare = broken <= (1 - NEARLY_ALL_IN_ORDER) * (~np.isnan(theirs)).sum(axis=1)
            found = np.flatnonzero(
                rare & (by_chance >= FEWEST_ROWS * (broken + 1)) & (ours > theirs).any(axis=1)
            )
            implied = [
                any((theirs[k] <= theirs[j]).all() and (theirs[k] < theirs[j]).any() for j in found)
                for k in found
            ]
            sides.append(tuple(others[k] for k, skip in zip(found, implied, strict=True) if not skip))
        if not any(sides):
            return None
        rule = cls(
            column=name, low=sides[0], high=sides[1], decimals=sample.decimals(name), lasting=bool(owner)
        )
        gap = floats(rule._gap(sample.frame))[rows]
        as_fine = sample.distinct[name] > max(sample.distinct[other] for other in rule.inputs) / 4
        tight = _spread(gap) < TIGHT * _spread(value) or np.mean(gap == 0) > OFTEN_CLOSED
        strict = not (sample.matrix(list(rule.inputs), rows) == value).any()
        by_gap = bool(sample.table == "events" and as_fine and tight and not np.isnan(gap).any())
        return rule.model_copy(update={"strict": strict, "signed": bool(value.min() < 0), "by_gap": by_gap})

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.low + self.high

    @property
    def decides(self) -> bool:
        return self.by_gap

    def describe(self, wording: Wording) -> str:
        sign = "<" if self.strict else "<="
        return f" {sign} ".join(filter(None, [", ".join(self.low), self.column, ", ".join(self.high)]))

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        value, (low, high) = floats(frame[self.column]), self._limits(frame)
        broken = (value <= low) | (value >= high) if self.strict else (value < low) | (value > high)
        return verdicts(~broken, value, np.fmax(low, high))

    def left_open(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        if not self.by_gap:
            return frame[self.column]
        return overwrite(frame, self.column, self._gap(frame).clip(0), self.decimals)[self.column]

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        """A value out of bounds gives way to another row's that is within them, or else to the bound."""
        if self.by_gap:
            base, gap = self._base(frame), frame[self.column]
            frame = overwrite(frame, self.column, base + gap if self.low else base - gap, self.decimals)
        value, (low, high) = floats(frame[self.column]), self._limits(frame)
        low, high = self._inside(low), -self._inside(-high)
        low = low if self.signed else np.fmax(low, 0)
        broken = np.flatnonzero((value < low) | (value > high))
        low, high = np.nan_to_num(low[broken], nan=-np.inf), np.nan_to_num(high[broken], nan=np.inf)
        pool = np.sort(value[~np.isnan(value)])
        start, stop = np.searchsorted(pool, low), np.searchsorted(pool, high, "right")
        other = pool[
            np.minimum(start + (rng.random(len(broken)) * (stop - start)).astype(int), len(pool) - 1)
        ]
        mended, nearest = np.full(len(frame), np.nan), np.maximum(np.minimum(value[broken], high), low)
        mended[broken] = nearest if self.lasting else np.where(stop > start, other, nearest)
        return overwrite(frame, self.column, pl.Series(mended), self.decimals)

    def _inside(self, low: Doubles) -> Doubles:
        """The least value with the column's decimals that keeps a lower bound."""
        units = (low * 10.0**self.decimals).round(3)
        return np.asarray((np.floor(units) + 1 if self.strict else np.ceil(units)) / 10.0**self.decimals)

    def _limits(self, frame: pl.DataFrame) -> tuple[Doubles, Doubles]:
        """Per row, or nan where it has none."""
        blank = np.full(len(frame), np.nan)
        low, high = ([blank, *(floats(frame[name]) for name in names)] for names in (self.low, self.high))
        return np.fmax.reduce(low), np.fmin.reduce(high)

    def _base(self, frame: pl.DataFrame) -> pl.Series:
        return frame[list(self.low)].max_horizontal() if self.low else frame[list(self.high)].min_horizontal()

    def _gap(self, frame: pl.DataFrame) -> pl.Series:
        return times(frame[self.column] - self._base(frame), 1 if self.low else -1)


def _spread(values: Doubles) -> float:
    return float(np.ptp(np.quantile(values, [0.1, 0.9], method="lower")))
