"""Approximate functional dependencies: whether rows that agree in one column nearly always do in another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.profiling.profile import BLANK, FEWEST, NEARLY_ALL

EACH_VALUE = 0.9
"""The share of a value's rows that must agree with their groups, on average over the values."""
PROBES = 256
"""Repeats that are tried first. They settle most pairs of columns."""


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows, grouped by a key. One with a blank key is in no group."""

    codes: Ints

    def within(self, other: Ints) -> Self:
        """Each group, split by a second column."""
        pairs = np.unique(self.codes * (other.max(initial=0) + 2) + other + 1, return_inverse=True)[1]
        return type(self)(np.where(self.codes == BLANK, BLANK, pairs))

    @cached_property
    def repeats(self) -> tuple[Ints, Ints]:
        """The rows that are not the first of their group, and that first row."""
        rows = np.flatnonzero(self.codes != BLANK)
        first = np.full(self.codes.max(initial=0) + 1, len(self.codes))
        np.minimum.at(first, self.codes[rows], rows)
        rows = rows[first[self.codes[rows]] != rows]
        return rows, first[self.codes[rows]]

    def determines(self, column: Ints) -> bool:
        """Whether a column nearly always has one value in a group, although it had the chance to vary.

        A blank counts as a value. The commonest value proves nothing: a rare label is "no" for most groups.
        """
        later, first = self.repeats
        stride = len(later) // PROBES + 1
        if len(later) < FEWEST or np.mean(column[later[::stride]] == column[first[::stride]]) < 0.8:
            return False
        uncommon = column != np.bincount(column + 1).argmax() - 1
        telling = uncommon[later] | uncommon[first]
        agree = column[later[telling]] == column[first[telling]]
        enough = agree.sum() >= max(FEWEST, uncommon[self.codes != BLANK].sum() / 4)
        if not enough or agree.mean() < NEARLY_ALL:
            return False
        # Nor may the exceptions be a whole value, as refunds are among the payments of a pair.
        values = column[later] + 1
        rows, kept = np.bincount(values), np.bincount(values, column[later] == column[first])
        return bool(
            (rows < FEWEST).all() or np.mean(kept[rows >= FEWEST] / rows[rows >= FEWEST]) >= EACH_VALUE
        )

    def exceptions(self, column: Ints) -> int:
        """The rows that differ from the first of their group."""
        later, first = self.repeats
        return int(np.count_nonzero(column[later] != column[first]))
