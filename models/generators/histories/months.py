"""Keeping the rows of each month, which the moves of sessions would otherwise blur."""

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.generators.histories.moments import Moments
from tempoloom.models.generators.histories.rows import Calendar
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, grouped, offsets
from tempoloom.models.privacy.anonymity import MIN_NODES

LEEWAY = 0.02
"""The share by which a month may stay off, if that is more than five sessions. Less would tell its count."""
WEEKS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
"""By which a session may move."""


def levelled(
    moments: Moments, session: Ints, time: Ints, calendar: Calendar, rng: np.random.Generator
) -> Ints:
    """The moments' new times, with some sessions moved by whole weeks out of months that have too many rows.

    None moves to a day without events, such as a holiday.
    """
    first, count = calendar.first // calendar.day, session.max() + 1
    days = np.arange(first, calendar.last // calendar.day + 1)
    month = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    had, day = ((each // calendar.day - first).clip(0, len(days) - 1) for each in (moments.time, time))
    busy = np.unique(month[np.append(had, day)])  # one stray date would otherwise bring centuries of them
    month = np.searchsorted(busy, month).clip(max=len(busy) - 1)
    wanted, got = (np.bincount(month[each], moments.size, len(busy)) * 1.0 for each in (had, day))
    leeway = np.maximum(LEEWAY * wanted, MIN_NODES * wanted.sum() / count)
    if (abs(got - wanted) <= leeway).all():
        return time
    order, is_open = grouped(session), np.bincount(had, minlength=len(days)) > 0
    offers = rng.permuted(np.tile(7 * WEEKS, (count, 1)), axis=1)
    starts, turns = offsets(np.bincount(session)), rng.permutation(count)
    moves = _moves(
        starts, day[order], moments.size[order], offers, turns, month, is_open, got - wanted, leeway
    )
    return np.asarray(time + calendar.day * moves[session])


@kernel
def _moves(
    starts: Ints,
    day: Ints,
    size: Ints,
    offers: Ints,
    turns: Ints,
    month: Ints,
    is_open: Bools,
    excess: Doubles,
    leeway: Doubles,
) -> Ints:
    """Per session, the first of its `offers` of days that brings the months nearer, or 0."""
    moves, change = np.zeros(len(turns), np.int64), np.zeros(len(excess))
    for session in turns:
        for shift in offers[session]:
            change[:], fits, gain = 0, True, 0.0
            for moment in range(starts[session], starts[session + 1]):
                new = day[moment] + shift
                fits = 0 < new < len(month) - 1 and is_open[new]
                if not fits:
                    break
                change[month[day[moment]]] -= size[moment]
                change[month[new]] += size[moment]
            for each in range(len(excess) * fits):
                before, after = abs(excess[each]), abs(excess[each] + change[each])
                gain += max(before / leeway[each], 1) ** 2 - max(after / leeway[each], 1) ** 2
            if gain > 0:
                for each in range(len(excess)):
                    excess[each] += change[each]
                moves[session] = shift
                break
    return moves
