"""What a report may show of each extra column: its common categories, or the range of its usual values."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import OTHER, ColumnNote, Screen
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders, activity

MISSING = "(missing)"
TOO_RARE = f"Its real values are withheld (none is usual for {MIN_NODES} or more nodes)."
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
        values = column.cast(self.values.dtype, strict=False)
        codes = values.replace_strict(self.values, range(count), default=count, return_dtype=pl.Int64)
        return np.where(column.is_null().to_numpy(), count + 1, codes.to_numpy())


@dataclass(frozen=True)
class Amounts:
    note: ColumnNote
    limits: tuple[float, float]
    edges: Floats

    def codes(self, column: pl.Series) -> Ints:
        """Each row's eighth of the real values."""
        return np.searchsorted(self.edges, numbers(column))


@dataclass(frozen=True)
class Reuse:
    """Of a key, whose ids mean nothing: how many rows share each."""

    note: ColumnNote
    labels: tuple[str, ...] = ("in 1 row", "in 2 to 9", "in 10 to 99", "in 100 or more", MISSING)

    def codes(self, column: pl.Series) -> Ints:
        rows = column.to_frame("id").select(pl.len().over("id")).to_series().to_numpy()
        return np.where(column.is_null().to_numpy(), 4, np.searchsorted([2, 10, 100], rows, "right"))


Binning = Withheld | Categories | Amounts | Reuse


def numbers(column: pl.Series) -> Floats:
    """A missing value counts as the lowest."""
    return column.cast(pl.Float64, strict=False).fill_nan(None).fill_null(-np.inf).to_numpy()


def binning_of(screen: Screen, note: ColumnNote) -> Binning:
    if note.name in screen.keys:
        return Reuse(note)
    if note.action != "kept":
        return Withheld(note, f"Its real values are withheld ({note.reason}).")
    real, column = screen.log, screen.masked(note.name)
    numeric = column.dtype.is_numeric()
    column = column.cast(pl.Float64 if numeric else pl.String).alias("value")
    holders = Holders.of_events(real) if note.table == "events" else Holders.of(np.arange(len(column)))
    holders = holders.without_a_short_list()  # a test's results are many patients', though one activity's
    holders = holders.with_things(screen.things(note.name))
    filled = (column.is_finite() if numeric else column != OTHER).fill_null(False).to_numpy()
    if note.table == "nodes":
        filled = filled & (activity(real) > 0)
    column, holders = column.filter(filled), holders.take(filled)

    if not numeric:
        common = column.value_counts().sort("count", "value", descending=[True, False])["value"]
        return Categories(note, common) if len(common) else Withheld(note, TOO_RARE)
    values = column.to_numpy()
    if len(values) and column.n_unique() <= FEW_VALUES:
        distinct, group = np.unique(values, return_inverse=True)
        crowded = holders.shared(group, len(distinct)) & ~holders.owned(group, len(distinct))
        return Categories(note, pl.Series(distinct[crowded])) if crowded.any() else Withheld(note, TOO_RARE)
    limits = _usual_range(values, holders)
    if limits is None:
        return Withheld(note, TOO_RARE)
    if limits[0] == 0:  # zeros would rule out a log axis
        positive = _usual_range(values[values > 0], holders.take(values > 0))
        limits = positive if positive and positive[1] > 20 * positive[0] else limits
    edges = np.quantile(values, np.arange(1, 8) / 8, method="lower")
    return Amounts(note, limits, np.unique([-np.inf, *edges]))


def _usual_range(values: Floats, holders: Holders) -> tuple[float, float] | None:
    """The middle 98% of the values, narrowed until `MIN_NODES` rows and nodes reach each end."""
    if len(values) < 2 * MIN_NODES:
        return None
    low, high = -_usual_top(-values, holders), _usual_top(values, holders)
    return (low, high) if low <= high else None


def _usual_top(values: Floats, holders: Holders) -> float:
    tops = [np.sort(values)[-max(MIN_NODES, len(values) // 100)]]
    for side, need in holders.each:
        most = np.full(side.max() + MIN_NODES, -np.inf)
        np.maximum.at(most, side, values)
        tops.append(np.sort(most)[-need])
    return float(min(tops))
