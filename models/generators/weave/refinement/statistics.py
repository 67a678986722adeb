"""The statistics of an order of events, and what moving one event does to them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step, unsigned
from tempoloom.models.generators.weave.bits import quick_log2
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.refinement import motifs
from tempoloom.models.generators.weave.refinement.event_index import (
    LANES,
    SENDER,
    SOURCE,
    TARGET,
    TIE,
    EventIndex,
    new_event_index,
    slide,
)
from tempoloom.models.generators.weave.refinement.habits import (
    HABITS,
    Habits,
    add_entry,
    count_habits,
    new_habits,
    shift_hours,
)
from tempoloom.models.generators.weave.refinement.motifs import MOTIFS, Scratch, tally
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.arrays import Doubles, Ints

SHORT, LONG = 0, 1
COUNT_WORK = 1000
"""Entries looked at per event. Spans are shortened until the real motifs can be counted with this much."""
SHORT_UNITS = 2048.0
"""Durations are put in units of which the short span has so many."""
BINS = 56
"""Of a histogram of durations. Each spans half an octave."""
_TURNS = 8
"""A node's two consecutive events: its role in each, and whether its partner changes."""
STRETCH = 8
"""A *stretch* is the time that so many gaps in a row take. Longer ones see sessions, and cost more."""

# Where each statistic starts.
NODE_STRETCHES, TIE_STRETCHES, NODE_GAPS, TIE_GAPS, SENDER_GAPS = range(0, 5 * BINS, BINS)
REPLY_GAPS, NODE_LIVES, TIE_LIVES, SHORT_TURNS = range(5 * BINS, 9 * BINS, BINS)
LONG_TURNS = SHORT_TURNS + _TURNS
TURN_GAPS = LONG_TURNS + _TURNS  # a node's gaps, in bins of two octaves, by the turn between their events
OWN_HABITS = TURN_GAPS + _TURNS * BINS // 4
SHORT_MOTIFS = OWN_HABITS + HABITS
LONG_MOTIFS = SHORT_MOTIFS + MOTIFS
STATISTICS = LONG_MOTIFS + MOTIFS

_MOTIF_PARTS = motifs.STARS, motifs.PAIRS, motifs.TRIANGLES, motifs.INSTANT_TRIANGLES
_STARTS = [*range(0, SHORT_TURNS + 1, BINS), LONG_TURNS, TURN_GAPS, *range(OWN_HABITS, SHORT_MOTIFS)]
_STARTS += [at + part for at in (SHORT_MOTIFS, LONG_MOTIFS) for part in _MOTIF_PARTS]
FAMILIES = [slice(*edges) for edges in pairwise(_STARTS)]
"""Statistics that are compared as one histogram. The instant triangles are not taken a second time."""
SINCE_FORMAT_1 = np.zeros(STATISTICS, np.bool_)
SINCE_FORMAT_1[np.r_[:NODE_GAPS, TURN_GAPS:SHORT_MOTIFS, LONG_MOTIFS - 1, STATISTICS - 1]] = True


class Setting(NamedTuple):
    """What a block's statistics depend on besides its events. `Summary` describes the fields."""

    spans: Ints
    directed: bool
    closed: bool
    once: int
    day: int
    period: int
    mean_gap: float


def setting_of(summary: Summary, spans: Ints) -> Setting:
    once, day, period = int(summary.once), int(summary.day), int(summary.period)
    return Setting(spans, bool(summary.directed), summary.closed, once, day, period, float(summary.mean_gap))


class Meter(NamedTuple):
    short: int
    long: int
    grain: float
    """Histogram units per tick."""
    scratch: Scratch
    habits: Habits


def count(block: Block, index: EventIndex, setting: Setting, work: int) -> tuple[Meter, Doubles] | None:
    """What is needed to move a block's events, and its statistics. None if the motifs take more work."""
    scratch = Scratch(
        held=np.zeros(block.node_count, np.int64),
        sums=np.zeros((2, 4), np.int64),
        latest=np.zeros(block.node_count, np.int32),
        earlier=np.zeros(len(index.entries), np.int32),
        directed=setting.directed,
        closed=setting.closed,
    )
    (short, long), totals = setting.spans.tolist(), np.zeros(STATISTICS)
    habits = new_habits(block, short, setting.mean_gap, setting.period, setting.day, totals[OWN_HABITS:])
    meter = Meter(short, long, SHORT_UNITS / max(short, 1), scratch, habits)
    return (meter, totals) if _count(index, meter, work, totals) else None


