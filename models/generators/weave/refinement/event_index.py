"""A block's events threaded in time order: per node, per tie and per sender. Events can be moved."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.graph.arrays import Index, Ints, Records, grouped, offsets
from tempoloom.models.graph.ties import tie_keys

SOURCE, TARGET, TIE, SENDER = range(4)
LANES = 4
"""An event has an *entry* in four *lanes*. Entry number 4 · event + SOURCE is in its source's."""

_ENTRY = np.dtype([("time", "i8"), ("number", "i4"), ("link", "i4")])
_tie_key = step(tie_keys)


class EventIndex(NamedTuple):
    entries: Records
    """All lanes end to end, each by time and then by number, between entries numbered -1.

    On a node's lane, `link` is twice the partner, plus 1 if the node receives. On a tie's, the direction.
    """
    place: Index
    """Per entry number."""
    lane_of: Index
    """Per entry number."""
    starts: Ints
    """Per lane, the place of the marker before it."""
    arcs: Index
    """Per event. Events are numbered at random, so that simultaneous ones have no meaningful order."""
    event: Index
    """Per slot."""
    slot: Index
    """Per event."""
    time: Ints
    """Per slot."""
    pairs: Ints
    """Sorted keys of the ties' two nodes."""
    pair_lanes: Ints


def new_event_index(block: Block, directed: bool, rng: np.random.Generator) -> EventIndex:
    count, nodes = len(block.arcs), block.node_count
    shuffled = rng.permutation(count)
    arcs, stamp = block.arcs[shuffled], np.cumsum(np.diff(block.time, prepend=0) > 0)
    event = grouped(stamp[shuffled]).astype(np.int32)
    slot = np.empty_like(event)
    slot[event] = np.arange(count)
    source, target = block.node[arcs], block.node[arcs ^ 1]
    lane = np.column_stack([source, target, 2 * nodes + (arcs >> 1), nodes + source]).ravel()
    link = np.column_stack([2 * target, 2 * source + directed, arcs & 1, arcs]).ravel()
    starts = offsets(np.bincount(lane) + 1)
    in_time = (LANES * event[:, None] + np.arange(LANES)).ravel()
    number = in_time[grouped(lane[in_time])]
    places = np.arange(len(number)) + lane[number] + 1
    entries = np.zeros(starts[-1] + 1, _ENTRY)
    entries["number"] = -1
    entries["time"][places] = block.time[slot[number // LANES]]
    entries["number"][places], entries["link"][places] = number, link[number]
    place = np.empty(len(number), np.int32)
    place[number] = places
    ties = np.flatnonzero(np.bincount(arcs >> 1))
    pairs = tie_keys(block.node[2 * ties], block.node[2 * ties + 1])
    order = np.argsort(pairs)
    return EventIndex(
        entries, place, lane, starts, arcs, event, slot, block.time, pairs[order], 2 * nodes + ties[order]
    )


@step
def tie_lane(index: EventIndex, a: int, b: int) -> int:
    """The lane of the tie between two nodes, or -1."""
    key, low, size = _tie_key(a, b), 0, len(index.pairs)
    while size > 1:
        half = size >> 1
        low += half * (index.pairs[low + half] <= key)
        size -= half
    return int(index.pair_lanes[low]) if index.pairs[low] == key else -1


@step
def slide(index: EventIndex, number: int, time: int) -> int:
    """Give an entry a new time, and move it to its place. Return that place."""
    entries, place = index.entries, signed(index.place[number])
    link = entries[place].link
    way = 1 if time > entries[place].time else -1
    while True:
        other = entries[place + way]
        lead = time - other.time if time != other.time else number - other.number
        if other.number < 0 or lead * way < 0:
            break
        entries[place].time, entries[place].number, entries[place].link = other.time, other.number, other.link
        index.place[other.number] = place
        place += way
    entries[place].time, entries[place].number, entries[place].link = time, number, link
    index.place[number] = place
    return int(place)
