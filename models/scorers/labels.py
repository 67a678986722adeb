"""A log's labels and features as numbers.

`Labels` and `Features` are fitted on the real training events (`trial.real.take(trial.split.train)`) and
then encode any log, real or synthetic, in the same way.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tempoloom.models.episodes.labels import table_of
from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.schema import TABLES, Table

UNKNOWN = -1
MAX_CLASSES = 100
MAX_CATEGORIES = 16
QUANTILES = 65
# A column gives the label away if groups of this many rows, all of one class, hold this share of the
# rows outside the commonest class. Less is enough if the column is filled in for the rarer classes only.
PURE_GROUP = 10
MIN_GROUP = 3  # in a small table
GIVEN_AWAY = 0.9
GIVEN_AWAY_IF_BLANK = 0.25


def label_column(log: EdgeLog, level: Table) -> str | None:
    """The column named as the label, or else one called "label", or else a node table's only column."""
    table = table_of(log, level)
    columns = table.columns
    if log.layout.label is not None:
        return log.layout.label if log.layout.label in columns else None
    only = columns[0] if level == "nodes" and len(columns) == 1 and not table.dtypes[0].is_float() else None
    return next((name for name in columns if name.lower() == "label"), only)


@dataclass(frozen=True)
class Labels:
    level: Table
    column: str
    signed: bool
    """The column is a rating on both sides of zero, and the class is its sign."""
    classes: tuple[str, ...]
    """From the commonest to the rarest."""

    @classmethod
    def fit(cls, log: EdgeLog, level: Table) -> Self:
        """Find the classes, or say why there is nothing to predict."""
        column = label_column(log, level)
        if column is None:
            raise _no_label(log, level)
        labels = cls._of(log, level, column)
        count = len(labels.classes)
        if not 2 <= count <= MAX_CLASSES:
            found = f"only the class {labels.classes[0]!r}" if count == 1 else f"{count:,} different values"
            advice = f"Name a column of 2 to {MAX_CLASSES} classes."
            raise Unsuitable(f"The label {column!r} has {found} in training. {advice}", field="label")
        return labels

    @classmethod
    def _of(cls, log: EdgeLog, level: Table, column: str) -> Self:
        values = table_of(log, level)[column]
        numbers = _numbers(values)
        signed = values.dtype.is_numeric() and bool((numbers < 0).any() and (numbers > 0).any())
        return cls(level, column, signed, _by_frequency(_class_names(values, signed)))

    def encode(self, log: EdgeLog) -> Ints:
        """A class number per event or node: UNKNOWN where it is missing or was not seen in training."""
        return _positions(_class_names(_column(log, self.level, self.column), self.signed), self.classes)


class Scale(NamedTuple):
    """A numeric column becomes its rank among the training values, from −1 to 1, and 0 if missing."""

    column: str
    knots: Floats
    ranks: Floats

    def encode(self, values: pl.Series) -> Floats:
        return np.nan_to_num(np.interp(_numbers(values), self.knots, self.ranks))[:, None]


class Categories(NamedTuple):
    """Any other column becomes an indicator for each of its commonest values."""

    column: str
    values: tuple[str, ...]

    def encode(self, values: pl.Series) -> Floats:
        # UNKNOWN picks the last row, which is all zeros.
        return np.eye(len(self.values) + 1, len(self.values))[_positions(_texts(values), self.values)]


@dataclass(frozen=True)
class Features:
    """The columns that a scorer may see: neither the label, nor a column that gives it away."""

    level: Table
    encoders: tuple[Scale | Categories, ...]

    @classmethod
    def fit(cls, log: EdgeLog, level: Table) -> Self:
        hidden = {label_column(log, level), *giveaways(log, level)}
        encoders = (_encoder(values) for values in table_of(log, level) if values.name not in hidden)
        return cls(level, tuple(encoder for encoder in encoders if encoder is not None))

    @property
    def width(self) -> int:
        return sum(1 if isinstance(each, Scale) else len(each.values) for each in self.encoders)

    def encode(self, log: EdgeLog) -> Floats:
        """[events or nodes, width] in float32. The width is 0 for a log with no features."""
        blocks = [each.encode(_column(log, self.level, each.column)) for each in self.encoders]
        return np.hstack([np.empty((_height(log, self.level), 0)), *blocks], dtype=np.float32)

    def numbers(self, log: EdgeLog) -> Floats:
        """[events or nodes, numeric columns] as they are, with NaN for a blank."""
        names = (each.column for each in self.encoders if isinstance(each, Scale))
        columns = (_numbers(_column(log, self.level, name)) for name in names)
        return np.column_stack([np.empty((_height(log, self.level), 0)), *columns])


