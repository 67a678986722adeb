"""Statistics of habits that neither gaps nor motifs pin down: long runs, memory, periods and own hours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.generators.weave.bits import quick_log2
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.refinement.event_index import LANES, SENDER, TIE
from tempoloom.models.graph.arrays import Doubles, Index, Ints, Records

Hands = NDArray[np.complex128]

TRAIN_PAIRS = 0  # pairs of events on a tie that no gap above the short span parts
BATCH_PAIRS = 1  # pairs of events with one sender and one timestamp
GAP_MEMORY = 2  # Σ (1 + the product of a node's two consecutive gaps), as logarithms less their mean
PERIODIC = 3  # gaps on a tie that are exactly the log's period
OWN_HOURS = 4  # Σ |a node's mean hour - everyone's|², with hours as points on the unit circle
USUAL_HOURS = 5  # the part of that difference which points to the node's usual hour, so that blocks agree
HABITS = 6

_FULL_EVENTS = 25
"""A node with fewer events counts for less in the hours, as its mean is mostly noise."""
_HOURS_UNIT = 100.0
"""Brings the sums over nodes to the size of a count."""
_NODE = np.dtype([(name, "f8") for name in ("x", "y", "usual_x", "usual_y", "share", "weight")])


class Habits(NamedTuple):
    short: int
    mean_gap: float
    """See `mean_log_gap`."""
    period: int
    """Of recurring events, or -1."""
    turn: float
    """Radians of the day per tick, or 0."""
    nodes: Records
    """`x`, `y`: its mean hour less everyone's. `share`: one event's part in that mean."""
    spare: Doubles
    """Takes the changes that no one needs."""


def hands(time: Ints, day: int) -> Hands:
    """Times of day as points on the unit circle, less their mean."""
    hand = np.exp(2j * np.pi * (time % max(day, 1)) / max(day, 1))
    return np.asarray(hand - hand.mean())


def leanings(source: Ints | Index, target: Ints | Index, hand: Hands, nodes: int = 0) -> Hands:
    """Per node, the mean of its events' `hands`. Its angle is the node's usual time of day."""
    ends, hand = np.concatenate([source, target]), np.tile(hand, 2)
    sums = np.bincount(ends, hand.real, nodes) + 1j * np.bincount(ends, hand.imag, nodes)
    return np.asarray(sums / np.maximum(np.bincount(ends, minlength=nodes), 1))


def mean_log_gap(gaps: Ints, short: int) -> float:
    """The mean of log2(1 + gap / short) over nodes' gaps."""
    return float(np.log2(1 + gaps / short).sum() / max(len(gaps), 1))


def new_habits(block: Block, short: int, mean_gap: float, period: int, day: int, totals: Doubles) -> Habits:
    """Prepare to move events of a block, and add the statistics of its hours to `totals`."""
    turn = 2 * np.pi / day if day and block.time[-1] > day else 0.0
    ends = block.node[np.concatenate([block.arcs, block.arcs ^ 1])]
    events, nodes = np.bincount(ends, minlength=block.node_count), np.zeros(block.node_count, _NODE)
    if turn:
        nodes["share"] = 1 / np.maximum(events, 1)
        nodes["weight"] = _HOURS_UNIT * np.minimum(events / _FULL_EVENTS, 1) ** 2
        for axis, part in (("x", np.cos), ("y", np.sin)):
            hand = np.tile(part(turn * block.time), 2)
            nodes[axis] = np.bincount(ends, hand - hand.mean(), len(nodes)) * nodes["share"]
            nodes[f"usual_{axis}"] = part(block.hour)
        totals[OWN_HOURS] += nodes["weight"] @ (nodes["x"] ** 2 + nodes["y"] ** 2)
        totals[USUAL_HOURS] += nodes["weight"] @ (
            nodes["x"] * nodes["usual_x"] + nodes["y"] * nodes["usual_y"]
        )
    return Habits(short, mean_gap, period, turn, nodes, np.zeros(HABITS))


