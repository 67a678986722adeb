"""The pieces of a source's history.

A *moment* is a source's events at one time, such as a basket. A *session* is a run of its moments with no
long pause between two days, or the whole of a short life or of a case.
"""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.generators.histories.peers import PEERS
from tempoloom.models.generators.histories.rows import Calendar, Rows, codes, distinct, sums
from tempoloom.models.graph.arrays import Doubles, Ints, run_numbers, run_starts

SHORT_LIFE = 1 / 8
"""The share of the log's period up to which a life is one session, in a log where most lives are so short."""
OPENS, MOST_STEPS = 0.8, 50
"""A kind opens a case if this share of its moments come first. A case of more steps is a long life."""
CROWD = 30
"""A pause is long if so many sources come and go in it. More leaves less of the calendar as it is."""


class Moments(NamedTuple):
    """In the order of sources and times."""

    source: Ints
    time: Ints
    size: Ints
    ties: Doubles
    """The sum of its rows' shares in their ties."""
    kind: Ints
    """Of its last event."""
    kinds: Ints
    """A bit for each that it has."""
    state: Ints
    """A number for its set of kinds or, if few sources have that, for its last kind."""
    session: Ints

    @classmethod
    def of(cls, rows: Rows, moment: Ints, weight: Ints, calendar: Calendar) -> Self:
        """From rows in that order, each with the number of its moment and the weight of its tie."""
        starts = run_starts(moment)
        first, kind = starts[:-1], rows.kind[starts[1:] - 1]
        source, time = rows.source[first], rows.time[first]
        kinds = np.bitwise_or.reduceat(1 << rows.kind % 63, first)
        common = distinct(codes(kinds), source)[codes(kinds)] >= 4 * PEERS
        state = codes(np.where(common, kinds, 1 << kind % 63))
        session = _sessions(source, time, kind, calendar)
        return cls(source, time, np.diff(starts), sums(moment, 1 / weight), kind, kinds, state, session)


def _sessions(source: Ints, time: Ints, kind: Ints, calendar: Calendar) -> Ints:
    starts, span = run_starts(source), calendar.last - calendar.first
    life = time[starts[1:] - 1] - time[starts[:-1]]
    short = life <= SHORT_LIFE * span
    opening = np.bincount(kind[starts[:-1]], minlength=kind.max() + 1) > OPENS * np.bincount(kind)
    if opening[kind[starts[:-1]]].mean() > 0.5:
        short |= np.diff(starts) <= MOST_STEPS
    short &= short.mean() > 0.5 and np.mean(life > 0) > 0.5
    visits = codes(source, time // calendar.day).max() + 1
    pause = max(CROWD * span / visits, calendar.day / 24)
    opens = (np.diff(time, prepend=0) > pause) & ~short[run_numbers(starts)]
    opens &= np.diff(time // calendar.day, prepend=0) != 0  # or two would come nearer than real ones do
    opens[starts[:-1]] = True
    return np.asarray(np.cumsum(opens) - 1)
