"""What the choice model knows of a candidate event: the recent past, and what the epoch still owes."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.clock import times_of_day
from tempoloom.models.generators.weave.refinement.setting import SHORT_UNITS
from tempoloom.models.generators.weave.refinement.targets.gaps import SUMMED
from tempoloom.models.graph.arrays import Doubles, Ints, Record, Records, run_numbers, run_starts

FEATURE = np.dtype(
    [
        (name, "f4")
        for name in (
            *("arc_wait", "arc_lag", "arc_owed", "reverse_wait", "reverse_lag", "reverse_owed"),
            *("tie_done", "tie_gap", "shared_wait", "loop"),
            *("source_sent", "source_received", "source_lag", "source_since", "source_heat"),
            *("target_sent", "target_received", "target_lag", "target_since", "target_heat"),
            *("source_to_send", "source_to_receive", "source_arcs", "target_to_send", "target_to_receive"),
            *("gap", "next_gap", "simultaneous", "slots_left", "stamps_left", "time_left"),
            *("source_gaps", "target_gaps", "tie_gaps", "train", "source_hour", "target_hour"),
        )
    ]
)
"""A `wait` is a time and a `lag` a number of slots. `since` counts a node's events after the tie's last.

`gaps` is the time since the event `SUMMED` back. A `train` is a tie's events since a long gap.
"""
FEATURES = FEATURE.itemsize // 4
SENDS, RECEIVES = 0, 1
_PARTNERS = 4

_ARC = np.dtype(
    [
        *((name, "f8") for name in ("time", "oldest")),
        *((name, "i4") for name in ("slot", "owed", "first", "done", "seen", "train")),
        ("gap", "f4"),
    ]
)
_NODE = np.dtype(
    [
        *((name, "f8") for name in ("sent", "received", "oldest")),
        ("met", "f8", _PARTNERS),
        ("partner", "i4", _PARTNERS),
        ("owed", "i4", 2),  # to send and to receive
        *((name, "i4") for name in ("slot", "arcs", "done")),
        ("heat", "f4"),
        ("hour", "c8"),
    ]
)


class History(NamedTuple):
    arcs: Records
    """When each last acted. `first`: its first event in the epoch. `seen`: its sender's `done` then."""
    nodes: Records
    recent: Doubles
    """[node or else tie, turn]: the times of its last events, in a ring."""
    time: Records
    """Per slot, in a unit that suits the logarithms of the features."""
    hour: Records
    """Per slot, its time of day on the unit circle, as the nodes' `hour` is."""
    stamp: Records
    """Per slot, the number of its timestamp."""
    stamps: Ints
    """The slot at which each timestamp starts."""


