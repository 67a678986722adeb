"""Columns that keep an order: between two numbers or second times, or with the event's time."""

from collections.abc import Collection
from typing import ClassVar, Literal

import numpy as np
import polars as pl

from tempoloom.models.attributes.rows import at_most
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

    @classmethod
    def find(cls, name: str, among: Collection[str], sample: Sample) -> "Bound | None":
        """The bounds that hold where a shuffle of the rows would often break them."""
        sizes = {other: lag.size for other, lag in sample.lags.items()}
        others = sample.near(name, [each for each in among if sizes.get(each) == sizes.get(name)])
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
        if not any(sides) or sample.owner(name):
            return None
        rule = cls(column=name, low=sides[0], high=sides[1], decimals=sample.decimals(name))
        gap = floats(rule._gap(sample.frame))[rows]
        as_fine = sample.distinct[name] > max(sample.distinct[other] for other in rule.inputs) / 4
        tight = _spread(gap) < TIGHT * _spread(value) or np.mean(gap == 0) > OFTEN_CLOSED
        strict = not (sample.matrix(list(rule.inputs), rows) == value).any()
        by_gap = bool(as_fine and tight and not np.isnan(gap).any())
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
        mended = np.full(len(frame), np.nan)
        mended[broken] = np.where(stop > start, other, np.maximum(np.minimum(value[broken], high), low))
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