@step
def shift_hours(habits: Habits, a: int, b: int, was: int, time: int, change: Doubles) -> None:
    """Move an event between nodes a and b from one time to another, in the table of hours."""
    if not habits.turn:
        return
    dx = np.cos(habits.turn * time) - np.cos(habits.turn * was)
    dy = np.sin(habits.turn * time) - np.sin(habits.turn * was)
    for number in (a, b):
        node = habits.nodes[number]
        x, y = dx * node.share, dy * node.share
        change[OWN_HOURS] += node.weight * (x * (2 * node.x + x) + y * (2 * node.y + y))
        change[USUAL_HOURS] += node.weight * (x * node.usual_x + y * node.usual_y)
        node.x += x
        node.y += y


@step
def count_habits(entries: Records, habits: Habits, totals: Doubles) -> None:
    """Add the statistics other than the hours."""
    run = 0
    for place in range(2, len(entries) - 1):
        kind = entries[place].number & (LANES - 1)
        if entries[place].number < 0 or entries[place - 1].number < 0:
            run = 0
        elif kind < TIE:
            totals[GAP_MEMORY] += _memory(entries, habits, place - 2, place - 1, place)
        else:
            run = (run + 1) * _joined(entries, habits, place - 1, place)
            totals[TRAIN_PAIRS if kind == TIE else BATCH_PAIRS] += run
            totals[PERIODIC] += kind == TIE and _periodic(entries, habits, place - 1, place)


@step
def add_entry(entries: Records, habits: Habits, at: int, sign: float, change: Doubles) -> int:
    """Add what the entry at a place does to the statistics other than the hours. Return the work."""
    kind = entries[at].number & (LANES - 1)
    before, after = entries[at - 1].number >= 0, entries[at + 1].number >= 0
    if kind < TIE:
        total = _memory(entries, habits, at - 1, at, at + 1)
        if before:
            total += _memory(entries, habits, at - 2, at - 1, at)
            total -= _memory(entries, habits, at - 2, at - 1, at + 1)
        if after:
            total += _memory(entries, habits, at, at + 1, at + 2)
            total -= _memory(entries, habits, at - 1, at + 1, at + 2)
        change[GAP_MEMORY] += sign * total
        return 0
    if kind == TIE:
        gained = int(_periodic(entries, habits, at - 1, at)) + int(_periodic(entries, habits, at, at + 1))
        change[PERIODIC] += sign * (gained - int(_periodic(entries, habits, at - 1, at + 1)))
    left = right = 0
    while _joined(entries, habits, at - left - 1, at - left):
        left += 1
    while _joined(entries, habits, at + right, at + right + 1):
        right += 1
    bridged = left * right * (not _joined(entries, habits, at - 1, at + 1))
    change[TRAIN_PAIRS if kind == TIE else BATCH_PAIRS] += sign * (left + right + bridged)
    return (left + right) >> 2


@step
def _joined(entries: Records, habits: Habits, first: int, second: int) -> bool:
    """Whether two entries are in one train of a tie, or in one batch of a sender."""
    a, b = entries[unsigned(first)], entries[unsigned(second)]
    most = habits.short * (a.number & (LANES - 1) != SENDER)
    return bool(a.number >= 0 and b.number >= 0 and b.time - a.time <= most)


@step
def _periodic(entries: Records, habits: Habits, first: int, second: int) -> bool:
    a, b = entries[unsigned(first)], entries[unsigned(second)]
    return bool(a.number >= 0 and b.number >= 0 and b.time - a.time == habits.period)


@step
def _memory(entries: Records, habits: Habits, first: int, second: int, third: int) -> float:
    a, b, c = entries[unsigned(first)], entries[unsigned(second)], entries[unsigned(third)]
    if a.number < 0 or b.number < 0 or c.number < 0:
        return 0.0
    unit = max(habits.short, 1)
    first_gap, second_gap = quick_log2(1 + (b.time - a.time) / unit), quick_log2(1 + (c.time - b.time) / unit)
    return 1 + (float(first_gap) - habits.mean_gap) * (float(second_gap) - habits.mean_gap)
