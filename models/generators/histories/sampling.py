"""Sampling: a table's histories, joined with the events that the method makes."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from tempoloom.models.generators.catalogue import folded
from tempoloom.models.generators.histories.follow_ups import answers
from tempoloom.models.generators.histories.kinds import OPEN
from tempoloom.models.generators.histories.rows import BLANK, Rows
from tempoloom.models.generators.histories.state import Histories, of_method
from tempoloom.models.generators.histories.tiles import Replica
from tempoloom.models.generators.method import Cycle, Implementation, Period, State
from tempoloom.models.graph.events import Events
from tempoloom.models.options.generating import SampleOptions


def own_period(state: State, method: Implementation) -> Period:
    calendar = Histories.of(state).calendar
    start, last, stop = calendar.first, calendar.last, calendar.last + 1
    if others := of_method(state):
        own = method.own_period(others)
        start, stop = min(start, own.start), max(stop, own.stop)
        last = max(last, own.start + own.cycle - calendar.day)
    return Period(start, stop, ((last - start) // calendar.day + 1) * calendar.day)


def event_count(state: State, method: Implementation) -> int:
    return int(Histories.of(state).facts.events) + (
        method.event_count(of_method(state)) if of_method(state) else 0
    )


def sample(
    state: State,
    method: Implementation,
    options: SampleOptions,
    period: Period | None,
    rng: np.random.Generator,
) -> Iterator[Cycle]:
    """The events of each cycle. Each stored node has a namesake with its number."""
    stored, own, count = Histories.of(state), own_period(state, method), ceil(options.scale)
    for_method, *for_replicas = rng.spawn(1 + count)
    parts = [Replica(stored, options, k, each) for k, each in enumerate(for_replicas)]
    others = _others(state, method, options, period, own, for_method)
    period = period or own._replace(stop=own.start + own.cycle)
    tiles, waiting, laid = _tiles(own, period.start, stored.calendar.day), Rows.joined([]), period.start
    for begin in range(period.start, period.stop, period.cycle):
        end, made = begin + period.cycle, [waiting]
        while laid < end:
            shift, window = next(tiles)
            made += [each.tile(shift, window) for each in parts]
            laid = window[1]
        rows, linked = Rows.joined(made), _linked(next(others), parts)
        own_rows = rows.take((begin <= rows.time) & (rows.time < end))
        # No answer falls into the next cycle, whose columns could not follow what it answers.
        last = min(end - 1, begin + stored.calendar.last - own.start)
        calendar = stored.calendar._replace(last=last)
        answered = answers(own_rows, stored.follow_ups, stored.facts.hours, parts[0].nodes, calendar, rng)
        rows = Rows.joined([rows, answered, linked])
        waiting = rows.take(rows.time >= end)
        yield _cycle(rows.take((begin <= rows.time) & (rows.time < end)), parts[0])


def _tiles(own: Period, start: int, day: int) -> Iterator[tuple[int, tuple[int, int]]]:
    """Shifts by whole weeks, and the window that each fills. Every other tile has all of the log's days.

    Those between lack as many days at both ends as the log has beyond whole weeks.
    """
    unit = 7 * day if own.cycle >= 7 * day else day
    stride, shift = own.cycle // unit * unit, (start - own.start) // unit * unit
    while True:
        begin = own.start + shift
        yield shift, (begin, begin + own.cycle)
        yield shift + stride, (begin + own.cycle, begin + 2 * stride)
        shift += 2 * stride


def _others(
    state: State,
    method: Implementation,
    options: SampleOptions,
    period: Period | None,
    own: Period,
    rng: np.random.Generator,
) -> Iterator[Events]:
    """The method's events of each cycle, which begin as far into it as they do in the log."""
    if arrays := of_method(state):
        lead = method.own_period(arrays).start - own.start
        yield from method.sample(
            arrays, options, period and Period(period.start + lead, period.stop + lead, period.cycle), rng
        )
    while True:
        yield Events(*np.zeros((3, 0), np.int64))


def _linked(events: Events, parts: list[Replica]) -> Rows:
    """The method's events between the replicas' nodes. One that has a history comes and goes with that."""
    left, ends = parts[0].histories.facts.left, np.array(events[:2])
    copy, node = np.divmod(ends, max(len(left), 1))
    node = left[node]
    ends = copy * parts[0].nodes + node
    for place, part in enumerate(parts):
        own = (copy % len(parts) == place) & part.has_history[node]
        end, event = np.nonzero(own)
        ends[own] = part.number(part.hosts(node[own], events.time[event], end == 0))
    rows = Rows(ends[0], ends[1], events.time, np.full(len(events.time), OPEN))
    return rows.take((rows.source != rows.target) | (events.source == events.target))


def _cycle(rows: Rows, part: Replica) -> Cycle:
    """A row with a blank end is held as a loop. All replicas and periods have the same public nodes."""
    *ends, time, kind = rows.in_time_order()
    source, target = folded(np.array(ends), part.nodes, part.histories.facts.catalogue)
    return Cycle(
        Events(np.where(source == BLANK, target, source), np.where(target == BLANK, source, target), time),
        kinds=kind,
    )
