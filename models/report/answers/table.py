"""A log as the flat table that an analyst would query. A column that it lacks is blank throughout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.compiled import kernel
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, grouped, run_numbers, run_starts
from tempoloom.models.log import ENDS, End
from tempoloom.models.profiling.profile import BLANK, codes_of
from tempoloom.models.report.answers.calendar import Calendar
from tempoloom.models.report.views.arrays import Runs
from tempoloom.models.report.views.binning import Categories
from tempoloom.models.report.views.view import View

Result = TypeVar("Result")

LARGEST = 1e100
"""Larger numbers are cut to this, so that their sums can be squared."""


class Split(NamedTuple):
    """Rows parted into cells."""

    codes: Ints
    """Per row, its cell, or -1 for none."""
    phrases: Sequence[str | None]
    """What each cell adds to an answer's words. One with None is never the answer."""


@dataclass(frozen=True, eq=False)
class Table:
    """Every array has a value per row, in time order."""

    view: View
    calendar: Calendar
    ends: dict[str, End]
    """By the real log's names for them."""
    coded: dict[object, NDArray[Any]] = field(default_factory=dict)
    """Extra columns as codes, in the order of the log. Text is slow to code, so a shuffle shares them."""
    _results: dict[object, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.time)

    def once(self, key: object, make: Callable[[], Result]) -> Result:
        if key not in self._results:
            self._results[key] = make()
        return cast(Result, self._results[key])

    def forget(self) -> None:
        """Free what was kept."""
        self._results.clear()

    @property
    def time(self) -> Ints:
        return self.view.whole.time[self.calendar.rows]

    @property
    def rows(self) -> Ints:
        """Of the log."""
        return self.view.rows[self.calendar.rows]

    def has(self, name: str) -> bool:
        return name in self.ends or name in table_of(self.view.log, "events")

    def refers(self, name: str, to: str) -> Bools:
        """Per row, whether its value in one extra column is among those of another."""
        table = table_of(self.view.log, "events")
        if name not in table or to not in table:
            return np.zeros(len(self), np.bool_)
        if (name, to) not in self.coded:
            ours, ids = (table[each].cast(pl.String) for each in (name, to))
            named = ids.filter(ids.is_in(ours.drop_nulls().implode()))  # the few are quicker to index
            self.coded[name, to] = ours.is_in(named.implode()).fill_null(False).to_numpy()
        return np.asarray(self.coded[name, to][self._mixed(name, self.rows)])

    def categories(self, binning: Categories, end: str | None = None) -> Ints:
        """Each row's place among the labels. Of a column of the node table, that of the row's `end`."""
        note, missing = binning.note, len(binning.labels) - 1
        if note not in self.coded:
            if (column := self.view.column(note)) is None:
                return np.full(len(self), missing)
            self.coded[note] = binning.codes(column)
        codes = self.coded[note][self._mixed(note.name, self.view.nodes if end else self.rows)]
        return np.append(codes, missing)[self.ids(end)] if end else codes

    def numbers(self, note: ColumnNote) -> Doubles:
        """With NaN for blanks."""

        def make() -> Doubles:
            values = self._placed(note.name, self.view.column(note)).cast(pl.Float64, strict=False).to_numpy()
            return np.where(np.isfinite(values), values.clip(-LARGEST, LARGEST), np.nan)

        return self.once(note, make)

    def ids(self, name: str) -> Ints:
        """A number for each value of a column, or `BLANK`. Those of an end are the view's nodes."""

        def make() -> Ints:
            if end := self.ends.get(name):
                node = getattr(self.view.whole, end)[self.calendar.rows]
                return np.where(self.view.log.has(end)[self.rows], node, BLANK)
            if name == self.view.setting.columns.real.layout.name_of("time"):
                return run_numbers(run_starts(self.time))
            if not self.has(name):
                return np.full(len(self), BLANK)
            if name not in self.coded:
                self.coded[name] = codes_of(table_of(self.view.log, "events")[name])
            return self.coded[name][self._mixed(name, self.rows)]

        return self.once(("ids", name), make)

    def blank(self, name: str) -> Bools:
        if name in self.ends:
            return np.asarray(self.ids(name) == BLANK)
        column = table_of(self.view.log, "events").get_column(name, default=None)
        return (
            np.ones(len(self), np.bool_)
            if column is None
            else self._placed(name, column.is_null()).to_numpy()
        )

    def things(self, *names: str) -> "Things":
        """Each value of a key, or each combination of several."""

        def make() -> Things:
            key = self.ids(names[0])
            for name in names[1:]:
                key = combined(key, self.ids(name))
            return Things(key)

        return self.once(("things", names), make)

    @property
    def pairs(self) -> Ints:
        """A number for each source with each target. Here a blank end is an end like any other."""
        source, target = (self.ids(name) + 1 for name in self.ends)
        if not self.view.setting.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        return self.once("pairs", lambda: combined(source, target))

    def _placed(self, name: str, column: pl.Series | None) -> pl.Series:
        if column is None:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True)
        return column.gather(self._mixed(name, self.rows))

    def _mixed(self, name: str, rows: Ints) -> Ints:
        """A shuffle permutes each extra column on its own."""
        if not self.view.is_shuffle:
            return rows
        order = self.once(
            (name, len(rows)), lambda: np.random.default_rng([*name.encode()]).permutation(len(rows))
        )
        return rows[order]


def table_of_view(view: View, calendar: Calendar) -> Table:
    layout = view.setting.columns.real.layout
    return Table(view, calendar, {layout.name_of(end): end for end in ENDS})


def combined(key: Ints, other: Ints) -> Ints:
    """A number for each pair of values, or `BLANK` where the `key` is."""
    return Things(key).earliest(other)


class Things:
    """The rows of each value of a key. A fact about a thing is carried by its first row."""

    def __init__(self, key: Ints) -> None:
        self.key = key
        order = grouped(key + 1)[np.count_nonzero(key == BLANK) :]
        self.runs = Runs(order, run_starts(key[order]))
        self.first, self.last = (
            self.runs.order[self.runs.offsets[:-1]],
            self.runs.order[self.runs.offsets[1:] - 1],
        )

    def __len__(self) -> int:
        return len(self.first)

    def sum(self, values: Doubles | Bools) -> Doubles:
        """Per thing, without NaNs."""
        return np.add.reduceat(
            np.nan_to_num(values[self.runs.order]), self.runs.offsets[:-1], dtype=np.float64
        )

    def distinct(self, other: Ints) -> Doubles:
        """Per thing, how many values of another key it has."""
        return self.sum(self.opens(other))

    def opens(self, other: Ints) -> Bools:
        """Per row, whether it is its thing's first with this value of another key."""
        return np.asarray((self.earliest(other) == np.arange(len(other))) & (other != BLANK))

    def earliest(self, other: Ints) -> Ints:
        """Per row, the first of its thing with the same value of another key. `BLANK` if it has no thing."""
        return _earliest(*self.runs, other + 1)

    def carried(self, values: Doubles | Ints | Bools | int, otherwise: float = -1) -> Any:
        """Per row: a value per thing on its first row, and `otherwise` on the others."""
        result = np.full(len(self.key), otherwise)
        result[self.first] = values
        return result


@kernel
def _earliest(order: Ints, offsets: Ints, value: Ints) -> Ints:
    found, seen_at = np.full(len(value), -1), np.full(value.max() + 1, -1)
    for thing in range(len(offsets) - 1):
        for place in range(offsets[thing], offsets[thing + 1]):
            own = value[order[place]]
            if seen_at[own] < offsets[thing]:
                seen_at[own] = place
            found[order[place]] = order[seen_at[own]]
    return found
