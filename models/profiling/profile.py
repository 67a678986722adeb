"""How the values of one column behave."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.privacy import identifiers
from tempoloom.models.privacy.headings import Hint, hint_of

BLANK = -1
FEWEST = 10
"""Values or repeats that show a behaviour. Fewer would find keys in smaller logs, and by chance."""
NEARLY_ALL = 0.95
USUAL = 0.99
"""The share of rows whose values speak for the column. The rest may be slips."""
EXAMPLES = 2000
MARKS = ["-", "--", "?", "\\N", "N/A", "n/a", "#N/A", "<NA>", "(empty)", "(null)"]
"""What exports write in place of a missing id."""
WORDS = ["NA", "NULL", "null", "NaN", "nan", "None", "-1"]
"""The same, but each could be an id too."""


@dataclass(frozen=True, eq=False)
class Profile:
    whole: pl.Series
    sample: pl.Series
    """Rows of it in time order, as text, numbers or booleans."""

    @property
    def name(self) -> str:
        return self.whole.name

    @property
    def hint(self) -> Hint | None:
        return hint_of(self.name)

    @cached_property
    def values(self) -> pl.Series:
        """The sample, with blanks for its placeholders and with whole numbers as integers."""
        sample = self.sample
        if sample.dtype.is_float() and (sample.drop_nulls() % 1 == 0).all():  # pandas' ids with blanks
            whole = sample.cast(pl.Int128, strict=False)
            sample = whole if whole.count() == sample.count() else sample
        return sample.set(sample.is_in(placeholders(sample)), None) if self.is_text else sample

    @cached_property
    def filled(self) -> pl.Series:
        return self.values.drop_nulls()

    @property
    def is_text(self) -> bool:
        return self.sample.dtype == pl.String

    @property
    def is_whole(self) -> bool:
        return self.values.dtype.is_integer()

    @cached_property
    def codes(self) -> Ints:
        return codes_of(self.values)

    @cached_property
    def counts(self) -> Ints:
        """The rows of each value, from the least value to the greatest."""
        return np.bincount(self.codes[self.codes != BLANK])

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @cached_property
    def usual(self) -> pl.Series:
        """The distinct values of nearly all rows, the commonest first. At most `EXAMPLES`."""
        order = np.argsort(-self.counts, kind="stable")
        needed = np.searchsorted(self.counts[order].cumsum(), USUAL * len(self.filled)) + 1
        return self.filled.unique().sort().gather(order[: min(needed, EXAMPLES)])

    @cached_property
    def numbers(self) -> Doubles:
        return self.filled.cast(pl.Float64).to_numpy()

    @cached_property
    def look(self) -> str | None:
        """The kind of identifying data or prose that much of its text resembles."""
        kinds = identifiers.resemblance(self.usual).drop_nulls()
        return kinds.mode().sort()[0] if len(kinds) > len(self.usual) / 3 else None

    @cached_property
    def is_unique(self) -> bool:
        """Whether nearly every row has a value of its own. A sample of a large table cannot tell alone."""
        enough = self.distinct >= (2 if self.hint in ("id", "counter") else FEWEST)
        if not enough or self.distinct < USUAL * len(self.values):
            return False
        return self.whole.n_unique() >= USUAL * len(self.whole)

    @cached_property
    def rises(self) -> bool:
        """Whether its values are many, and nearly all follow the order of the rows or its reverse."""
        steps = np.diff(self.codes[self.codes != BLANK])
        steps = steps[steps != 0]
        one_way = max((steps > 0).sum(), (steps < 0).sum()) >= NEARLY_ALL * len(steps)
        return self.distinct >= max(FEWEST, len(steps) / 2) and bool(one_way)

    @cached_property
    def persistence(self) -> float:
        """How long its repeated values last, against chance: 1 if throughout, and near 0 if each is brief."""
        return persistence(self.codes)


def codes_of(column: pl.Series) -> Ints:
    """Per row, the rank of its value among the distinct ones, or `BLANK`."""
    return np.asarray(column.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1)


def persistence(codes: Ints) -> float:
    codes = codes[codes != BLANK]
    counts, place = np.bincount(codes), np.arange(len(codes))
    first, last = np.full(len(counts), len(codes)), np.zeros(len(counts), np.int64)
    np.minimum.at(first, codes, place)
    np.maximum.at(last, codes, place)
    by_chance = (counts - 1) / (counts + 1) * len(codes)
    weights = np.maximum(counts - 1, 0)
    if weights.sum() < FEWEST:
        return 1
    return min(float(weights @ (last - first) / (weights @ by_chance)), 1)


def placeholders(ids: pl.Series) -> list[str]:
    """The values that stand for no id, as text. `NA` does among numbers, but not among initials."""
    if ids.dtype.is_integer():
        return ["-1"] * (ids.min() == -1) + ["0"] * ((ids == 0).sum() > ids.count() / 3)
    ids = ids.cast(pl.String)
    found = ids.filter(ids.is_in(MARKS + WORDS))
    if found.is_empty():
        return []
    others = ids.filter(~ids.is_in(MARKS + WORDS)).unique()
    found = found.filter((found != "-1") | ~pl.Series([others.str.starts_with("-").any()]))
    unlike = others.str.contains(r"[\W\d]").sum() >= NEARLY_ALL * len(others)
    return [
        text
        for text, rows in found.value_counts().sort(found.name).iter_rows()
        if text in MARKS or (len(others) >= FEWEST and (unlike or rows > ids.count() / 3))
    ]
