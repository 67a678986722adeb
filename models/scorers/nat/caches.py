"""The N-caches: which neighbour sits in which slot, and what joining two nodes' caches gives.

None of this depends on the weights, so one compiled pass does it for a batch and hands the model index
arrays. The pass writes each timestamp's events before it reads for the next, so a pair is always joined on
every earlier event and on no simultaneous one.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import inline, kernel
from tempoloom.models.graph.arrays import Ints, Record, Records
from tempoloom.models.graph.events import Events
from tempoloom.models.scorers.nat.timeline import Queries

NONE = -1
HOPS = 3
PRIME = 1_000_000_007
EVICTION = 0.9
"""The paper's α: the chance that a write replaces another key."""

SLOT = np.dtype([(name, np.int32) for name in ("key", "event", "previous", "entry", "write")])
"""A key, its latest event and the one before. `entry` and `write` point into the current batch's tables."""
ENTRY = np.dtype([(name, np.int64) for name in ("key", "event", "previous", "origin", "hop")])
"""A slot's contents at some moment of the batch. Its stored value is the one in the slot `origin`."""
WRITE = np.dtype([(name, np.int64) for name in ("slot", "entry")])
"""When the batch ends, the slot stores the entry's refreshed value."""
KEY = np.dtype([(name, np.int64) for name in ("pair", "node", "code")] + [("age", np.int64, 2)])
"""A node in a pair's joint neighbourhood: its six membership bits, and its age on either side or NONE."""
MEMBER = np.dtype([(name, np.int64) for name in ("key", "entry")])
"""One cache's contribution to a key."""
COUNTS = np.dtype([(name, np.int64) for name in ("entries", "writes", "keys", "members")])


class Caches(NamedTuple):
    slots: Records
    """[nodes * width]: each node's slots for hop 0, then hop 1, then hop 2."""
    starts: Ints
    """[HOPS + 1]: where each hop begins among a node's slots. The last is the width."""
    place: Ints
    """Scratch space, per node: where it last stood among the keys."""


class Batch(NamedTuple):
    entries: Records
    writes: Records
    keys: Records
    members: Records
    ends: Records
    """[pairs, 2]: the members that come from hop 0, which are the pair's own nodes."""
    counts: Records


def empty(nodes: int, slots_per_hop: tuple[int, int]) -> Caches:
    starts = np.cumsum([0, 1, *slots_per_hop])
    slots = np.full(nodes * starts[-1], NONE, SLOT)
    slots["key"][:: starts[-1]] = np.arange(nodes)
    return Caches(slots, starts, np.zeros(nodes, np.int64))


def advance(
    caches: Caches, events: Events, start: int, stop: int, queries: Queries, rng: np.random.Generator
) -> Batch:
    """Write the events from `start` to `stop`, and join each pair at its own time."""
    pairs, written, both = len(queries.event), stop - start, 2 * int(caches.starts[-1])
    batch = Batch(
        entries=np.empty(min(both * (pairs + written), len(caches.slots)) + 4 * written, ENTRY),
        writes=np.empty(min(both * written, len(caches.slots)), WRITE),
        keys=np.empty(both * pairs, KEY),
        members=np.empty(both * pairs, MEMBER),
        ends=np.empty((pairs, 2), MEMBER),
        counts=np.zeros(1, COUNTS),
    )
    _advance(caches, events, start, stop, queries, batch, rng)
    used = batch.counts[0]
    return batch._replace(**{name: getattr(batch, name)[: used[name]] for name in COUNTS.names or ()})


@kernel
def _advance(
    caches: Caches,
    events: Events,
    start: int,
    stop: int,
    queries: Queries,
    batch: Batch,
    rng: np.random.Generator,
) -> None:
    pair = 0
    for event in range(start, stop + 1):
        while pair < len(queries.event):
            now = events.time[queries.event[pair]]
            if event < stop and now > events.time[event]:
                break
            _join(caches, events, batch, pair, queries.source[pair], queries.target[pair], now)
            pair += 1
        if event < stop:
            _record(caches, batch, event, events.source[event], events.target[event], rng)
    # The next batch starts its tables afresh.
    for entry in batch.entries[: batch.counts[0].entries]:
        if entry.origin != NONE:
            caches.slots[entry.origin].entry = NONE
    for write in batch.writes[: batch.counts[0].writes]:
        caches.slots[write.slot].entry = caches.slots[write.slot].write = NONE


