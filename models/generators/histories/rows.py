"""Events with their kinds."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.graph.arrays import Bools, Doubles, Ints

BLANK = -1
"""In place of the node at a blank end."""


class Rows(NamedTuple):
    source: Ints
    target: Ints
    time: Ints
    """In wall ticks."""
    kind: Ints

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> Self:
        return cls(*np.hstack([np.zeros((len(cls._fields), 0), np.int64), *map(np.array, parts)]))

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.time)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(column[rows] for column in self))

    def turned(self, kinds: Bools) -> Self:
        """With the two ends exchanged in the rows of these kinds."""
        source, target = np.where(kinds[self.kind], self[1::-1], self[:2])
        return self._replace(source=source, target=target)

    def in_time_order(self) -> Self:
        return self.take(np.argsort(self.time, kind="stable"))


class Calendar(NamedTuple):
    """In ticks."""

    step: int
    """Every time is a whole number of these after the `first`."""
    day: int
    first: int
    last: int

    def holds(self, time: Ints) -> Bools:
        return (self.first <= time) & (time <= self.last)

    def on_grid(self, time: Ints) -> Ints:
        return self.first + (time - self.first + self.step // 2) // self.step * self.step


def codes(*columns: Ints | Bools) -> Ints:
    """Per row, the rank of its values among the distinct rows."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        column = (
            _ranks(column)
            if max(-int(column.min(initial=0)), int(column.max(initial=0))) >= 2**30
            else column
        )
        key = _ranks(key) if key.max(initial=0) >= 2**31 else key
        least = int(column.min(initial=0))
        key = key * (int(column.max(initial=0)) - least + 1) + column - least
    return _ranks(key)


def _ranks(values: Ints | Bools) -> Ints:
    return np.asarray(np.unique(values, return_inverse=True)[1], np.int64)


def distinct(group: Ints, value: Ints) -> Ints:
    """Per group, how many values it has."""
    first = np.unique(codes(group, value), return_index=True)[1]
    return np.bincount(group[first], minlength=group.max(initial=-1) + 1)


def sums(group: Ints, values: Ints | Doubles) -> Doubles:
    return np.bincount(group, values).astype(np.float64)


def lives(group: Ints, time: Ints, groups: int) -> Doubles:
    """[group, 2]: how far through all these times each is first and last seen."""
    share, first, last = np.argsort(np.argsort(time)) / max(len(time), 1), np.ones(groups), np.zeros(groups)
    np.minimum.at(first, group, share)
    np.maximum.at(last, group, share)
    return np.column_stack([first, last])
