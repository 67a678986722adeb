"""The greedy steps of alignment: a burst of one tie's events moves in time, between its neighbours."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import NO, YES, hot, signed, step
from tempoloom.models.differential.structure import Role
from tempoloom.models.generators.search.residuals import Histogram, Residuals, cheap_rise, commit, enter
from tempoloom.models.graph.arrays import Doubles, Ints, Records
from tempoloom.models.graph.random import RandomState, below, uniform

BOX = np.dtype([("key", "i8"), ("squares", "f4", len(Role))], align=True)
"""A node's window of one width, with Σ a² over its ties for each role. A key of 0 marks a free place."""
GAPS, HOURS, TREND, CELLS = 0, 160, 184, 440
"""Where each histogram starts: gaps by half octave and turn, and events by hour and by time."""
_LONGEST_BURST = 24
"""Events that move together. More keep longer bursts whole, and make a move dearer."""
_FULL = 0.85
"""Of the table of boxes. More allows more moves in a round, and makes it slower to search."""


class Block(NamedTuple):
    """The events between two times, tie by tie."""

    time: Ints
    sender: Ints
    """Per event, an end."""
    starts: Ints
    node: Ints
    """Per end."""
    unit: Doubles
    """Per tie, what one event brings to an overlap."""
    lanes: Ints
    """Each node's events as 2 · event + role, in the order that they once had."""
    lane_starts: Ints
    lane_times: Ints


class Rules(NamedTuple):
    widths: Ints
    least_gap: int
    first: int
    last: int
    day: int
    """In steps, or 1."""
    trend_width: int


class Goals(NamedTuple):
    histograms: Histogram
    overlaps: Residuals
    """Their change is named as [width, role]."""
    wanted: Ints
    """Some draws of len(Role) · width + role, by how much each overlap is wanted."""


@step
def _gap_cell(gap: int, turns: bool) -> int:
    return GAPS + 2 * int(2 * np.log2(gap + 1.0)) + int(turns)


@hot
def count(time: Ints, sender: Ints, rules: Rules, counts: Histogram) -> None:
    """Add up the histograms of events that lie tie by tie."""
    for event in range(len(time)):
        _place(rules, time[event], 1.0, counts)
        if event and sender[event] >> 1 == sender[event - 1] >> 1:
            enter(counts, _gap_cell(time[event] - time[event - 1], sender[event] != sender[event - 1]), 1.0)


@hot
def sweep(
    block: Block, rules: Rules, goals: Goals, boxes: Records, proposals: int, random: RandomState
) -> None:
    """Fill an empty table of boxes, and make the proposed moves that lower the energy while it has room."""
    room, change = int(_FULL * len(boxes)), goals.overlaps.named
    for tie in range(len(block.starts) - 1):
        room -= _tally(
            block, rules, boxes, block.starts[tie], block.starts[tie + 1], signed(0), change, keep=YES
        )
    for _ in range(proposals):
        event = below(random, len(block.time))
        shift, pause = _propose(block, rules, goals, event, random)
        tie = block.sender[event] >> 1
        low, high = block.starts[tie], block.starts[tie + 1]
        start, stop = _burst(block.time, low, high, event, pause)
        earliest = block.time[start - 1] + rules.least_gap if start > low else rules.first
        latest = block.time[stop] - rules.least_gap if stop < high else rules.last
        if shift == 0 or block.time[start] + shift < earliest or block.time[stop - 1] + shift > latest:
            continue
        cost = _move(block, rules, goals.histograms, start, stop, signed(0), shift)
        _tally(block, rules, boxes, start, stop, shift, change, keep=NO)
        # In events, so that a heavy tie's are as ready to move as a light one's.
        cost += cheap_rise(goals.overlaps) / block.unit[tie]
        if cost > -1e-3:
            _move(block, rules, goals.histograms, start, stop, shift, signed(0))
            continue
        room -= _tally(block, rules, boxes, start, stop, shift, change, keep=YES)
        commit(goals.overlaps)
        for moved in range(start, stop):
            block.time[moved] += shift
        if room < 0:
            return


@step
def _burst(time: Ints, low: int, high: int, event: int, pause: int) -> tuple[int, int]:
    """Where the events around one start and stop that no longer pause parts, among those from low to high."""
    start, stop = event, event + 1
    while start > low and time[start] - time[start - 1] <= pause and stop - start <= _LONGEST_BURST:
        start -= 1
    while stop < high and time[stop] - time[stop - 1] <= pause and stop - start <= _LONGEST_BURST:
        stop += 1
    return start, stop


