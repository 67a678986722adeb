"""Columns that go on from a node's or a tie's previous event, and columns that never repeat."""

from collections.abc import Collection
from typing import ClassVar, Literal

import numpy as np
import polars as pl

from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.owners import Owner, group_of
from tempoloom.models.attributes.rows import NOBODY, Ties
from tempoloom.models.attributes.rules.clocks import Rising
from tempoloom.models.attributes.rules.equations import agree
from tempoloom.models.attributes.rules.rule import (
    NEARLY_ALL,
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
from tempoloom.models.log import EdgeLog

SUGGESTIVE = 0.25
"""The share of steps that must fit in the log's order, which is arbitrary among events at one time."""
_NAMES = {"source": "source", "target": "target", "tie": "pair of nodes", "arc": "source and target"}


class Counter(Rule):
    """A number is the one before it plus 1, as a nonce is, or plus or minus a column, as a balance is."""

    kind: Literal["counter"] = "counter"
    owner: Owner
    step: str | None = None
    sign: Literal[1, -1] = 1
    decimals: Decimals = 0
    signed: bool = True
    follows_events: ClassVar[bool] = True

    @classmethod
    def find(cls, name: str, among: Collection[str], sample: Sample) -> "Counter | None":
        steps, decimals = [None, *sample.near(name, among)], sample.decimals(name)
        for owner, (earlier, later) in sample.successions.items():
            options = np.array([later[step] if step else np.ones(len(later[name])) for step in steps])
            for sign in (1, -1):
                fits = agree(sign * options, later[name] - earlier[name], decimals) & (options != 0)
                best = int(fits.sum(axis=1).argmax())
                if fits[best].mean() > SUGGESTIVE:
                    signed = bool(np.nanmin(sample.numbers[name]) < 0)
                    rule = cls(
                        column=name,
                        owner=owner,
                        step=steps[best],
                        sign=sign,
                        decimals=decimals,
                        signed=signed,
                    )
                    if share_kept(rule.holds(sample.whole, sample.log)) >= NEARLY_ALL:
                        return rule
        return None

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.step,) if self.step else ()

    def describe(self, wording: Wording) -> str:
        change = f"{'rises' if self.sign > 0 else 'falls'} by {wording.name(self.step) if self.step else 1}"
        return f"{self.column} {change} with each event of a {_NAMES[self.owner]}"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        rows = self._rows(frame, log).with_columns(pl.col("value", "step").cast(pl.Float64, strict=False))
        order = ["time"] if self.step else ["time", self.sign * pl.col("value")]
        before = pl.col("value").shift().over("group", order_by=[*order, pl.int_range(pl.len())])
        expected, actual = floats(rows.select(before + pl.col("step")).to_series()), floats(rows["value"])
        return verdicts(agree(expected, actual, self.decimals), expected, actual)

    def left_open(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        """Each owner's first value."""
        value = pl.col("value")
        first = value.drop_nulls().first() if self.step else value.min() if self.sign > 0 else value.max()
        return overwrite(frame, self.column, self._over(first, frame, log), self.decimals)[self.column]

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        step = pl.col("step").fill_null(0)
        values = pl.col("value").drop_nulls().first() + step.cum_sum() - step.first()
        values = values if self.signed else values - values.min().clip(None, 0)
        return overwrite(frame, self.column, self._over(values, frame, log), self.decimals)

    def resume(
        self, frame: pl.DataFrame, log: EdgeLog, memory: Memory, rng: np.random.Generator
    ) -> pl.DataFrame:
        name, drawn = f"counter:{self.column}", frame[self.column]
        owner = np.where(drawn.is_null(), NOBODY, memory.owners(self.owner, log))
        first = memory.recall(name, owner, drawn.clear(len(log))) + self._rows(frame, log)["step"].fill_null(
            0
        )
        frame = self.apply(overwrite(frame, self.column, first, self.decimals), log, rng)
        memory.remember(name, owner, frame[self.column])
        return frame

    def _over(self, values: pl.Expr, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return self._rows(frame, log).select(values.over("group")).to_series()

    def _rows(self, frame: pl.DataFrame, log: EdgeLog) -> pl.DataFrame:
        step = frame[self.step] if self.step else pl.Series(np.ones(len(frame), np.int64))
        step = step if step.dtype.is_numeric() else step.cast(pl.Float64, strict=False)
        group = group_of(self.owner, Ties(log))
        return pl.DataFrame(
            {"value": frame[self.column], "step": times(step, self.sign), "group": group, "time": log.time}
        )


class Unique(Rule):
    """A key. The model replaces it as a whole, so there is nothing to mend."""

    kind: Literal["unique"] = "unique"

    def describe(self, wording: Wording) -> str:
        return f"{self.column} is unique"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return frame[self.column].is_first_distinct().set(frame[self.column].is_null(), None)

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return frame


class Ascending(Unique):
    """Ids that are issued in order, as fresh ones are."""

    def describe(self, wording: Wording) -> str:
        return f"{self.column} never falls as {wording.time} rises"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return Rising.model_construct(column=self.column).holds(frame, log)
