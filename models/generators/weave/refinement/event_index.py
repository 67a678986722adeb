"""A block's events threaded in time order: per node, per tie and per sender. Events can be moved."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.constraints import pair_keys
from tempoloom.models.graph.arrays import Index, Ints, Records, grouped, offsets

SOURCE, TARGET, TIE, SENDER = range(4)
THREADS = 4
"""An event has a *bead* on four strands. Bead number 4 · event + SOURCE is on its source's."""

_BEAD = np.dtype([("time", "i8"), ("number", "i4"), ("link", "i4")])


class Strands(NamedTuple):
    beads: Records
    """All strands end to end, each by time and then by number, between beads numbered -1.

    On a node's strand, `link` is twice the partner, plus 1 if the node receives. On a tie's, the direction.
    """
    place: Index
    """Per bead number."""
    strand: Index
    """Per bead number."""
    starts: Ints
    """Per strand, the place of the marker before it."""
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
    pair_strands: Ints


def new_strands(block: Block, directed: bool, rng: np.random.Generator) -> Strands:
    count, nodes = len(block.arcs), block.node_count
    shuffled = rng.permutation(count)
    arcs, stamp = block.arcs[shuffled], np.cumsum(np.diff(block.time, prepend=0) > 0)
    event = grouped(stamp[shuffled]).astype(np.int32)
    slot = np.empty_like(event)
    slot[event] = np.arange(count)
    source, target = block.node[arcs], block.node[arcs ^ 1]
    strand = np.column_stack([source, target, 2 * nodes + (arcs >> 1), nodes + source]).ravel()
    link = np.column_stack([2 * target, 2 * source + directed, arcs & 1, arcs]).ravel()
    starts = offsets(np.bincount(strand) + 1)
    in_time = (THREADS * event[:, None] + np.arange(THREADS)).ravel()
    number = in_time[grouped(strand[in_time])]
    places = np.arange(len(number)) + strand[number] + 1
    beads = np.zeros(starts[-1] + 1, _BEAD)
    beads["number"] = -1
    beads["time"][places] = block.time[slot[number // THREADS]]
    beads["number"][places], beads["link"][places] = number, link[number]
    place = np.empty(len(number), np.int32)
    place[number] = places
    ties = np.flatnonzero(np.bincount(arcs >> 1))
    pairs = pair_keys(block.node)[ties]
    order = np.argsort(pairs)
    return Strands(
        beads, place, strand, starts, arcs, event, slot, block.time, pairs[order], 2 * nodes + ties[order]
    )


@step
def tie_strand(strands: Strands, a: int, b: int) -> int:
    """The strand of the tie between two nodes, or -1."""
    key, low, size = min(a, b) << 32 | max(a, b), 0, len(strands.pairs)
    while size > 1:
        half = size >> 1
        low += half * (strands.pairs[low + half] <= key)
        size -= half
    return int(strands.pair_strands[low]) if strands.pairs[low] == key else -1


@step
def slide(strands: Strands, number: int, time: int) -> int:
    """Give a bead a new time, and move it to its place. Give that place."""
    beads, place = strands.beads, signed(strands.place[number])
    link = beads[place].link
    way = 1 if time > beads[place].time else -1
    while True:
        other = beads[place + way]
        lead = time - other.time if time != other.time else number - other.number
        if other.number < 0 or lead * way < 0:
            break
        beads[place].time, beads[place].number, beads[place].link = other.time, other.number, other.link
        strands.place[other.number] = place
        place += way
    beads[place].time, beads[place].number, beads[place].link = time, number, link
    strands.place[number] = place
    return int(place)