@step
def _propose(block: Block, rules: Rules, goals: Goals, event: int, random: RandomState) -> tuple[int, int]:
    """A shift, mostly to beside another event of one of its nodes, and the pause that ends its burst."""
    wanted = goals.wanted[below(random, len(goals.wanted))]
    width, role, shift = rules.widths[wanted // 3], wanted % 3, 0
    if below(random, 4) == 0:
        shift = int((2 * rules.widths[0] + 1.0) ** uniform(random)) * (2 * below(random, 2) - 1)
    else:
        node = block.node[block.sender[event] ^ (below(random, 2) if role == Role.EITHER else role)]
        low, high = block.lane_starts[node], block.lane_starts[node + 1]
        place = low + np.searchsorted(block.lane_times[low:high], block.time[event])
        reach = 2 << below(random, 4)
        for _ in range(4):
            entry = block.lanes[min(max(place - reach + below(random, 2 * reach), low), high - 1)]
            if block.sender[entry >> 1] >> 1 != block.sender[event] >> 1 and role != 1 - (entry & 1):
                shift = block.time[entry >> 1] - block.time[event] + round(width * (uniform(random) - 0.5))
                break
    if abs(shift) > 2 * rules.widths[0]:
        return 0, 0
    return shift, int(abs(shift) ** (0.4 + 0.6 * uniform(random))) - 1


@step
def _place(rules: Rules, time: int, amount: float, histograms: Histogram) -> float:
    cost = enter(histograms, HOURS + time % rules.day * 24 // rules.day, amount)
    return cost + enter(histograms, TREND + time // rules.trend_width, amount)


@step
def _move(
    block: Block, rules: Rules, histograms: Histogram, start: int, stop: int, old: int, new: int
) -> float:
    """Enter in the histograms that a burst goes from one shift to another. Return the cost."""
    time, sender, cost = block.time, block.sender, 0.0
    for shift, sign in ((old, -1.0), (new, 1.0)):
        for event in range(start, stop):
            cost += _place(rules, time[event] + shift, sign, histograms)
        for later, more in ((signed(start), shift), (signed(stop), -shift)):
            if 0 < later < len(time) and sender[later] >> 1 == sender[later - 1] >> 1:
                cell = _gap_cell(time[later] - time[later - 1] + more, sender[later] != sender[later - 1])
                cost += enter(histograms, cell, sign)
    return cost


@step
def _tally(
    block: Block, rules: Rules, boxes: Records, start: int, stop: int, shift: int, change: Doubles, keep: bool
) -> int:
    """Write into `change` what a burst's shift does to the overlaps. A shift of 0 adds the burst anew.

    With `keep`, the boxes are updated. Return how many are new.
    """
    time, tie, added = block.time, block.sender[start] >> 1, 0
    for level in range(len(rules.widths)):
        width, low, high = rules.widths[level], signed(start), signed(stop)
        change[level, 0] = change[level, 1] = change[level, 2] = 0.0
        first, last = (time[start] + min(shift, 0)) // width, (time[stop - 1] + max(shift, 0)) // width
        if first == last and shift:
            continue
        while low > block.starts[tie] and time[low - 1] >= first * width:
            low -= 1
        while high < block.starts[tie + 1] and time[high] < (last + 1) * width:
            high += 1
        old, new = low if shift else high, low
        while old < high or new < high:
            earliest = time[new] + shift * (start <= new < stop) if new < high else time[old]
            window = (min(earliest, time[old]) if old < high else earliest) // width
            limit = (window + 1) * width
            before = after = 0  # each counts the two ends' events in two halves
            while old < high and time[old] < limit:
                before, old = before + (1 << 32 * (block.sender[old] & 1)), old + 1
            while new < high and time[new] + shift * (start <= new < stop) < limit:
                after, new = after + (1 << 32 * (block.sender[new] & 1)), new + 1
            for end in range(2 * (before != after)):
                key = ((window * len(block.lane_starts) + block.node[2 * tie + end]) << 3 | level) + 1
                box = boxes[_find(boxes, key)]
                if keep and box.key == 0:
                    box.key, added = key, added + 1
                for role in range(3):
                    was = _share(before, end, role) * block.unit[tie]
                    now = _share(after, end, role) * block.unit[tie]
                    squares = max(box.squares[role] + now * now - was * was, 0.0)
                    change[level, role] += now - was - np.sqrt(squares) + np.sqrt(box.squares[role])
                    if keep:
                        box.squares[role] = squares if squares > 1e-9 else 0.0
    return added


@step
def _share(counts: int, end: int, role: int) -> int:
    """The events in which an end has a role."""
    sent, received = counts >> 32 * end & 0xFFFFFFFF, counts >> 32 * (1 - end) & 0xFFFFFFFF
    return sent * (role != Role.RECEIVER) + received * (role != Role.SENDER)


@step
def _find(boxes: Records, key: int) -> int:
    """The place of a key, or the free one that it would take."""
    place = (key * 0x1E3779B97F4A7C15 >> 31) & (len(boxes) - 1)
    while boxes[place].key != 0 and boxes[place].key != key:
        place = (place + 1) & (len(boxes) - 1)
    return place
