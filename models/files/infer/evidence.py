"""What a sample of a table's rows says about its columns, alone and in pairs."""

from functools import cache

import polars as pl

from tempoloom.models.errors import BadFile, Choice
from tempoloom.models.files.infer import names
from tempoloom.models.files.infer.numbers import share_of_numbers
from tempoloom.models.files.infer.times import Look, look_of
from tempoloom.models.files.table import Table, examples, listed

Pair = tuple[str, str]
"""A source column and a target column."""

SMALL_VOCABULARY = 8
"""So few values, each used many times, are more likely kinds of event than nodes."""


class Evidence:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.look = cache(self._look)
        self.values = cache(self._values)
        self.is_text = cache(self._is_text)
        self.is_measure = cache(self._is_measure)

    def _look(self, name: str) -> Look:
        return look_of(self.table.sample[name])

    def _values(self, name: str) -> set[str]:
        return set(self.table.sample[name].drop_nulls().str.strip_suffix(".0").to_list())

    def _is_text(self, name: str) -> bool:
        return share_of_numbers(examples(self.table.sample[name])) < 0.5

    def _is_measure(self, name: str) -> bool:
        """Whether a column holds amounts or times, which name no node."""
        some = examples(self.table.sample[name])
        fractions = some.str.contains(r"^-?[0-9]*[.,][0-9]*[1-9]0*$").sum() > 0.3 * len(some)
        return names.names_a_measure(name) or fractions or self.look(name) in ("date", "time of day")

    def is_vocabulary(self, name: str) -> bool:
        return len(self.values(name)) <= SMALL_VOCABULARY <= self.table.sample[name].count() / 5

    def shared(self, pair: Pair) -> int:
        return len(self.values(pair[0]) & self.values(pair[1]))

    def overlap(self, pair: Pair) -> float:
        shared = self.shared(pair)
        return shared / max(len(self.values(pair[0])) + len(self.values(pair[1])) - shared, 1)

    def size(self, pair: Pair) -> int:
        return len(self.values(pair[0]) | self.values(pair[1]))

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
