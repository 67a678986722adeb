"""pandas and polars frames, whose typed values become text with every digit."""

from typing import Any

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, distinct_names, unnamed
from tempoloom.models.layout import is_zone

NO_OPTIONS = Recipe()
TICKS_PER_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
FARTHEST_DAY = 90_000_000
"""From 1970. No calendar reaches much further, but databases store an open end as the largest integer."""


def from_frame(frame: Any, format: str = "frame", recipe: Recipe = NO_OPTIONS) -> Table:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        columns = [part for column in frame.lazy().collect() for part in _flat(column, recipe)]
        names = [column.name for column in columns]
        zones = [getattr(column.dtype, "time_zone", None) for column in columns]
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(frame.index.names) or frame.index.dtype.kind == "M":
            frame = frame.reset_index(allow_duplicates=True)
        names, columns = list(frame.columns), [_from_pandas(column) for _, column in frame.items()]
        zones = [
            getattr(dtype, "tz", getattr(getattr(dtype, "pyarrow_dtype", None), "tz", None))
            for dtype in frame.dtypes
        ]
    else:
        raise BadFile(f"A log is read from a path or a pandas or polars frame, not a {type(frame).__name__}.")
    limits.check("max_columns", len(names))
    header = names not in (list(range(len(names))), [f"column_{at}" for at in range(len(names))])
    names = distinct_names(map(str, names)) if header else [unnamed(at) for at in range(len(names))]
    cells = pl.DataFrame([_as_text(column).alias(name) for name, column in zip(names, columns, strict=True)])
    named = {name: str(zone) for name, zone in zip(names, zones, strict=True) if zone and str(zone) != "UTC"}
    return Table(
        cells, format, header, time_zones={name: zone for name, zone in named.items() if is_zone(zone)}
    )


def _flat(column: pl.Series, recipe: Recipe) -> list[pl.Series]:
    """A struct's fields as columns with dotted names, unless an option names the whole."""
    if column.dtype != pl.Struct or recipe.edition == 1 or recipe.names(column.name):
        return [column]
    fields = (field.alias(f"{column.name}.{field.name}") for field in column.struct.unnest())
    return [part for field in fields for part in _flat(field, recipe)]


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    if column.dtype.kind == "m":
        return pl.Series(column.dt.total_seconds().to_numpy())
    # pandas spells the rest itself: that needs no pyarrow, and works on columns of mixed objects.
    text = column.astype(str).astype(object).where(column.notna(), None)
    return pl.Series(text.tolist(), dtype=pl.String)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Int64, pl.Int32):
        return column.cast(pl.Int64)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String)
    if column.dtype in (pl.Datetime, pl.Date):
        return _dates_as_text(column)
    if column.dtype == pl.Duration:
        return _as_text(column.dt.total_seconds(fractional=True))
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if column.dtype == pl.Binary:
        try:
            return column.cast(pl.String)
        except pl.exceptions.PolarsError:
            return column.bin.encode("hex")
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def _dates_as_text(column: pl.Series) -> pl.Series:
    days, pattern = column.to_physical(), "%Y-%m-%d"
    if isinstance(column.dtype, pl.Datetime):
        days //= TICKS_PER_DAY[column.dtype.time_unit]
        pattern += "T%H:%M:%S%.f" + ("%:z" if column.dtype.time_zone else "")
    far = ~days.is_between(-FARTHEST_DAY, FARTHEST_DAY).fill_null(True)
    ends = pl.Series(["-infinity", "infinity"])[(days > 0).cast(pl.UInt8)]
    return ends.zip_with(far, column.set(far, None).dt.to_string(pattern))
