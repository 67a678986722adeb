"""A random lift (Amit and Linial, 2002): copies of a base network, joined by permuting some ties' ends.

Every copy of a node has the base node's ties and events, so degrees, weights and counts stay exactly as they
are. Each copy runs a little ahead of or behind the base's clock, and all meet again between *segments* of the
base's events. So any run of segments can be made without the others.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.catalogue import HIDDEN
from tempoloom.models.generators.numbering import interleaved
from tempoloom.models.generators.streaming.chunks import Chunk
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.log import EdgeLog

SEGMENT = 512
"""Base events. Longer segments mix the copies more, and move events further from their time."""
DRIFT = 0.25
"""The most by which a copy's clock runs fast or slow: more mixes the copies, and distorts short gaps."""
FARTHEST = 600
"""The most that an event moves: seconds or, without a calendar, about as many steps of the clock."""


class Lifted(NamedTuple):
    events: Events
    """Copy c of base node v is node v * copies + c."""
    row: Ints
    """Per event, the base event that it is a copy of."""
    copy: Ints


class Crossings(NamedTuple):
    """The ties of a chunk, by their keys in the whole base."""

    keys: Ints
    turns: Ints
    """How many copies further on than its lower node the higher one is."""


class Lift:
    def __init__(
        self,
        chunk: Chunk,
        copies: int,
        rng: np.random.Generator,
        *,
        hub_growth: float,
        in_step: bool,
        pinned: Bools,
        before: Crossings | None = None,
    ) -> None:
        """With `in_step` the copies keep the base's times and order. `pinned` events stay inside a copy.

        A tie that the chunk `before` had too crosses as it did there.
        """
        from tempoloom.models.generators import joining  # loads numba

        base, number, entry = chunk
        self.base, self.copies = base, copies
        _, first, tie, weight = np.unique(
            base.tie, return_index=True, return_inverse=True, return_counts=True
        )
        home, away, free = base.source[first], base.target[first], np.bincount(tie, pinned) == 0
        crossing = joining.crossing_ties(home, away, weight, free, rng)
        turn = np.zeros(len(first), np.int64)
        turn[crossing] = rng.integers(1, copies, len(crossing))
        keys, upward = tie_keys(number[home], number[away]), np.where(number[home] < number[away], 1, -1)
        if before:
            _, now, then = np.intersect1d(keys, before.keys, assume_unique=True, return_indices=True)
            turn[now] = before.turns[then] * upward[now] % copies * free[now]
        self.crossings = Crossings(keys, turn * upward % copies)
        self.turns = [turn[tie] * (end != home[tie]) for end in (base.source, base.target)]
        """Per end of each event, how many copies further on it is."""
        shared = np.ones(base.node_count, np.int64)
        shared[joining.growing_hubs(home, away, weight)] = joining.sharing_hubs(copies, copies, hub_growth)
        public = np.zeros(base.node_count, np.bool_) if entry is None else entry != HIDDEN
        self.shared = [
            np.where(public[end], copies, np.where(base.source == base.target, 1, shared[end]))
            for end in (base.source, base.target)
        ]
        """Per end of each event, how many copies in a row have the first one's node."""
        self.step = int(np.gcd.reduce(np.diff(base.time))) or 1
        self.room = _room(base, self.step)
        self.drift = rng.uniform(-DRIFT, DRIFT, (-(-len(base) // SEGMENT), copies)) * (not in_step)

    def events(self, rows: Ints) -> Lifted:
        """All copies of some base events, in the order that they have in the whole network."""
        base, drift = self.base, self.drift[rows // SEGMENT]
        time = base.time[rows, None] + self.step * np.rint(drift * self.room[rows, None]).astype(np.int64)
        # Within a timestamp too, a copy is ahead or behind, and keeps its own order.
        place = rows[:, None] + drift * np.minimum(rows % SEGMENT, -(rows + 1) % SEGMENT)[:, None]
        order = np.lexsort((place.ravel(), time.ravel()))
        row, copy = rows[order // self.copies], order % self.copies
        source, target = (
            end[row] * self.copies + (copy + turn[row]) % self.copies // shared[row] * shared[row]
            for end, turn, shared in zip((base.source, base.target), self.turns, self.shared, strict=True)
        )
        return Lifted(Events(source, target, time.ravel()[order]), row, copy)

    @cached_property
    def arrivals(self) -> Ints:
        """The base events, in order, of which a copy may be the first event of a node.

        Every copy of a node arrives in one segment. Of its events there with the same turn, one clock times
        them all, so only the first can be the first. The loops of a hub have other copies than its ties.
        """
        node = 2 * interleaved(self.base.source, self.base.target) + (interleaved(*self.shared) > 1)
        turn, segment = interleaved(*self.turns), np.arange(len(node)) // (2 * SEGMENT)
        first = np.full(2 * self.base.node_count, len(node))
        np.minimum.at(first, node, segment)
        ends = np.flatnonzero(segment == first[node])
        _, earliest = np.unique(node[ends] * self.copies + turn[ends], return_index=True)
        return np.unique(ends[earliest] // 2)


def _room(base: EdgeLog, step: int) -> Ints:
    """Per event, the unused steps of the clock between it and the nearer end of its segment.

    An event moves by a share of these, so a copy's events keep their order and no two timestamps merge.
    A silence counts for little, so that it stays one.
    """
    unused = np.maximum(np.diff(base.time, prepend=base.time[0]) // step - 1, 0)
    unused = np.minimum(unused, int(np.quantile(unused, 0.99)))
    total, start = np.cumsum(unused), np.arange(len(base)) // SEGMENT * SEGMENT
    room = np.minimum(total - total[start], total[np.minimum(start + SEGMENT, len(base)) - 1] - total)
    second = base.layout.clock.ticks_per_second
    farthest = FARTHEST * second // step if second else max(FARTHEST, int(total[-1]) // 100_000)
    return np.asarray(np.minimum(room, int(farthest / DRIFT)))
