"""What a report may show of each extra column: its common categories, or the range of its usual values."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import CROWD, OTHER, ColumnNote, masked, screen
from tempoloom.models.log import EdgeLog, Floats, Ints

MISSING = "(missing)"
FEW_VALUES = 12
"""A numeric column with no more distinct values than this is read as categories."""


@dataclass(frozen=True)
class Withheld:
    note: ColumnNote
    why: str


@dataclass(frozen=True)
class Categories:
    note: ColumnNote
    values: pl.Series
    """Those that may be named, as text or as numbers."""

    @property
    def labels(self) -> tuple[str, ...]:
        names = (value if isinstance(value, str) else f"{value:.15g}" for value in self.values)
        return *names, OTHER, MISSING

    def codes(self, column: pl.Series) -> Ints:
        """Each row's place in `labels`."""
        count = len(self.values)
        known = pl.DataFrame({"value": self.values, "code": np.arange(count)})
        rows = column.cast(self.values.dtype, strict=False).to_frame("value")
        codes = rows.join(known, on="value", how="left", maintain_order="left")["code"].fill_null(count)
        return np.where(column.is_null().to_numpy(), count + 1, codes.to_numpy())


@dataclass(frozen=True)
class Amounts:
    note: ColumnNote
    limits: tuple[float, float]
    edges: Floats

    def codes(self, column: pl.Series) -> Ints:
        """Each row's eighth of the real values."""
        return np.searchsorted(self.edges, numbers(column))


Binning = Withheld | Categories | Amounts


def binnings(real: EdgeLog) -> list[Binning]:
    return [_binning(real, note) for note in screen(real)]


def column_of(log: EdgeLog, note: ColumnNote) -> pl.Series | None:
    frame = log.attributes if note.table == "events" else log.nodes
    return None if frame is None else frame.get_column(note.name, default=None)


def numbers(column: pl.Series) -> Floats:
    """A missing value counts as the lowest."""
    return column.cast(pl.Float64, strict=False).fill_nan(None).fill_null(-np.inf).to_numpy()


def _binning(real: EdgeLog, note: ColumnNote) -> Binning:
    if note.action != "kept":
        return Withheld(note, f"Its real values are withheld: {note.reason.rstrip('.')}.")
    column = masked(real, note.table, note.name)
    owner = real.source if note.table == "events" else np.arange(len(column))
    numeric = column.dtype.is_numeric()
    rows = pl.DataFrame({"value": column.cast(pl.Float64 if numeric else pl.String), "owner": owner})
    rows = rows.filter(pl.col("value").is_finite() if numeric else pl.col("value") != OTHER)

    if not numeric or rows["value"].n_unique() <= FEW_VALUES:
        common = (
            rows.group_by("value").agg(pl.len(), pl.col("owner").n_unique()).filter(pl.col("owner") >= CROWD)
        )
        common = common.sort("value") if numeric else common.sort("len", "value", descending=[True, False])
        if len(common):
            return Categories(note, common["value"])
    elif limits := _usual_range(rows):
        positive = _usual_range(rows.filter(pl.col("value") > 0))
        if limits[0] == 0 and positive and positive[1] > 20 * positive[0]:  # zeros would rule out a log axis
            limits = positive
        edges = np.quantile(rows["value"].to_numpy(), np.arange(1, 8) / 8, method="lower")
        return Amounts(note, limits, np.unique([-np.inf, *edges]))
    return Withheld(note, f"Its values are withheld: none is typical of {CROWD} or more nodes.")


def _usual_range(rows: pl.DataFrame) -> tuple[float, float] | None:
    """The middle 98% of the values, narrowed until a crowd of nodes reaches each end."""
    extremes = rows.group_by("owner").agg(low=pl.col("value").min(), high=pl.col("value").max())
    if len(extremes) < CROWD:
        return None
    low, high = np.quantile(rows["value"].to_numpy(), [0.01, 0.99])
    low, high = max(low, extremes["low"].sort()[CROWD - 1]), min(high, extremes["high"].sort()[-CROWD])
    return (float(low), float(high)) if low <= high else None
