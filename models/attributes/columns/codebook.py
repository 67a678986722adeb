"""A column's values as whole numbers, and back: the rest of the model sees nothing else."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.columns.spans import Units, dtype_for
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Column, Frozen, Kind

FLOAT_DIGITS = 15
INT128_DIGITS = 37


class Coded(NamedTuple):
    units: Units
    """0 where blank."""
    filled: Bools

    def take(self, rows: Ints) -> "Coded":
        return Coded(self.units[rows], self.filled[rows])

    def series(self) -> pl.Series:
        wide = self.units.dtype == object
        units = pl.Series(self.units.tolist(), dtype=pl.Int128) if wide else pl.Series(self.units)
        return pl.select(pl.when(pl.Series(self.filled)).then(units)).to_series()


class Codebook(Frozen):
    """Text is a position in `labels`, a boolean is 0 or 1, and a number counts units of 10**-decimals."""

    kind: Kind
    labels: tuple[str, ...] = ()
    decimals: int = Field(default=0, ge=-308, le=308)

    @classmethod
    def of(cls, column: pl.Series, declared: tuple[Column, ...] = ()) -> Self:
        """Text must be masked already: every label is stored."""
        if column.dtype == pl.String:
            return cls(kind="text", labels=tuple(column.drop_nulls().unique().sort()))
        if column.dtype.is_float():
            decimals = next((each.decimals for each in declared if each.name == column.name), None)
            return cls(kind="decimal", decimals=_decimals(column, decimals))
        return cls(kind="boolean" if column.dtype == pl.Boolean else "integer")

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "decimal")

    @property
    def is_ordered(self) -> bool:
        """Two categories are as good as ordered."""
        return len(self.labels) <= 2

    def encode(self, column: pl.Series) -> Coded:
        if self.kind == "text":
            column = column.cast(pl.Enum(self.labels), strict=False).to_physical()
        elif self.kind == "decimal" or column.dtype.is_float():  # nan and infinity become blanks
            column = (column.cast(pl.Float64) * 10.0**self.decimals).round()
        units = column.cast(pl.Int64, strict=False)
        if units.null_count() > column.null_count():  # wide numbers are many times slower
            units = column.cast(pl.Int128, strict=False)
        filled, units = units.is_not_null().to_numpy(), units.fill_null(0)
        whole = units.to_numpy() if units.dtype == pl.Int64 else np.array(units.to_list(), object)
        largest = max(-int(whole.min(initial=0)), int(whole.max(initial=0)))
        return Coded(whole.astype(dtype_for(largest), copy=False), filled)

    def overlay(self, coded: Coded, given: pl.Series | None) -> Coded:
        """`coded`, with the values of `given` where that has any."""
        if given is None:
            return coded
        fixed = self.encode(given)
        return Coded(np.where(fixed.filled, fixed.units, coded.units), fixed.filled | coded.filled)

    def check(self, units: Iterable[int]) -> None:
        """Raise a ValueError for a stored number that stands for no value."""
        stop = {"text": len(self.labels), "boolean": 2}.get(self.kind, 2**127)
        if not all((-stop if self.is_number else 0) <= each < stop for each in units):
            raise ValueError("a distribution has values that its column cannot hold")

    def decode(self, coded: Coded) -> pl.Series:
        if self.kind == "decimal":
            # numpy divides exactly, where polars would multiply by an inexact reciprocal
            values = coded.units.astype(np.float64) / 10.0**self.decimals
            return pl.Series(np.where(coded.filled, values, np.nan), nan_to_null=True)
        units = coded.series()
        if self.kind == "text":
            return pl.Series(self.labels or [None], dtype=pl.String).gather(units)
        narrow = units.cast(pl.Boolean if self.kind == "boolean" else pl.Int64, strict=False)
        return narrow if narrow.null_count() == units.null_count() else units


def _decimals(column: pl.Series, declared: int | None) -> int:
    """The digits after the point: as many as the values use, and as a float can hold."""
    sizes = np.abs(column.cast(pl.Float64).to_numpy())
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not len(sizes):
        return 0
    typical, largest = (
        int(np.floor(np.log10(size))) + 1 for size in np.quantile(sizes, [0.5, 1], method="higher")
    )
    most = min(max(FLOAT_DIGITS - typical, 0), INT128_DIGITS - largest, 300)
    if declared is not None:
        return min(declared, most)
    for decimals in range(max(0, -typical), most):
        sizes = sizes[np.round(sizes, decimals) != sizes]
        if not len(sizes):
            return decimals
    return most
