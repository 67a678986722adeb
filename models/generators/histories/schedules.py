"""The rules by which a series recurs. Days are counted from 1970-01-01, a Thursday."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Ints

Turns = Callable[[Ints], Ints]


class Schedule(NamedTuple):
    period: float
    """In days, about."""
    day: Turns
    """The day of each numbered turn. Turn n is within a few periods of day n * period."""


def _every(days: int, phase: int, turn: Ints) -> Ints:
    return days * turn + phase


def _working_days(turn: Ints) -> Ints:
    return np.busday_offset(np.datetime64(0, "D"), turn).astype(np.int64)


def _monthly(months: int, phase: int, day: int, roll: str | None, turn: Ints) -> Ints:
    """On a day of the month, or its last if it has fewer, and perhaps moved off a weekend."""
    month = (months * turn + phase).astype("datetime64[M]")
    date = np.minimum(month.astype("datetime64[D]") + day, (month + 1).astype("datetime64[D]") - 1)
    return np.asarray(np.busday_offset(date, 0, roll) if roll else date, np.int64)  # type: ignore[call-overload]


MONTH = 365.2425 / 12
SCHEDULES: tuple[Schedule, ...] = (
    Schedule(1, partial(_every, 1, 0)),
    Schedule(7 / 5, _working_days),
    *(Schedule(days, partial(_every, days, phase)) for days in (7, 14) for phase in range(days)),
    *(
        Schedule(MONTH, partial(_monthly, 1, 0, day, roll))
        for roll in (None, "backward", "forward")
        for day in (30, *range(30))
    ),
    *(
        Schedule(3 * MONTH, partial(_monthly, 3, phase, day, None))
        for phase in range(3)
        for day in (30, *range(30))
    ),
)
"""Generators store positions in this table, so a new one goes at its end. Of two that fit, the first wins."""
PERIODS = np.array([each.period for each in SCHEDULES])


def turns_between(schedule: int, first: int, last: int) -> tuple[Ints, Ints]:
    """The turns from one day to another, and their days."""
    period, day = SCHEDULES[schedule]
    turn = np.arange(int(first // period) - 3, int(last // period) + 4)
    days = day(turn)
    inside = (first <= days) & (days <= last)
    return turn[inside], days[inside]


def days_of(schedule: Ints, turn: Ints) -> Ints:
    days = np.empty(len(turn), np.int64)
    for each in np.unique(schedule):
        days[schedule == each] = SCHEDULES[each].day(turn[schedule == each])
    return days
