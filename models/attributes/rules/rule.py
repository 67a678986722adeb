"""What every rule can do. A rule decides or bounds one event column, given other columns and the events.

The model learns what the rule leaves open, draws that, and then lets the rule set the column.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.memory import Memory
from tempoloom.models.graph.arrays import Doubles
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog

NEARLY_ALL = 0.95
"""The share of rows that must keep an equation. A lower one forgives dirtier data, and erases more of it."""
NEARLY_ALL_IN_ORDER = 0.99
"""The same for an order, which holds by chance more easily."""
FEWEST_ROWS = 10
"""That could have broken a rule and did not. Fewer would find rules in smaller logs, and false ones."""

Decimals = Annotated[int, Field(ge=-308, le=308)]
Finite = Annotated[float, Field(allow_inf_nan=False)]


class Wording(NamedTuple):
    """How to name columns in a sentence. Rules see a second time as its lag, in steps."""

    time: str
    step_sizes: Mapping[str, float]

    def name(self, column: str) -> str:
        return f"({column} - {self.time})" if column in self.step_sizes else column

    def size(self, column: str) -> float:
        return self.step_sizes.get(column, 1)


class Rule(Frozen):
    column: str
    follows_events: ClassVar[bool] = False
    """Whether the values depend on the events' times or order."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return ()

    @property
    def decides(self) -> bool:
        """Whether the column's values come from the rule, and not from a distribution."""
        return True

    @abstractmethod
    def describe(self, wording: Wording) -> str: ...

    @abstractmethod
    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        """Per event, whether it keeps the rule, or null where the rule does not apply."""

    def left_open(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        """What the model learns in place of the column."""
        return frame[self.column]

    @abstractmethod
    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        """The drawn columns, now keeping the rule."""

    def resume(
        self, frame: pl.DataFrame, log: EdgeLog, memory: Memory, rng: np.random.Generator
    ) -> pl.DataFrame:
        """As `apply`, for a chunk of a network that goes on from those before it."""
        return self.apply(frame, log, rng)


def decided(rules: Iterable[Rule]) -> set[str]:
    """The columns whose values come from a rule."""
    return {rule.column for rule in rules if rule.decides}


def floats(column: pl.Series) -> Doubles:
    """With nan for a blank, and for anything that is no number."""
    return column.cast(pl.Float64, strict=False).to_numpy()


def times(column: pl.Series, factor: int) -> pl.Series:
    """A series of 128-bit numbers refuses a plain `*`."""
    return column * pl.Series([factor], dtype=pl.Int8)


def verdicts(kept: object, *operands: Doubles) -> pl.Series:
    """`kept` as a result of `Rule.holds`: null where an operand is blank."""
    return pl.Series(np.asarray(kept)).set(pl.Series(np.logical_or.reduce(np.isnan(operands))), None)


def overwrite(frame: pl.DataFrame, name: str, values: pl.Series, decimals: int = 0) -> pl.DataFrame:
    """Put `values` in a column, in its type. Its blanks stay, as does its value where `values` has none."""
    drawn = frame[name]
    if values.dtype.is_float():
        values = values.set(~values.is_finite().fill_null(False), None)
        values = (values.round(decimals) if decimals >= 0 else values) + 0.0  # -0.0 becomes 0.0
    typed = values.cast(drawn.dtype, strict=False)
    if drawn.dtype.is_integer() and typed.null_count() > values.null_count():
        typed, drawn = values.cast(pl.Int128, strict=False), drawn.cast(pl.Int128)
    return frame.with_columns(typed.zip_with(typed.is_not_null() & drawn.is_not_null(), drawn).alias(name))


def share_kept(held: pl.Series) -> float:
    """Of the rows that a rule applies to, or 0 if they are too few to tell."""
    return float(held.sum() / held.count()) if held.count() >= FEWEST_ROWS else 0.0
