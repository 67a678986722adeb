"""The rows and columns in which rules are looked for."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook
from tempoloom.models.attributes.nodes.owners import OWNERS, Owner, Owners, group_of
from tempoloom.models.attributes.rows import Ties, at_most
from tempoloom.models.attributes.rules.rule import floats
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.graph.arrays import Doubles, Ints, grouped
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import Holders
from tempoloom.models.profiling import schema_of

CELLS = 2**22
"""Rows times columns. More would see rarer categories, and take longer."""
HEAD = 2**17
TRIPLES = 400_000
"""Of a column and two operands. Up to 73 columns, all are tried. In a wider table, only near columns are."""


class Sample:
    """Evenly spaced rows of a table's columns, as the model learns them."""

    def __init__(self, screen: Screen) -> None:
        whole, log, lags = self.whole, self.log, self.lags = screen.kept, screen.log, screen.lags
        self.table = screen.table
        self.units = {name: (type(each), each.size) for name, each in {**lags, **screen.dates}.items()}
        """What the columns of times count."""
        self.rows = at_most(np.arange(len(whole)), int(np.clip(CELLS // whole.width, 2**12, 2**17)))
        self.frame = whole[self.rows]
        self.columns = {column.name: column for column in self.frame}
        self.distinct = {name: column.drop_nulls().n_unique() for name, column in self.columns.items()}
        numeric = (c for c in self.frame if c.dtype.is_numeric() and self.distinct[c.name] > 1)
        self.numbers = {column.name: floats(column) for column in numeric}
        """The numeric columns that vary."""
        steady = (c for c in self.frame if c.dtype.is_numeric() and self.distinct[c.name] == 1)
        self.constants = {column.name: floats(column) for column in steady if column.name not in lags}
        """Those that do not, such as a flat tax."""
        self.codes = {
            name for name, entry in schema_of(log).of(self.table).items() if entry.role == "category"
        }
        """They are no operands, even where they are numbers."""
        self._owner: dict[str, Owner | None] = {}
        self._categories: dict[str, tuple[pl.Series, Ints]] = {}
        self._nonzero: dict[str, Ints] = {}
        self._decimals: dict[str, int] = {}
        self._place = {name: place for place, name in enumerate(self.columns)}
        self._reach = max(int((TRIPLES / max(len(self.numbers), 1)) ** 0.5), 12)

    def near(self, name: str, among: Collection[str]) -> list[str]:
        """The other columns that `name` may be derived from, in the table's order."""
        others = [other for other in among if other != name]
        places = np.fromiter(map(self._place.__getitem__, others), np.int64)
        nearest = np.argsort(abs(places - self._place[name]), kind="stable")[: self._reach]
        return [others[index] for index in nearest[np.argsort(places[nearest])]]

    def matrix(self, names: list[str], rows: Ints) -> Doubles:
        """[column, row]"""
        columns = (self.numbers[name] if name in self.numbers else self.constants[name] for name in names)
        return np.array([column[rows] for column in columns]).reshape(len(names), len(rows))

    def nonzero(self, name: str) -> Ints:
        """A few rows in which a column is not 0. In a column of surcharges they are rare."""
        if name not in self._nonzero:
            self._nonzero[name] = at_most(np.flatnonzero(np.nan_to_num(self.numbers[name])), 12)
        return self._nonzero[name]

    def decimals(self, name: str) -> int:
        if name not in self._decimals:
            self._decimals[name] = Codebook.of(
                self.columns[name], tuple(self.log.layout.extra(self.table))
            ).decimals
        return self._decimals[name]

    def categories(self, name: str) -> tuple[pl.Series, Ints]:
        """A column's values as text, and each row's place among them, or -1 for a blank."""
        if name not in self._categories:
            text = self.columns[name].cast(pl.String)
            labels = text.drop_nulls().unique().sort()
            codes = text.cast(pl.Enum(labels)).to_physical().cast(pl.Int64).fill_null(-1)
            self._categories[name] = labels, codes.to_numpy()
        return self._categories[name]

    @cached_property
    def head(self) -> tuple[pl.DataFrame, EdgeLog]:
        """The first rows, for rules that go from one row to the next."""
        return self.whole[:HEAD], self.log.take(slice(HEAD))

    @cached_property
    def successions(self) -> dict[Owner, list[dict[str, Doubles]]]:
        """The numbers of some events of each owner, and those of the same owners' next events."""
        found = {}
        for owner in (*OWNERS, "moment"):
            group = group_of(owner, self.ties)
            order = grouped(group)
            later = at_most(np.flatnonzero(np.diff(group[order]) == 0) + 1, 64)
            if len(later):
                pair = (self.whole[order[places]] for places in (later - 1, later))
                found[owner] = [{name: floats(rows[name]) for name in self.numbers} for rows in pair]
        return found

    def owner(self, name: str) -> Owner | None:
        """In a node table, each row is as lasting as a source's."""
        if name not in self._owner:
            self._owner[name] = self._owners.of(self.whole[name]) if self.table == "events" else "source"
        return self._owner[name]

    @cached_property
    def holders(self) -> Holders:
        return Holders.of_events(self.log).take(self.rows)

    @cached_property
    def ties(self) -> Ties:
        return Ties(self.log)

    @cached_property
    def _owners(self) -> Owners:
        return Owners(self.ties)
