"""The times of a table in an analyst's units: hours, days, and months or other periods."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tempoloom.models.files.wall_clock import local
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.report.views.view import View

DAY = 86_400
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
FEWEST_DAYS = {"month": 59, "week": 21, "day": 3}
"""That a log must span to be counted by each."""
MOST_PERIODS = {"month": 24, "quarter": 24, "year": 60}
LENGTHS = {"month": 1, "quarter": 3, "year": 12}
PARTS = 10
"""Of a log that no unit of the calendar suits."""


class Calendar(NamedTuple):
    rows: slice
    """Those of the view that are asked about."""
    seconds: Ints | None
    """Per such row, what the clocks show. None if a log has no dates."""
    period: Ints
    """Per such row, its place among the `names`, or -1."""
    names: Sequence[str]
    unit: str
    same_months: bool = True
    """Whether a period is the same one of the year in all logs."""
    moved: bool = False
    """Whether a log has other dates, so that a day of the month falls on other weekdays."""


def calendars(views: Sequence[View]) -> list[Calendar]:
    """Of the real log, which comes first, and of others.

    A network with other dates has its own paydays, so then all logs are cut to as many whole months.
    """
    seconds = [found for view in views if (found := _seconds(view)) is not None]
    if len(seconds) < len(views):
        return _even(views, [None] * len(views), None)
    days = int(seconds[0].max()) // DAY - int(seconds[0].min()) // DAY + 1
    unit = next((unit for unit, fewest in FEWEST_DAYS.items() if days >= fewest), None)
    return (unit == "month" and _monthly(views, seconds)) or _even(views, seconds, unit)


def month_of(seconds: Ints) -> Ints:
    """Since January 1970."""
    return np.asarray((seconds // DAY).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64))


def day_of_month(seconds: Ints) -> Ints:
    """From 0."""
    return np.asarray(
        seconds // DAY - month_of(seconds).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    )


def _seconds(view: View) -> Ints | None:
    clock = view.log.layout.clock
    return local(view.log.time, clock) // clock.ticks_per_second if clock.ticks_per_second else None


def _monthly(views: Sequence[View], seconds: Sequence[Ints]) -> list[Calendar] | None:
    months = [month_of(each) for each in seconds]
    origins = [
        each[0] - view.whole.time[0] / view.setting.ticks_per_unit
        for view, each in zip(views, seconds, strict=True)
    ]
    firsts, count = [int(months[0].min())] * len(views), int(np.ptp(months[0])) + 1
    rows = [slice(None)] * len(views)
    if moved := bool(np.ptp(origins) >= DAY):
        firsts = [int(month_of(each[:1] - DAY)[0]) + 1 for each in seconds]
        count = min(int(month_of(s[-1:] + DAY)[0]) - first for s, first in zip(seconds, firsts, strict=True))
        rows = [
            slice(*np.searchsorted(month, [first, first + count]))
            for month, first in zip(months, firsts, strict=True)
        ]
        if count < 1 or any(each.start >= each.stop for each in rows):
            return None
    unit = next((unit for unit, most in MOST_PERIODS.items() if count <= most * LENGTHS[unit]), None)
    if unit is None:
        return None
    length = LENGTHS[unit]
    lead = firsts[0] % length
    names = [_name(unit, month) for month in range(firsts[0] - lead, firsts[0] + count, length)]
    if moved:  # such a network does not tell when the log was
        names = [f"{unit} {at + 1}" for at in range(len(names))]
    same = len({first % 12 for first in firsts}) == 1
    return [
        Calendar(
            part, each[part], _within((month[part] - first + lead) // length, names), names, unit, same, moved
        )
        for each, month, first, part in zip(seconds, months, firsts, rows, strict=True)
    ]


def _name(unit: str, months: int) -> str:
    year, month = 1970 + months // 12, months % 12
    return {"month": f"{MONTHS[month]} {year}", "quarter": f"Q{month // 3 + 1} {year}", "year": str(year)}[
        unit
    ]


def _even(views: Sequence[View], seconds: Sequence[Ints | None], unit: str | None) -> list[Calendar]:
    """Weeks or days from the real log's first midnight, or equal parts of it."""
    span, day = int(views[0].whole.time[-1]), DAY * views[0].setting.ticks_per_unit
    length, lead, unit = (span + 1) / PARTS, 0.0, "week" if unit == "month" and span < 730 * day else unit
    if unit in ("week", "day") and seconds[0] is not None:
        length, lead = day * (7 if unit == "week" else 1), seconds[0][0] % DAY / DAY * day
        names = [f"{unit} {at + 1}" for at in range(int((span + lead) // length) + 1)]
    else:
        unit, names = "tenth of the period", [f"tenth {at + 1} of the period" for at in range(PARTS)]
    periods = (((view.whole.time + lead) // length).astype(np.int64) for view in views)
    return [
        Calendar(slice(None), each, _within(period, names), names, unit)
        for each, period in zip(seconds, periods, strict=True)
    ]


def _within(period: Ints, names: Sequence[str]) -> Ints:
    return np.where((period >= 0) & (period < len(names)), period, -1)
