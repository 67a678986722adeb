"""Moving an event whose node is busy, as a patient takes the doctor's nearest free slot."""

import numpy as np
import polars as pl

from tempoloom.models.compiled import kernel
from tempoloom.models.generators.hard_rules import End
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.events import Events

REACH = 32
"""The timestamps that are tried on either side. More leave less to mend, and move events further."""


def rebooked(events: Events, exclusive: tuple[End, ...], fixed: Bools) -> Ints:
    """Per event, its own time or, if a node is busy then, the nearest of the others' at which none is.

    So all ties stay. Nothing moves that is `fixed`, and an event of a batch only to make way for another.
    """
    times, stamp = np.unique(events.time, return_inverse=True)
    alone = pl.DataFrame({"source": events.source, "time": events.time}).is_unique().to_numpy()
    order = np.lexsort((alone, ~fixed))
    diaries = np.array([2 * getattr(events, end) + k for k, end in enumerate(exclusive)], np.int64)
    _rebook(diaries * len(times), stamp, len(times), order[(events.source != events.target)[order]], fixed)
    return np.asarray(times[stamp])


@kernel
def _book(diaries: Ints, event: int, stamp: int, taken: set[int]) -> bool:
    """Enter the event in the diaries of its one or two nodes, unless that timestamp is taken in either."""
    if diaries[0, event] + stamp in taken or diaries[-1, event] + stamp in taken:
        return False
    taken.update((diaries[0, event] + stamp, diaries[-1, event] + stamp))
    return True


@kernel
def _rebook(diaries: Ints, stamp: Ints, stamps: int, order: Ints, fixed: Bools) -> None:
    """All who can keep their `stamp` are booked first, so that nobody is moved for one who was."""
    taken = set(stamp[:0])
    for event in [each for each in order if not _book(diaries, each, stamp[each], taken) and not fixed[each]]:
        for k in range(2 * REACH):
            other = stamp[event] + (k // 2 + 1) * (-1 if (k + event) % 2 else 1)
            if 0 <= other < stamps and _book(diaries, event, other, taken):
                stamp[event] = other
                break
