"""A release: everything that leaves the curator. It may be stored, shown and used any number of times."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tempoloom.models.differential.ties import BLANK_ENDS, Frame
from tempoloom.models.graph.arrays import Doubles
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Frozen, Layout
from tempoloom.models.layout import Table as Table

Ids = Literal["row id", "key", "reference"]


class Noisy(Frozen):
    """A table with independent Gaussian noise in each cell."""

    values: list[float]
    shape: tuple[int, ...]
    sigma: float

    @property
    def table(self) -> Doubles:
        return np.reshape(self.values, self.shape)

    @property
    def value(self) -> float:
        return self.values[0]


class Distribution(Frozen):
    """What was learned of one column: frequent values, and for numbers a histogram of the others."""

    values: list[str | None]
    edges: list[float]
    counts: list[float]
    """Per value, and then per cell between two edges."""
    decimals: int = Field(default=0, ge=0, le=9)
    stand_ins: int = 0
    """How many of the values take the place of real ones."""
    screened_kept: int = 0
    """How many are real only because keep_values names the column."""
    ids: Ids | None = None
    """Of a column that gets fresh ids. Each value is one id, and `(other)` a new one each time."""
    lost: str = ""
    """Why the column is empty, if it is."""

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        counts, edges = np.array(self.counts), np.array(self.edges)
        sized = len(counts) == len(self.values) + max(len(edges) - 1, 0)
        if not (sized and (counts >= 0).all() and 0 < counts.sum() < np.inf and (abs(edges) < 2**62).all()):
            raise ValueError("the counts do not fit the values")
        return self


class Kinds(Frozen):
    """How the event columns go with the kind of an event, and that with its hour and its blank end."""

    column: str
    hours: Literal[1, 24]
    kind: list[int]
    """Per count of that column's distribution, its row in the other columns' tables."""
    given: dict[str, list[list[float]]]
    """By column, rows that take the place of its counts: one per kind, or in `column` one per context."""
    blank: list[Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=list)
    """Per hour, the share of its rows that have a blank end, if any show."""

    def suits(self, columns: Mapping[str, Distribution]) -> bool:
        def fits(name: str, table: Doubles) -> bool:
            rows = len(BLANK_ENDS) * self.hours if name == self.column else max(self.kind) + 1
            shaped = table.shape == (rows, len(columns[name].counts))
            return bool(shaped and (table >= 0).all() and np.allclose(table.sum(axis=1), 1, atol=0.1))

        return (
            self.column in self.given
            and self.given.keys() <= columns.keys()
            and len(self.kind) == len(columns[self.column].counts)
            and len(self.blank) in (0, self.hours)
            and min(self.kind) >= 0
            and all(fits(name, np.array(table)) for name, table in self.given.items())
        )


class Release(Frozen):
    guarantee: Guarantee
    layout: Layout
    """The public form of the log."""
    frame: Frame | None = None
    """None if the log was too small to go on."""
    tables: dict[str, Noisy] = Field(default_factory=dict)
    columns: dict[Table, dict[str, Distribution]] = Field(default_factory=dict)
    kinds: Kinds | None = None
    """None if the log has no category, or too few ties for them."""