def categorical(log: EdgeLog) -> list[str]:
    """The columns whose values a scorer knows by name: labels, and features that are no numbers."""
    encoders = [each for level in TABLES for each in Features.fit(log, level).encoders]
    labels = [name for level in TABLES if (name := label_column(log, level))]
    return labels + [each.column for each in encoders if isinstance(each, Categories)]


def giveaways(log: EdgeLog, level: Table) -> list[str]:
    """The columns that predict the label by themselves, as an alert's number tells that there was one."""
    column = label_column(log, level)
    if column is None:
        return []
    label = Labels._of(log, level, column).encode(log)
    known = label != UNKNOWN
    others = table_of(log, level).filter(known).drop(column)
    return [values.name for values in others if _gives_away(values, label[known])]


def _gives_away(values: pl.Series, label: Ints) -> bool:
    """Group the rows by value, pooling neighbouring numbers of one class, and rare texts."""
    key, rare = pl.col("value"), int(np.count_nonzero(label))
    group = min(max(len(label) // 50, MIN_GROUP), PURE_GROUP, max(rare, 2))
    if not values.dtype.is_numeric():
        key = pl.when(pl.len().over("value") >= group).then(key.rank("dense").fill_null(0))
    pure = pl.when(pl.col("label").n_unique() == 1).then(pl.col("label").first())
    groups = (
        pl.DataFrame({"value": values, "label": label})
        .with_columns(value=key)
        .group_by("value")
        .agg(rows=pl.len(), pure=pure)
        .sort("value")
    )
    if values.dtype.is_numeric():
        groups = groups.group_by(run=pl.col("pure").rle_id()).agg(pl.sum("rows"), pl.first("pure"))
    told = groups.filter(pl.col("pure") > 0, pl.col("rows") >= group)["rows"].sum()
    enough = GIVEN_AWAY_IF_BLANK if values.filter(label == 0).n_unique() == 1 else GIVEN_AWAY
    return bool(told > 0 and told >= enough * rare)


def _encoder(values: pl.Series) -> Scale | Categories | None:
    """None for a column that says nothing: a constant, or text that seldom repeats."""
    if values.dtype.is_numeric():
        numbers = _numbers(values)
        numbers = numbers[np.isfinite(numbers)]
        if len(numbers) == 0 or numbers.min() == numbers.max():
            return None
        knots, which = np.unique(np.quantile(numbers, np.linspace(0, 1, QUANTILES)), return_inverse=True)
        ranks = np.bincount(which, np.linspace(-1, 1, QUANTILES)) / np.bincount(which)
        return Scale(values.name, knots, ranks)
    texts = _texts(values)
    common = _by_frequency(texts.filter(texts.is_duplicated()))[:MAX_CATEGORIES]
    return Categories(values.name, common) if common and texts.n_unique() > 1 else None


def _no_label(log: EdgeLog, level: Table) -> Unsuitable:
    need = f"This task needs labelled {level}"
    if columns := table_of(log, level).columns:
        return Unsuitable(f"{need}. Name the label: one of {', '.join(columns[:10])}.", field="label")
    if level == "nodes":
        return Unsuitable(f"{need}. Add a node table with a label.", field="nodes")
    return Unsuitable(f"{need}, and the log has no column for a label.", field="label")


def _height(log: EdgeLog, level: Table) -> int:
    return len(log) if level == "events" else log.node_count


def _column(log: EdgeLog, level: Table, name: str) -> pl.Series:
    """All missing if the log lacks the column, as a network may."""
    table = table_of(log, level)
    return table[name] if name in table.columns else pl.repeat(None, _height(log, level), eager=True)


def _numbers(values: pl.Series) -> Floats:
    return values.cast(pl.Float64, strict=False).to_numpy()


def _texts(values: pl.Series) -> pl.Series:
    """A whole number is spelled the same whether its column holds integers or decimals."""
    texts = values.cast(pl.String)
    return texts.str.strip_suffix(".0") if values.dtype.is_float() else texts


def _class_names(values: pl.Series, signed: bool) -> pl.Series:
    if not signed:
        return _texts(values)
    names = {-1.0: "negative", 0.0: "zero", 1.0: "positive"}
    return pl.Series(np.sign(_numbers(values))).replace_strict(names, default=None, return_dtype=pl.String)


def _by_frequency(texts: pl.Series) -> tuple[str, ...]:
    counts = texts.drop_nulls().rename("text").value_counts()
    return tuple(counts.sort("count", "text", descending=[True, False])["text"])


def _positions(texts: pl.Series, among: tuple[str, ...]) -> Ints:
    return texts.cast(pl.Enum(among), strict=False).to_physical().cast(pl.Int64).fill_null(UNKNOWN).to_numpy()
