"""The people behind a table's rows: chance varies by whole people, and an answer must rest on enough."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tempoloom.models.graph.arrays import Doubles, Ints, run_numbers, run_starts
from tempoloom.models.log import ENDS, End
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders
from tempoloom.models.profiling.profile import BLANK
from tempoloom.models.report.views.arrays import Runs, effective_number, gather
from tempoloom.models.report.views.view import View

LARGEST_PART = 0.5
"""Of a sum, for any one node at either end."""


@dataclass(frozen=True, eq=False)
class People:
    person: Ints
    """Per row of the table."""
    holders: Holders
    """The ends, of which an answer needs enough too."""

    @classmethod
    def of(cls, log: View, rows: slice, person: Ints, listed: Collection[End]) -> Self:
        """A `BLANK` person, such as a guest, is another one at each time. `listed` ends hide no one."""
        unknown = person.max() + 1 + run_numbers(run_starts(log.whole.time[rows]))
        every = Holders.of_events(log.log).take(log.rows[rows])
        hidden = [at for at, end in enumerate(ENDS) if end not in listed]
        holders = Holders(tuple(every.sides[at] for at in hidden), tuple(every.needs[at] for at in hidden))
        return cls(np.where(person == BLANK, unknown, person), holders)

    @cached_property
    def runs(self) -> Runs:
        return gather(self.person, 0)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.runs.sizes))

    def behind(self, rows: Ints, sizes: Doubles | None) -> float:
        """The effective number of people in a sum."""
        return effective_number(np.bincount(self.person[rows], None if sizes is None else sizes[rows]))

    def may_tell(self, rows: Ints, sizes: Doubles | None) -> bool:
        """Whether a count of these rows, or a sum of their `sizes`, tells of no one in particular."""
        rows = rows if sizes is None else rows[sizes[rows] > 0]
        if len(rows) == 0:
            return True
        if self.behind(rows, sizes) < MIN_NODES:
            return False
        for side, need in zip(self.holders.sides, self.holders.needs, strict=True):
            parts = np.bincount(side[rows], None if sizes is None else sizes[rows])
            ruled = sizes is not None and need == MIN_NODES and parts.max() > LARGEST_PART * parts.sum()
            if ruled or np.count_nonzero(parts) < need:
                return False
        return True