def new_history(block: Block, short: int) -> History:
    time = block.time * (SHORT_UNITS / short)
    never = -4 * time[-1] - SHORT_UNITS
    arcs, nodes = np.zeros(len(block.node), _ARC), np.zeros(block.node_count, _NODE)
    arcs["time"] = nodes["sent"] = nodes["received"] = arcs["oldest"] = nodes["oldest"] = never
    arcs["slot"] = nodes["slot"] = -4 * len(time)
    nodes["partner"] = -1
    nodes["hour"] = np.exp(1j * block.hour) if block.day else 0
    hour = times_of_day(block.time, block.day).astype(np.complex64)
    stamps = run_starts(block.time)
    recent = np.full((len(nodes) + len(arcs) // 2, SUMMED), never)
    return History(arcs, nodes, recent, time, hour, run_numbers(stamps), stamps)


@step
def describe(block: Block, history: History, arc: int, slot: int, last: int, out: Record) -> None:
    """Fill one row of features for an arc at a slot, in an epoch whose last slot is given."""
    now, ahead, back = history.time[slot], history.arcs[arc], history.arcs[arc ^ 1]
    source, target = history.nodes[block.node[arc]], history.nodes[block.node[arc ^ 1]]
    out.arc_wait, out.arc_lag, out.arc_owed = now - ahead.time, slot - ahead.slot, ahead.owed
    out.reverse_wait, out.reverse_lag, out.reverse_owed = now - back.time, slot - back.slot, back.owed
    out.tie_done, out.tie_gap = ahead.done + back.done, ahead.gap
    out.shared_wait = now - _shared(source, target, -4 * history.time[-1] - SHORT_UNITS)
    out.loop = block.node[arc] == block.node[arc ^ 1]
    out.source_sent, out.source_received = now - source.sent, now - source.received
    out.source_lag, out.source_since = slot - source.slot, source.done - ahead.seen
    out.source_to_send, out.source_to_receive = source.owed[SENDS], source.owed[RECEIVES]
    out.source_arcs = source.arcs
    out.source_heat = 16 * _heat(source, now)
    out.target_sent, out.target_received = now - target.sent, now - target.received
    out.target_lag, out.target_since = slot - target.slot, target.done - back.seen
    out.target_to_send, out.target_to_receive = target.owed[SENDS], target.owed[RECEIVES]
    out.target_heat = 16 * _heat(target, now)
    out.gap, out.time_left = now - history.time[max(slot - 1, 0)], history.time[last] - now
    later = history.stamps[history.stamp[slot] + 1]
    out.simultaneous, out.next_gap = later - slot - 1, history.time[min(later, last)] - now
    out.slots_left, out.stamps_left = last - slot, history.stamp[last] - history.stamp[slot]
    out.source_gaps, out.target_gaps = now - source.oldest, now - target.oldest
    out.tie_gaps, out.train = now - ahead.oldest, ahead.train
    out.source_hour, out.target_hour = _off_hours(source, history, slot), _off_hours(target, history, slot)


@step
def _off_hours(node: Record, history: History, slot: int) -> float:
    """From 0 at a node's usual time of day to 4 half a day later."""
    return float(2.001 - 2 * (node.hour * history.hour[slot].conjugate()).real)


@step
def _heat(node: Record, now: float) -> float:
    """A node's events, each fading with its age."""
    return float(node.heat / (1 + (now - max(node.sent, node.received)) / (8 * SHORT_UNITS)))


@step
def _shared(a: Record, b: Record, never: float) -> float:
    """When two nodes had both last met the same third."""
    latest = never
    for i in range(_PARTNERS):
        for j in range(_PARTNERS):
            if a.partner[i] == b.partner[j] and a.partner[i] >= 0:
                latest = max(latest, min(a.met[i], b.met[j]))
    return latest


@step
def remember(block: Block, history: History, arc: int, slot: int) -> None:
    now, ahead, back = history.time[slot], history.arcs[arc], history.arcs[arc ^ 1]
    source, target = history.nodes[block.node[arc]], history.nodes[block.node[arc ^ 1]]
    ahead.gap = back.gap = now - max(ahead.time, back.time)
    ahead.train = back.train = 1 + ahead.train * (ahead.gap <= SHORT_UNITS)
    ahead.oldest = back.oldest = _turn(history, len(history.nodes) + (arc >> 1), ahead.done + back.done, now)
    source.oldest = _turn(history, signed(block.node[arc]), signed(source.done), now)
    target.oldest = _turn(history, signed(block.node[arc ^ 1]), signed(target.done), now)
    ahead.time, ahead.slot = now, slot
    ahead.done += 1
    _meet(source, block.node[arc ^ 1], now, slot)
    _meet(target, block.node[arc], now, slot)
    source.sent, target.received = now, now
    ahead.seen, back.seen = source.done, target.done


@step
def pay(block: Block, history: History, arc: int) -> None:
    """The epoch owes one event less on an arc."""
    ahead, source = history.arcs[arc], history.nodes[block.node[arc]]
    ahead.owed -= 1
    source.owed[SENDS] -= 1
    source.arcs -= ahead.owed == 0
    history.nodes[block.node[arc ^ 1]].owed[RECEIVES] -= 1


@step
def _turn(history: History, ring: int, done: int, now: float) -> float:
    """Enter the time of an event that follows `done` others. Return the oldest time that the ring holds."""
    history.recent[ring, done % SUMMED] = now
    return float(history.recent[ring, (done + 1) % SUMMED])


@step
def _meet(node: Record, partner: int, now: float, slot: int) -> None:
    node.heat, node.slot = _heat(node, now) + 1, slot
    node.done += 1
    place = 0
    while place < _PARTNERS - 1 and node.partner[place] != partner:
        place += 1
    for k in range(place, 0, -1):
        node.partner[k], node.met[k] = node.partner[k - 1], node.met[k - 1]
    node.partner[0], node.met[0] = partner, now
