"""When events happen: over the whole log, by hour and by weekday."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tempoloom.models.files.wall_clock import local
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.report.metrics.kinds import Histogram, Measurement
from tempoloom.models.report.views.view import View

BINS = 60
HOUR, DAY = 3_600, 86_400
THURSDAY = 3
"""1 January 1970, counting from Monday."""

OVER_TIME = Histogram(
    "activity",
    "Activity over time",
    "The share of events in each of the log's equal periods.",
    x_title="time since the first real event",
)
BY_HOUR = Histogram(
    "hour",
    "Hour of day",
    "The share of events in each hour, in the real log's zone. Without one, times are read as UTC.",
    x=tuple(range(24)),
    x_title="hour",
)
BY_WEEKDAY = Histogram(
    "weekday",
    "Weekday",
    "The share of events on each day of the week.",
    labels=("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    span = int(real.whole.time[-1])
    if span == 0:
        yield from (m.skip("All real events have the same time.") for m in (OVER_TIME, BY_HOUR, BY_WEEKDAY))
        return
    gaps, step = np.diff(real.whole.time), real.step
    width = (span // step // BINS + 1) * step  # whole steps of the clock, or bins would alternate in size
    bins = (span + step) // width
    counts = _counts((log.whole.time // width).clip(0, bins - 1), bins)
    counts[-1] *= width / (span + step - (bins - 1) * width)  # the last bin also holds the remainder
    unit, ticks = log.setting.time_unit, log.setting.ticks_per_unit
    yield replace(OVER_TIME, unit=unit, x=tuple(i * width / ticks for i in range(bins))).of(counts)

    rate = log.log.layout.clock.ticks_per_second
    if not rate:
        yield from (m.skip("Times are plain numbers, not clock times.") for m in (BY_HOUR, BY_WEEKDAY))
        return
    seconds = local(log.log.time // rate, real.log.layout.clock.model_copy(update={"ticks_per_second": 1}))
    if gaps[gaps > 0].min() / ticks >= DAY - HOUR:  # a day is an hour short when summer time begins
        yield BY_HOUR.skip("The real log has no time of day.")
    else:
        yield BY_HOUR.of(_counts(seconds // HOUR % 24, 24))
    if span / ticks < DAY:
        yield BY_WEEKDAY.skip("The real log covers less than a day.")
    else:
        yield BY_WEEKDAY.of(_counts((seconds // DAY + THURSDAY) % 7, 7))


def _counts(bins: Ints, count: int) -> Floats:
    return np.bincount(bins, minlength=count).astype(np.float64)
