"""The statistics of an order of events, and what moving one event does to them."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import YES, hot, signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.refinement.event_index import (
    LANES,
    EventIndex,
    new_event_index,
    slide,
)
from tempoloom.models.generators.weave.refinement.setting import SHORT_UNITS, Setting
from tempoloom.models.generators.weave.refinement.targets.gaps import SUMMED, add_gap, add_lifetime, add_sums
from tempoloom.models.generators.weave.refinement.targets.habits import add_entry, count_habits
from tempoloom.models.generators.weave.refinement.targets.hours import Hours, new_hours, shift_hours
from tempoloom.models.generators.weave.refinement.targets.motifs import Scratch, new_scratch, tally
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS
from tempoloom.models.graph.arrays import Doubles, Ints, Record

COUNT_WORK = 1000
"""Entries looked at per event. Spans are shortened until the real motifs can be counted with this much."""


class Meter(NamedTuple):
    """What is needed to move a block's events."""

    setting: Setting
    scratch: Scratch
    hours: Hours
    spare: Record
    """Takes the changes that no one needs."""


def count(block: Block, index: EventIndex, setting: Setting, work: int) -> tuple[Meter, Doubles] | None:
    """A block's meter and its statistics. None if the motifs take more than so much work."""
    totals, spare = np.zeros((2, TARGETS.width))
    setting = setting._replace(grain=SHORT_UNITS / max(setting.short, 1))
    hours = new_hours(block, setting.day, TARGETS.named(totals))
    meter = Meter(setting, new_scratch(index, block.node_count), hours, TARGETS.named(spare))
    return (meter, totals) if _count(index, setting, meter.scratch, work, TARGETS.named(totals)) else None


def measure(block: Block, setting: Setting, rng: np.random.Generator) -> tuple[Ints, Doubles]:
    """The spans at which a real block can be measured, and its statistics. At -1 there are no motifs."""
    index, gaps = new_event_index(block, setting.directed, rng), np.diff(block.time)
    while not (counted := count(block, index, setting, COUNT_WORK * len(block.arcs))):
        # Once the span is shorter than any gap, only simultaneous events are left to blame.
        long = setting.long // 4 if (gaps[gaps > 0] <= setting.long).any() else -1
        setting = setting._replace(short=min(setting.short, long), long=long)
    return np.array([setting.short, setting.long]), counted[1]


@hot
def _count(index: EventIndex, setting: Setting, scratch: Scratch, work: int, totals: Record) -> bool:
    entries = index.entries
    for place in range(1, len(entries) - 1):
        add_gap(entries, setting, place, place + 1, 1.0, totals)
    count_habits(entries, setting, totals)
    for lane in range(len(index.starts) - 1):
        first, last = index.starts[lane] + 1, index.starts[lane + 1] - 1
        if first <= last:
            add_sums(entries, setting, first, last, signed(SUMMED), 1.0, totals)
            add_lifetime(
                setting, signed(entries[first].number), entries[last].time - entries[first].time, 1.0, totals
            )
    for event in index.event:
        for long in (False, True):
            work -= tally(index, setting, scratch, signed(event), 1.0, totals, long, as_last=YES)
        if work < 0:
            return False
    return True


@step
def move(index: EventIndex, meter: Meter, event: int, time: int, change: Record) -> int:
    """Give an event a new time, and add what that does to the cheap statistics other than motifs.

    Return the number of entries that it passed.
    """
    entries, setting, passed = index.entries, meter.setting, 0
    shift_hours(index, meter.hours, event, time, change)
    for number in range(LANES * event, LANES * (event + 1)):
        place = start = signed(index.place[number])
        was, outermost = entries[place].time, False
        for sign in (-1.0, 1.0):
            if sign > 0:
                place = slide(index, number, time)
            add_gap(entries, setting, place - 1, place, sign, change)
            add_gap(entries, setting, place, place + 1, sign, change)
            add_gap(entries, setting, place - 1, place + 1, -sign, change)
            passed += add_entry(entries, setting, place, sign, change)
            outermost |= entries[place - 1].number < 0 or entries[place + 1].number < 0
        passed += abs(place - start)
        if outermost:
            lane = index.lane_of[number]
            first, last = index.starts[lane] + 1, index.starts[lane + 1] - 1
            if first < last:
                early, late = entries[first + (first == place)].time, entries[last - (last == place)].time
                add_lifetime(setting, number, max(late, was) - min(early, was), -1.0, change)
                add_lifetime(setting, number, max(late, time) - min(early, time), 1.0, change)
    return passed
