"""What a sample of a table's rows says about its columns, alone and in pairs."""

from functools import cache

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, Choice
from tempoloom.models.files.infer import names
from tempoloom.models.files.infer.numbers import share_of_numbers
from tempoloom.models.files.infer.times import Look, look_of
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, examples, listed
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import BLANK, FEWEST, NEARLY_ALL, Profile
from tempoloom.models.profiling.roles import Context, role_of
from tempoloom.models.schema import Role

Pair = tuple[str, str]
"""A source column and a target column."""

FEWEST_ROWS = 20
"""A shorter table shows no behaviour: its ids may well count its rows."""
SMALL_VOCABULARY = 8
"""So few values, each used many times, are more likely kinds of event than nodes."""
GROUPED = r"^[0-9]{1,3}([.,][0-9]{3})*$"
SMALL_SCALE = 12
"""Numbers up to this are a rating or a quantity sooner than nodes. More would miss more short lists."""
THIN_TAIL = 0.1
"""Amounts have less than this share of their rows in the upper half of their range, and most ids more."""


class Evidence:
    """The order of the file's rows stands in for time, which is not read yet."""

    def __init__(self, table: Table, recipe: Recipe) -> None:
        self.table, self.recipe = table, recipe
        self.look = cache(self._look)
        self.values = cache(self._values)
        self.is_text = cache(self._is_text)
        self.profile = cache(self._profile)
        self.role = cache(self._role)
        self.is_measure = cache(self._is_measure)
        self.partition = cache(lambda name: Partition(self.profile(name).codes))

    def _look(self, name: str) -> Look:
        return look_of(self.table.sample[name])

    def _values(self, name: str) -> set[str]:
        return set(self.table.sample[name].drop_nulls().str.strip_suffix(".0").to_list())

    def _is_text(self, name: str) -> bool:
        return share_of_numbers(examples(self.table.sample[name])) < 0.5

    def _profile(self, name: str) -> Profile:
        text = self.table.sample[name]
        whole = text.str.strip_suffix(".0").cast(pl.Int128, strict=False)
        return Profile(self.table.cells[name], whole if whole.count() > text.count() / 2 else text)

    def _role(self, name: str) -> Role:
        if (given := self.recipe.columns.get(name)) and given.role:
            return given.role
        if self.look(name) in ("date", "time of day"):
            return "second time"
        return "number" if self.has_fractions(name) else role_of(self.profile(name), Context())[0]

    def has_fractions(self, name: str) -> bool:
        """By its distinct values, as most discounts are 0."""
        some = examples(self.table.sample[name].unique(maintain_order=True))
        if (names.side_of(name) or names.names_an_id(name)) and some.str.contains(GROUPED).all():
            return False  # a spreadsheet shows product 1001 as 1,001
        fractions = some.str.contains(r"^\W{0,3}[0-9., ]*[.,][0-9]*[1-9]0*\W{0,3}$")
        return not self.is_text(name) and fractions.sum() > 0.3 * len(some)

    def _is_measure(self, name: str) -> bool:
        """Whether a column holds amounts or times, which name no node."""
        named = self.table.header and self.profile(name).hint in ("quantity", "calendar")
        dated = self.look(name) in ("date", "time of day")
        return (named and not self.is_text(name)) or dated or self.has_fractions(name) or self._is_round(name)

    def _is_round(self, name: str) -> bool:
        """Whether many numbers nearly all end in 0 or 5, as prices in cents may, and no id says otherwise."""
        column = self.profile(name)
        if not (self.table.header and column.is_whole and column.hint is None and column.distinct >= FEWEST):
            return False
        return column.usual.cast(pl.String).str.contains("[05]$").sum() >= NEARLY_ALL * len(column.usual)

    def is_small_scale(self, name: str) -> bool:
        """Whether a column holds small whole numbers that recur, as ratings, signs and quantities do."""
        column = self.profile(name)
        if not column.is_whole or len(column.filled) < max(FEWEST_ROWS, 3 * column.distinct):
            return False
        return bool(np.abs(column.numbers).max() <= SMALL_SCALE)

    def holds_ids(self, name: str) -> bool:
        """Whether values show that they are ids: text, a key, or numbers with few gaps and no thin tail."""
        column = self.profile(name)
        if not column.is_whole:
            return self.is_text(name) and not self.is_vocabulary(name)
        if self.is_small_scale(name) or (column.numbers < -1).any():
            return False
        low, high = column.numbers.min(), column.numbers.max()
        even = np.mean(column.numbers > (low + high) / 2) > THIN_TAIL
        return self.role(name) == "key" or bool(even and high - low < 3 * column.distinct)

    def rises(self, name: str) -> bool:
        numbers = self.table.sample[name].cast(pl.Float64, strict=False).drop_nulls()
        return numbers.n_unique() > 2 and numbers.is_sorted()

    def counts_up(self, name: str) -> bool:
        """Whether a column's values are most of the whole numbers from 0 or 1 to its largest."""
        column = self.profile(name)
        if not column.is_whole or column.filled.is_empty():
            return False
        whole = self.table.cells[name].cast(pl.Float64, strict=False).drop_nulls().unique().sort()
        low = whole.head(100)  # a catalogue's later numbers are often sparse
        return len(low) > 0 and 0 <= low[0] <= 2 and low[-1] < 2 * len(low)

    def is_vocabulary(self, name: str) -> bool:
        return len(self.values(name)) <= SMALL_VOCABULARY <= self.table.sample[name].count() / 5

    def shared(self, pair: Pair) -> int:
        return len(self.values(pair[0]) & self.values(pair[1]))

    def overlap(self, pair: Pair) -> float:
        return self.shared(pair) / max(self.size(pair), 1)

    def size(self, pair: Pair) -> int:
        return len(self.values(pair[0]) | self.values(pair[1]))

    def owns(self, key: str, name: str) -> bool:
        """Whether a key is there wherever a column is, and nearly always has one value of it."""
        keys, values = (self.profile(each).codes for each in (key, name))
        ownerless = (keys == BLANK) & (values != BLANK)
        return bool(ownerless.mean() < 0.05) and self.partition(key).determines(values)

    def determines(self, fine: Pair, coarse: Pair) -> bool:
        """Whether each id of one pair goes with a single id of the other, at whichever end it stands."""
        ends = (self.table.sample.select(id=a, group=b) for a, b in zip(fine, coarse, strict=True))
        rows = pl.concat(ends).drop_nulls()
        ids = rows["id"].n_unique()
        return rows.n_unique() - ids < 0.05 * (rows.height - ids)

    def unclear(self, role: str, cause: str, candidates: list[str]) -> BadFile:
        """The refusal that asks which column has a role."""
        return BadFile(
            f"{cause}. The columns are {listed(self.table.names)}. Set {role} to a column's name or number.",
            field=role,
            choices=[Choice(label=f"The {role} is {name}", options={role: name}) for name in candidates[:5]],
        )
