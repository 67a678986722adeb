"""A column's values as whole numbers, and back: the rest of the model sees nothing else."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.spans import Units, dtype_for
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Frozen, Kind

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
    decimals: int = 0

    @classmethod
    def of(cls, column: pl.Series, decimals: int | None = None) -> Self:
        """Text must be masked already: every label is stored."""
        if column.dtype == pl.String:
            return cls(kind="text", labels=tuple(column.drop_nulls().unique().sort()))
        if column.dtype.is_float():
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
            column = column.cast(pl.Enum(self.labels)).to_physical()
        elif self.kind == "decimal":  # nan and infinity become blanks
            column = (column.cast(pl.Float64) * 10.0**self.decimals).round()
        units = column.cast(pl.Int64, strict=False)
        if units.null_count() > column.null_count():  # wide numbers are many times slower
            units = column.cast(pl.Int128, strict=False)
        filled, units = units.is_not_null().to_numpy(), units.fill_null(0)
        low, high = units.to_frame().select(low=pl.first().min(), high=pl.first().max()).row(0)
        if dtype_for(max(-low, high)) is object:
            return Coded(np.array(units.to_list(), object), filled)
        return Coded(units.cast(pl.Int64).to_numpy(), filled)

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
    typical, largest = (int(np.floor(np.log10(size))) + 1 for size in (np.median(sizes), sizes.max()))
    most = min(max(FLOAT_DIGITS - typical, 0), INT128_DIGITS - largest, 300)
    if declared is not None:
        return min(declared, most)
    for decimals in range(max(0, -typical), most):
        sizes = sizes[np.round(sizes, decimals) != sizes]
        if not len(sizes):
            return decimals
    return most
