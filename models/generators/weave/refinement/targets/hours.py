"""Each node's own hours: how far its mean time of day is from everyone's, on the unit circle."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.clock import mean_resultants, times_of_day
from tempoloom.models.generators.weave.refinement.event_index import (
    LANES,
    SOURCE,
    TARGET,
    EventIndex,
)
from tempoloom.models.graph.arrays import Record, Records

_FULL_EVENTS = 25
"""A node with fewer events counts for less, as its mean is mostly noise."""
_UNIT = 100.0
"""Brings the sums over nodes to the size of a count."""
_NODE = np.dtype([("resultant", "c16"), ("usual", "c16"), ("share", "f8"), ("weight", "f8")])

TARGETS = [
    Target("own_hours"),  # Σ |a node's mean resultant|²
    Target("usual_hours"),  # the part of it which points to the node's usual hour, so that blocks agree
]


class Hours(NamedTuple):
    turn: float
    """Radians of the day per tick, or 0 where the block has no days."""
    nodes: Records
    """`share`: one event's part in the node's mean `resultant`."""


def new_hours(block: Block, day: int, totals: Record) -> Hours:
    """Prepare to move events of a block, and write its statistics into `totals`."""
    nodes = np.zeros(block.node_count, _NODE)
    if not 0 < day < block.time[-1]:
        return Hours(0.0, nodes)
    source, target = block.node[block.arcs], block.node[block.arcs ^ 1]
    events = np.bincount(np.concatenate([source, target]), minlength=len(nodes))
    nodes["resultant"] = mean_resultants(source, target, times_of_day(block.time, day), len(nodes))
    nodes["usual"], nodes["share"] = np.exp(1j * block.hour), 1 / np.maximum(events, 1)
    nodes["weight"] = _UNIT * np.minimum(events / _FULL_EVENTS, 1) ** 2
    totals["own_hours"] = nodes["weight"] @ np.abs(nodes["resultant"]) ** 2
    totals["usual_hours"] = nodes["weight"] @ (nodes["resultant"] * nodes["usual"].conj()).real
    return Hours(2 * np.pi / day, nodes)


@step
def shift_hours(index: EventIndex, hours: Hours, event: int, time: int, change: Record) -> None:
    """Enter that an event is about to get a new time."""
    if not hours.turn:
        return
    old, new = hours.turn * index.entries[index.place[LANES * event]].time, hours.turn * time
    moved = complex(np.cos(new) - np.cos(old), np.sin(new) - np.sin(old))
    for lane in (SOURCE, TARGET):
        node = hours.nodes[index.lane_of[LANES * event + lane]]
        shift = moved * node.share
        change.own_hours += node.weight * ((2 * node.resultant + shift) * shift.conjugate()).real
        change.usual_hours += node.weight * (node.usual * shift.conjugate()).real
        node.resultant += shift
