"""A release: everything that leaves the curator. It may be stored, shown and used any number of times."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tempoloom.models.differential.ties import Frame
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


class Release(Frozen):
    guarantee: Guarantee
    layout: Layout
    """The public form of the log."""
    frame: Frame | None = None
    """None if the log was too small to go on."""
    tables: dict[str, Noisy] = Field(default_factory=dict)
    columns: dict[Table, dict[str, Distribution]] = Field(default_factory=dict)