@kernel
def _join(caches: Caches, events: Events, batch: Batch, pair: int, u: int, v: int, now: int) -> None:
    """List the distinct keys in the six caches of u and v."""
    slots, starts, place = caches
    keys, members, used = batch.keys, batch.members, batch.counts[0]
    first = used.keys
    for side, node in enumerate((u, v)):
        for hop in range(HOPS):
            for index in range(node * starts[HOPS] + starts[hop], node * starts[HOPS] + starts[hop + 1]):
                slot = slots[index]
                if slot.key == NONE:
                    continue
                if not (first <= place[slot.key] < used.keys and keys[place[slot.key]].node == slot.key):
                    place[slot.key] = used.keys
                    used.keys += 1
                    key = keys[place[slot.key]]
                    key.pair, key.node, key.code = pair, slot.key, 0
                    key.age[0] = key.age[1] = NONE
                key = keys[place[slot.key]]
                key.code |= 1 << (HOPS * side + hop)
                if key.age[side] == NONE and slot.event != NONE:  # the nearest hop tells the age
                    key.age[side] = now - events.time[slot.event]
                member = members[used.members]
                member.key, member.entry = place[slot.key], _entry(batch.entries, used, slot, index, hop)
                used.members += 1
                if hop == 0:
                    batch.ends[pair, side] = member


@kernel
def _record(caches: Caches, batch: Batch, event: int, u: int, v: int, rng: np.random.Generator) -> None:
    """Write one event in both directions. Hop 2 goes first, to copy hop 1 as it was before."""
    directions = 1 if u == v else 2
    for side in range(directions):
        _copy_neighbours(caches, batch, (u, v)[side], (v, u)[side], rng)
    for side in range(directions):
        _renew(caches, batch, (u, v)[side], 1, (v, u)[side], event, rng)
        _renew(caches, batch, (u, v)[side], 0, (u, v)[side], event, rng)


@kernel
def _copy_neighbours(caches: Caches, batch: Batch, node: int, partner: int, rng: np.random.Generator) -> None:
    """Insert the partner's hop 1 into the node's hop 2, with refreshed values."""
    slots, starts, _ = caches
    if starts[2] == starts[HOPS]:
        return
    used = batch.counts[0]
    for index in range(partner * starts[HOPS] + starts[1], partner * starts[HOPS] + starts[2]):
        neighbour = slots[index]
        if neighbour.key == NONE:
            continue
        home = _hash(starts, node, 2, neighbour.key)
        slot = slots[home]
        if _admits(slot, neighbour.key, rng):
            slot.entry = _entry(batch.entries, used, neighbour, index, 1)
            slot.key, slot.event, slot.previous = neighbour.key, neighbour.event, neighbour.previous
            _store(batch.writes, used, slot, home, slot.entry)


@kernel
def _renew(
    caches: Caches, batch: Batch, node: int, hop: int, key: int, event: int, rng: np.random.Generator
) -> None:
    """Give a key a new event. It keeps its refreshed value, or starts from zero if it was absent."""
    home = _hash(caches.starts, node, hop, key)
    slot, used = caches.slots[home], batch.counts[0]
    if not _admits(slot, key, rng):
        return
    before = origin = previous = NONE
    if slot.key == key:
        before = _entry(batch.entries, used, slot, home, hop)
        origin, previous = batch.entries[before].origin, slot.event
    slot.key, slot.event, slot.previous, slot.entry = key, event, previous, NONE
    _entry(batch.entries, used, slot, origin, hop)
    _store(batch.writes, used, slot, home, before)


@inline
def _hash(starts: Ints, node: int, hop: int, key: int) -> int:
    return int(node * starts[HOPS] + starts[hop] + PRIME * key % (starts[hop + 1] - starts[hop]))


@inline
def _admits(slot: Record, key: int, rng: np.random.Generator) -> bool:
    taken = slot.key != NONE and slot.key != key
    return not taken or rng.random() < EVICTION


@inline
def _entry(entries: Records, used: Record, slot: Record, origin: int, hop: int) -> int:
    """The slot's entry. Each is listed once, however many pairs read it."""
    if slot.entry == NONE:
        slot.entry = used.entries
        used.entries += 1
        entry = entries[slot.entry]
        entry.key, entry.event, entry.previous = slot.key, slot.event, slot.previous
        entry.origin, entry.hop = origin, hop
    return int(slot.entry)


@inline
def _store(writes: Records, used: Record, slot: Record, index: int, entry: int) -> None:
    """Note what the slot will store. The latest write wins."""
    if slot.write == NONE:
        slot.write = used.writes
        used.writes += 1
    writes[slot.write].slot, writes[slot.write].entry = index, entry
