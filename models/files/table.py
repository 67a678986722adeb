"""A table of text: what every format is turned into before any column is given a meaning."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tempoloom.models.errors import BadOption, Choice
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.relations import Database

Result = TypeVar("Result")

HEAD = 1 << 16
"""The bytes at the start of a file from which its format and dialect are guessed."""
SAMPLE_ROWS = 20_000
NAMES_SHOWN = 40


@dataclass
class Table:
    cells: pl.DataFrame
    """Text, not yet trimmed, or null. An Int64 column stands for its plain spelling, and saves making it."""
    format: str
    header: bool = True
    first_line: int = 1
    multiline: bool = False
    """A field may hold line breaks, which shift the line numbers below it."""
    row_lines: Ints | None = None
    """Each row's line, where a line holds many rows."""
    broken: dict[str, Ints] = field(default_factory=dict)
    """The rows that could not be split into these columns, by reason."""
    leaders: Ints | None = None
    """The rows that come before any other of the same time."""
    separator: str | None = None
    encoding: str | None = None
    time_zones: dict[str, str] = field(default_factory=dict)
    """Of the columns whose type names one, as in Parquet."""
    commented: bool = False
    """Comments stand above the table, so more may stand among its rows."""
    repeats: Bools | None = None
    """The rows that `explode` added."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """The notes that matter even to someone who asked for no inspection."""
    guesses: dict[str, Any] = field(default_factory=dict)
    """What was guessed about the file, as fields of a `Recipe`."""
    alternatives: list[Choice] = field(default_factory=list)
    database: Database | None = None
    """Describes it, and any tables that came with it."""
    others: list["Table"] = field(default_factory=list)
    """Those tables."""

    def guess(self, note: str = "", **fields: Any) -> None:
        """Record a guess, and tell the user of it if there is a `note`."""
        self.guesses |= fields
        self.notes += [note] if note else []

    def warn(self, note: str) -> None:
        self.notes.append(note)
        self.warnings.append(note)

    def explode(self, lists: pl.Series) -> None:
        """Put lists in place of the column of their name, with a row for each item or empty list."""
        counts = lists.list.len().fill_null(1).clip(1).to_numpy()
        rows = np.repeat(np.arange(len(lists)), counts)
        self.row_lines = self.lines_of(rows)
        self.broken = {reason: np.flatnonzero(np.isin(rows, found)) for reason, found in self.broken.items()}
        self.leaders = None if self.leaders is None else np.flatnonzero(np.isin(rows, self.leaders))
        self.repeats = (np.diff(rows, prepend=-1) == 0) | (self.repeats is not None and self.repeats[rows])
        self.cells = self.cells[rows].with_columns(lists.explode(empty_as_null=True))

    @property
    def names(self) -> list[str]:
        return self.cells.columns

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Trimmed rows from all over the table, to base guesses on."""
        return spread(self.cells, min(SAMPLE_ROWS, 1_000_000 // self.cells.width)).select(
            pl.all().cast(pl.String).str.strip_chars().replace("", None)
        )

    def lines(self, rows: Ints) -> list[int]:
        """Where these rows start in the file."""
        return [int(line) for line in self.lines_of(rows)]

    def lines_of(self, rows: Ints) -> Ints:
        if self.row_lines is not None:
            return self.row_lines[rows]
        shifts = np.cumsum(self.line_breaks)[rows] - self.line_breaks[rows] if self.multiline else 0
        return rows + self.first_line + shifts

    @cached_property
    def line_breaks(self) -> Ints:
        """How many each row's fields hold."""
        breaks = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
        return self.cells.select(breaks.cast(pl.Int64)).to_series().to_numpy()

    def find(self, wanted: str) -> str | None:
        """The column with this name, in any letter case, or with this 1-based number."""
        if wanted in self.names:
            return wanted
        wanted = wanted.strip()
        numbered = {str(number): name for number, name in enumerate(self.names, 1)}
        alike = (name for name in self.names if name.casefold() == wanted.casefold())
        return next(alike, numbered.get(wanted))

    def require(self, wanted: str, option: str) -> str:
        if (name := self.find(wanted)) is None:
            raise no_such_column(wanted, option, self.names)
        return name


def no_such_column(wanted: str, option: str, names: Sequence[str]) -> BadOption:
    hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(wanted, names, 1))
    return BadOption(
        f"{option}: there is no column {wanted!r}.{hint} The columns are {listed(names)}.", field=option
    )


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(map(shorten, names[:NAMES_SHOWN])) + more


def shorten(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def unnamed(position: int) -> str:
    return f"column_{position + 1}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """Trimmed names, with the missing ones made up and the repeated ones numbered."""
    taken: dict[str, None] = {}
    for position, given in enumerate(names):
        name = " ".join(given.split()) or unnamed(position)
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            name = f"({name})"  # polars would take it for a pattern
        while name in taken:
            name = f"{name}_{position + 1}"
        taken[name] = None
    return list(taken)


def spread(frame: pl.DataFrame, count: int) -> pl.DataFrame:
    """At most `count` rows, in order. They are drawn at random, as a fixed stride can follow a cycle."""
    if frame.height <= count:
        return frame
    return frame[np.sort(np.random.default_rng(0).choice(frame.height, count, replace=False))]


def examples(column: pl.Series, count: int = 500) -> pl.Series:
    """Trimmed values from all over a column. It is empty only if the column is blank."""
    found = trimmed(spread(column.drop_nulls().to_frame(), count).to_series()).drop_nulls()
    return found if len(found) else trimmed(column).drop_nulls().head(count)


def trimmed(column: pl.Series) -> pl.Series:
    return applied(pl.first().cast(pl.String).str.strip_chars().replace("", None), column)


def applied(expression: pl.Expr, column: pl.Series) -> pl.Series:
    """The expression's values on one column. A method of the series would get only one thread."""
    if len(column) <= SAMPLE_ROWS:
        return column.to_frame().select(expression).to_series()
    return column.to_frame().lazy().select(expression).collect(engine="streaming").to_series()


def each(work: Callable[[pl.Series], Result], columns: Iterable[pl.Series]) -> list[Result]:
    """`map`, for long columns on as many threads as polars has. It releases the interpreter as it works."""
    columns = list(columns)
    if all(len(column) <= SAMPLE_ROWS for column in columns):  # a new thread compiles each pattern again
        return list(map(work, columns))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, columns))
