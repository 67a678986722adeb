"""Cut a log and a network that cover different periods down to like ones."""

import math
from typing import NamedTuple

import numpy as np

from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.report.views.alignment import align_times
from tempoloom.models.report.wording import show

DAY = 86_400
LIKE_SPAN = 1.5
"""An outside network whose span is within this factor of the log's was meant to cover the same period."""
BRIEF = 350_000
"""Events of both logs in a brief report. Up to three times as many are measured whole. More take longer."""


class Periods(NamedTuple):
    real: EdgeLog
    synthetic: EdgeLog
    notes: list[str]


def lead_of(real: EdgeLog, provenance: Provenance | None) -> int:
    """The ticks by which a network with a start of its own is ahead: whole weeks or, in a short log, days."""
    if provenance is None or provenance.period is None:
        return 0
    start, _, cycle = provenance.period
    offset = start - int(real.time[0])
    day = DAY * (real.layout.clock.ticks_per_second or 0)
    unit = next((unit for unit in (7 * day, day) if 0 < unit <= cycle), 1)
    return (offset + unit // 2) // unit * unit


def like_periods(real: EdgeLog, network: EdgeLog, provenance: Provenance | None) -> Periods:
    """Both logs within the period that both cover, if the network was meant to cover another one.

    An outside network was, if its span is far from the log's and its number of events follows the span.
    """
    if provenance and provenance.period is None:
        return Periods(real, network, [])
    times = align_times(real, network, lead_of(real, provenance))
    ours, theirs = times.real, times.synthetic
    if provenance is None:
        ratio = math.log((int(theirs[-1] - theirs[0]) + 1) / (int(ours[-1]) + 1))
        if abs(ratio) < math.log(LIKE_SPAN) or math.log(len(network) / len(real)) / ratio < 0.5:
            return Periods(real, network, [])
    first, last = max(0, theirs[0]), min(ours[-1], theirs[-1])
    rows = [
        slice(np.searchsorted(time, first), np.searchsorted(time, last, "right")) for time in (ours, theirs)
    ]
    if any(part.start >= part.stop for part in rows):
        return Periods(real, network, [])
    parts = [
        log if part == slice(0, len(log)) else log.take(part)
        for log, part in zip((real, network), rows, strict=True)
    ]
    shares = [len(part) / len(log) for part, log in zip(parts, (real, network), strict=True)]
    if provenance and provenance.period:
        start, stop, cycle = provenance.period
        if network.time[-1] < start + cycle < stop:  # it is the first chunk of a long network
            shares[1] = (int(last) - int(first)) / (stop - start)
    if shares == [1, 1] and not (provenance and provenance.options.after):
        return Periods(real, network, [])
    kept = [show(share, "share") for share in shares]
    note = (
        "The logs cover different periods, so closeness is measured over like ones, which hold "
        f"{kept[0]} of the real events and {kept[1]} of the synthetic ones."
    )
    if provenance and provenance.options.after:
        note += " They are the network's first, and not the rows that were written."
    return Periods(parts[0], parts[1], [note])


def first_part(periods: Periods, lead: int) -> Periods | None:
    """Both logs up to the time by which they have `BRIEF` events. None if they have few more."""
    logs = periods[:2]
    if (total := sum(map(len, logs))) <= 3 * BRIEF:
        return None
    times = align_times(*logs, lead)[:2]
    last = max(time[len(time) * BRIEF // total] for time in times)
    real, network = (
        log.take(slice(np.searchsorted(time, last, "right"))) for log, time in zip(logs, times, strict=True)
    )
    if len(real) + len(network) == total:
        return None
    part = show(len(real) / len(periods.real), "share")
    note = (
        f"For speed, these figures are those of the first {part} of the real events, and of the network over "
        "the same time. A saved report measures all."
    )
    return Periods(real, network, [*periods.notes, note])
