"""Guesses that no one record can tip: each third of a file guesses by itself, and two must agree.

A record is in one third only. It can decide a guess only where the other two differ, on the edge.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.table import SAMPLE_ROWS, Table
from tempoloom.models.graph.arrays import Ints

Part = TypeVar("Part")
Guess = TypeVar("Guess")
Fact = TypeVar("Fact", bound=Hashable)


def thirds(table: Table) -> list[Table]:
    """Three tables of the sound rows, or of a sample. Which of them a row is in depends on that row alone."""
    parts = 3 << (table.cells.height // (3 * SAMPLE_ROWS)).bit_length()
    part = table.cells.hash_rows().to_numpy() % parts
    for rows in table.broken.values():
        part[rows] = parts
    return [_some(table, np.flatnonzero(part == each)) for each in range(3)]


def sound(table: Table) -> Table:
    """A table of all the rows that could be split into fields."""
    broken = np.concatenate([np.zeros(0, np.int64), *table.broken.values()])
    return _some(table, np.setdiff1d(np.arange(table.cells.height), broken))


def _some(table: Table, rows: Ints) -> Table:
    some = Table(table.cells[rows], table.format, table.header, separator=table.separator)
    some.row_lines = np.array(table.lines(rows), np.int64)
    some.time_zones = table.time_zones
    return some


def guesses(guess: Callable[[Part], Guess], parts: Iterable[Part], whole: Callable[[], Part]) -> list[Guess]:
    """The guess of each part that is not refused. If fewer than two are left, the whole file decides."""
    found = []
    for part in parts:
        with suppress(BadFile, BadOption):
            found.append(guess(part))
    return found if len(found) > 1 else [guess(whole())]


def majority(votes: Iterable[Fact]) -> Fact:
    """The commonest vote, or the first of those that tie."""
    return Counter(votes).most_common(1)[0][0]
