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

NO_EVENTS = Events(*np.zeros((3, 0), np.int64))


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


class Cycles(Iterator[Cycle]):
    """The events of each cycle, without end. Each stored node has a namesake with its number."""

    def __init__(
        self,
        state: State,
        method: Implementation,
        options: SampleOptions,
        period: Period | None,
        rng: np.random.Generator,
    ) -> None:
        self.stored, self.own = Histories.of(state), own_period(state, method)
        self.rng, (for_method, *for_replicas) = rng, rng.spawn(1 + ceil(options.scale))
        self.parts = [Replica(self.stored, options, k, each) for k, each in enumerate(for_replicas)]
        self.others: Iterator[Events] = iter(())
        """The method's events of each cycle, which begin as far into it as they do in the log."""
        if arrays := of_method(state):
            lead = method.own_period(arrays).start - self.own.start
            later = period and Period(period.start + lead, period.stop + lead, period.cycle)
            self.others = method.sample(arrays, options, later, for_method)
        self.start, _, self.cycle = period or self.own
        self.begin = self.laid = self.start
        """Where the next cycle begins, and where the `tiles` so far end."""
        self.tiles, self.waiting = 0, Rows.joined([])

    def __next__(self) -> Cycle:
        stored, parts, made = self.stored, self.parts, [self.waiting]
        begin, end = self.begin, self.begin + self.cycle
        while self.laid < end:
            shift, window = _tile(self.own, self.start, stored.calendar.day, self.tiles)
            made += [each.tile(shift, window) for each in parts]
            self.tiles, self.laid = self.tiles + 1, window[1]
        rows, linked = Rows.joined(made), _linked(next(self.others, NO_EVENTS), parts)
        own_rows = rows.take((begin <= rows.time) & (rows.time < end))
        # No answer falls into the next cycle, whose columns could not follow what it answers.
        last = min(end - 1, begin + stored.calendar.last - self.own.start)
        calendar, hours = stored.calendar._replace(last=last), stored.facts.hours
        answered = answers(own_rows, stored.follow_ups, hours, parts[0].nodes, calendar, self.rng)
        rows = Rows.joined([rows, answered, linked])
        self.begin, self.waiting = end, rows.take(rows.time >= end)
        return _cycle(rows.take((begin <= rows.time) & (rows.time < end)), parts[0])


def _tile(own: Period, start: int, day: int, number: int) -> tuple[int, tuple[int, int]]:
    """A tile's shift by whole weeks, and the window that it fills. Every other one has all of the log's days.

    Those between lack as many days at both ends as the log has beyond whole weeks.
    """
    unit = 7 * day if own.cycle >= 7 * day else day
    stride = own.cycle // unit * unit
    shift = (start - own.start) // unit * unit + number * stride
    begin = own.start + shift
    if number % 2:
        return shift, (begin - stride + own.cycle, begin + stride)
    return shift, (begin, begin + own.cycle)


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