def measure(block: Block, setting: Setting, rng: np.random.Generator) -> tuple[Ints, Doubles]:
    """The spans at which a real block can be measured, and its statistics. At -1 there are no motifs."""
    index, gaps = new_event_index(block, setting.directed, rng), np.diff(block.time)
    while not (counted := count(block, index, setting, COUNT_WORK * len(block.arcs))):
        # Once the span is shorter than any gap, only simultaneous events are left to blame.
        long = setting.spans.max()
        setting = setting._replace(
            spans=np.minimum(setting.spans, long // 4 if (gaps[gaps > 0] <= long).any() else -1)
        )
    return setting.spans, counted[1]


@hot
def _count(index: EventIndex, meter: Meter, work: int, totals: Doubles) -> bool:
    """Measure the index, unless the motifs take more than so much work."""
    for place in range(1, len(index.entries) - 1):
        _neighbours(index, meter, place, place + 1, 1.0, totals)
    count_habits(index.entries, meter.habits, totals[OWN_HABITS:])
    for lane in range(len(index.starts) - 1):
        _stretches(
            index, meter, index.starts[lane] + 1, index.starts[lane + 1] - 1, signed(STRETCH), 1.0, totals
        )
        first, last = index.entries[index.starts[lane] + 1], index.entries[index.starts[lane + 1] - 1]
        if first.number >= 0:
            _life(meter, signed(first.number), last.time - first.time, 1.0, totals)
    for event in index.event:
        for span, start in ((meter.short, SHORT_MOTIFS), (meter.long, LONG_MOTIFS)):
            work -= tally(index, meter.scratch, signed(event), span, signed(-1), 1.0, totals[start:])
        if work < 0:
            return False
    return True


@step
def _bin(meter: Meter, duration: int) -> int:
    return min(int(2 * quick_log2(1 + duration * meter.grain) + 0.99), BINS - 1)


@step
def _neighbours(
    index: EventIndex, meter: Meter, before: int, after: int, sign: float, change: Doubles
) -> None:
    a, b = index.entries[unsigned(before)], index.entries[unsigned(after)]
    if a.number < 0 or b.number < 0:
        return
    gap, kind = b.time - a.time, a.number & (LANES - 1)
    slot = _bin(meter, gap)
    if kind == SENDER:
        change[SENDER_GAPS + slot] += sign
    elif kind == TIE:
        change[TIE_GAPS + slot] += sign
        change[REPLY_GAPS + slot] += sign * (a.link != b.link)
    else:
        turn = 4 * ((a.link ^ b.link) > 1) + 2 * (a.link & 1) + (b.link & 1)
        change[NODE_GAPS + slot] += sign
        change[TURN_GAPS + _TURNS * (slot >> 2) + turn] += sign
        change[SHORT_TURNS + turn] += sign * (gap <= meter.short)
        change[LONG_TURNS + turn] += sign * (gap <= meter.long)


@step
def _stretches(
    index: EventIndex, meter: Meter, first: int, last: int, gaps: int, sign: float, change: Doubles
) -> None:
    """Add the durations of all runs of so many gaps between two places of a lane."""
    entries, kind = index.entries, index.entries[first].number & (LANES - 1)
    for place in range(first, last + 1 - gaps if kind != SENDER else 0):
        duration = entries[unsigned(place + gaps)].time - entries[unsigned(place)].time
        change[(TIE_STRETCHES if kind == TIE else NODE_STRETCHES) + _bin(meter, duration)] += sign


@step
def add_stretches(index: EventIndex, meter: Meter, event: int, sign: float, change: Doubles) -> None:
    """Add the stretches that hold an event, less those that there would be without it."""
    for number in range(LANES * event, LANES * event + SENDER):
        lane, place = index.lane_of[number], index.place[number]
        first = max(index.starts[lane] + 1, place - STRETCH)
        last = min(index.starts[lane + 1] - 1, place + STRETCH)
        for lacking in range(2):
            _stretches(index, meter, first, last, STRETCH + lacking, sign * (1 - 2 * lacking), change)


@step
def _life(meter: Meter, number: int, duration: int, sign: float, change: Doubles) -> None:
    kind = number & (LANES - 1)
    if kind != SENDER:
        change[(TIE_LIVES if kind == TIE else NODE_LIVES) + _bin(meter, duration)] += sign


@step
def shift(index: EventIndex, meter: Meter, event: int, time: int, change: Doubles) -> None:
    """Enter in the table of hours that an event is about to get a new time. `change` is of the habits."""
    a, b = signed(index.lane_of[LANES * event + SOURCE]), signed(index.lane_of[LANES * event + TARGET])
    shift_hours(meter.habits, a, b, index.entries[index.place[LANES * event]].time, time, change)


@step
def move(index: EventIndex, meter: Meter, event: int, time: int, change: Doubles) -> int:
    """Give an event a new time, and add what that does to the statistics from NODE_GAPS to the motifs.

    Return the number of entries that it passed.
    """
    entries, passed, habits = index.entries, 0, change[OWN_HABITS:]
    shift(index, meter, event, time, habits)
    for number in range(LANES * event, LANES * (event + 1)):
        place = start = signed(index.place[number])
        was, outermost = entries[place].time, False
        for sign in (-1.0, 1.0):
            if sign > 0:
                place = slide(index, number, time)
            _neighbours(index, meter, place - 1, place, sign, change)
            _neighbours(index, meter, place, place + 1, sign, change)
            _neighbours(index, meter, place - 1, place + 1, -sign, change)
            passed += add_entry(entries, meter.habits, place, sign, habits)
            outermost |= entries[place - 1].number < 0 or entries[place + 1].number < 0
        passed += abs(place - start)
        if outermost:
            first, last = (
                index.starts[index.lane_of[number]] + 1,
                index.starts[index.lane_of[number] + 1] - 1,
            )
            if first < last:
                early, late = entries[first + (first == place)].time, entries[last - (last == place)].time
                _life(meter, number, max(late, was) - min(early, was), -1.0, change)
                _life(meter, number, max(late, time) - min(early, time), 1.0, change)
    return passed
