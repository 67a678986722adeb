"""Mending the events that break a hard rule, whichever step made them.

Such an event keeps its time and its busier end or, in a history, its source. Its other end becomes that of
the nearest event in time with which it breaks no rule. If none will do, the pairs have run out: that node
retires, and a new one takes its place from then on. An event whose node is busy gives up that end.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.compiled import inline, kernel, unsigned
from tempoloom.models.generators.hard_rules import HardRules, shared_stamps
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys, tie_nodes

NEARBY = 32
"""The events that are tried for another end. More keep nodes for longer, until they have met all others."""
NOTHING, ARC, TIE = range(3)
PAIRS = {None: NOTHING, "arc": ARC, "tie": TIE}
_ODD = np.uint64(0x9E3779B97F4A7C15)
"""Spreads the keys of pairs over 64 bits, which leaves room to add a timestamp's number to one."""
_NO_NODE = 2**32 - 2


class Rules(NamedTuple):
    """`HardRules`, as compiled code takes them."""

    no_loops: bool
    two_sides: bool
    one_way: bool
    once: int
    once_at_a_time: int
    exclusive: tuple[bool, bool]


class Past(NamedTuple):
    """What the events so far have settled. The arrays of nodes have room for new ones."""

    pairs: Ints
    """The keys of the pairs of earlier chunks that may not occur again."""
    successor: Ints
    """Per node, the one that took its place, or itself."""
    sides: Ints
    """A union-find forest. Item 2v + 2 stands for the side of node v, and 2v + 3 for the other side.

    Items 0 and 1 are the sides of sources and of targets.
    """
    peer: Ints
    """Per node, itself or, if mending brought it in, the node that it replaces."""


class Mender:
    """Mends the chunks of one network, in order."""

    def __init__(self, rules: HardRules) -> None:
        sides = rules.sides is not None, rules.sides == "one way"
        exclusive = "source" in rules.exclusive, "target" in rules.exclusive
        self.rules = Rules(rules.no_loops, *sides, PAIRS[rules.once], PAIRS[rules.once_at_a_time], exclusive)
        self.pairs = self.successor = self.sides = np.zeros(0, np.int64)
        self.forgotten = np.zeros(0, np.bool_)
        """Per node, whether its pairs are no longer kept. It comes back as a new node."""

    @property
    def used_ties(self) -> set[int] | None:
        """The keys of the ties that may not occur again, or None if any may."""
        return set(tie_keys(*tie_nodes(self.pairs)).tolist()) if self.rules.once else None

    def mend(
        self, events: Events, in_episode: Bools, lasting: Bools, in_history: Bools | bool = False
    ) -> tuple[Events, Ints]:
        """The mended events and, for each new node, the older one that it replaces.

        `lasting` says of each node so far whether it must not retire, as a public one.
        """
        ends, nodes = np.array(events[:2]), len(lasting)
        activity, successor = np.bincount(ends.ravel(), minlength=nodes), _grown(self.successor, nodes)
        forgotten = np.pad(self.forgotten, (0, nodes - len(self.forgotten)))
        returning = np.unique(successor[(activity > 0) & forgotten[successor]])
        count = nodes + len(returning)
        successor[returning] = np.arange(nodes, count)
        known = (
            _grown(successor, count),
            _grown(self.sides, 2 * count + 2),
            np.append(np.arange(nodes), returning),
        )
        # An event brings in at most two nodes, and memory that stays untouched costs nothing.
        past = Past(self.pairs, *(np.empty(len(each) + 4 * len(in_episode), np.int64) for each in known))
        for array, each in zip(past[1:], known, strict=True):
            array[: len(each)] = each

        stamps, clashes = shared_stamps(events.time), np.zeros(len(in_episode), np.bool_)
        for node in ends[np.array(self.rules.exclusive)]:
            clashes |= ~pl.Series(stamps << 32 | node).is_first_distinct().to_numpy() & (stamps > 0)
        # Episodes come first, to keep their shapes, and clashes last, to take no node that another needs.
        order = np.lexsort((clashes, ~in_episode))
        lesser = (in_history | (activity[ends[1]] <= activity[ends[0]])).astype(np.int64)
        count = _mend(ends, stamps, order, int(in_episode.sum()), lesser, lasting, self.rules, past, count)
        self._remember(ends, past, np.pad(lasting, (0, count - nodes)))
        return Events(ends[0], ends[1], events.time), past.peer[nodes:count]

    def _remember(self, ends: Ints, past: Past, lasting: Bools) -> None:
        """Only the pairs among the nodes of this chunk are kept, or memory would grow with the events."""
        count = len(lasting)
        self.successor, self.sides = past.successor[:count].copy(), past.sides[: 2 * count + 2].copy()
        while not np.array_equal(self.successor, onward := self.successor[self.successor]):
            self.successor = onward
        if self.rules.once:
            self.forgotten = (np.bincount(ends.ravel(), minlength=count) == 0) & ~lasting
            kept = self.pairs[~self.forgotten[np.array(tie_nodes(self.pairs))].any(axis=0)]
            self.pairs = np.append(
                kept, tie_keys(*ends) if self.rules.once == TIE else ends[0] << 32 | ends[1]
            )


def _grown(forest: Ints, size: int) -> Ints:
    """With more items, each its own root."""
    return np.append(forest, np.arange(len(forest), size))


@inline
def _root(forest: Ints, item: int) -> int:
    while forest[item] != item:
        forest[item] = forest[forest[item]]
        item = forest[item]
    return item


@kernel
def _has_sides(a: int, b: int, rules: Rules, sides: Ints) -> bool:
    """Whether a may send to b, as far as loops and sides go."""
    if a == b or not rules.two_sides:
        return a != b or not rules.no_loops
    of_a, of_b = _root(sides, 2 * a + 2), _root(sides, 2 * b + 2)
    return of_a != of_b and not (rules.one_way and (of_a == _root(sides, 1) or of_b == _root(sides, 0)))


@kernel
def _take_sides(a: int, b: int, rules: Rules, sides: Ints) -> None:
    if a != b and rules.two_sides:
        for other in range(2):
            own = _root(sides, 2 * a + 2 + other)
            sides[_root(sides, 2 * b + 3 - other)] = own
            if rules.one_way:
                sides[own] = _root(sides, other)


@inline
def _key(a: int, b: int, kind: int) -> int:
    return unsigned(unsigned(b << 32 | a if kind == TIE and b < a else a << 32 | b) * _ODD)


@kernel
def _booking(node: int, end: int, stamp: int) -> int:
    """The key of a node's event in a timestamp. No pair has it, as no node has such a number."""
    return _key(node, _NO_NODE + end, ARC) + unsigned(stamp)


@kernel
def _busy_end(a: int, b: int, stamp: int, rules: Rules, taken: set[int]) -> int:
    """The exclusive end whose node has an event in this timestamp already, or -1."""
    for end, node in enumerate((a, b)):
        if rules.exclusive[end] and stamp > 0 and a != b and _booking(node, end, stamp) in taken:
            return end
    return -1


@kernel
def _admit(a: int, b: int, stamp: int, rules: Rules, past: Past, taken: set[int]) -> bool:
    """Take the event in, unless it breaks a rule. `stamp` is 0 for one that is alone in its timestamp."""
    pair, moment = _key(a, b, rules.once), _key(a, b, rules.once_at_a_time) + unsigned(stamp)
    timed = stamp > 0 and rules.once_at_a_time != NOTHING
    if not _has_sides(a, b, rules, past.sides) or (timed and moment in taken):
        return False
    if _busy_end(a, b, stamp, rules, taken) >= 0:
        return False
    if rules.once:
        if pair in taken:
            return False
        taken.add(pair)
    if timed:
        taken.add(moment)
    for end, node in enumerate((a, b)):
        if rules.exclusive[end] and stamp > 0 and a != b:
            taken.add(_booking(node, end, stamp))
    _take_sides(a, b, rules, past.sides)
    return True


@kernel
def _borrow(
    ends: Ints, event: int, end: int, stamp: int, stride: int, rules: Rules, past: Past, taken: set[int]
) -> bool:
    """Give the event the same end of a nearby one, if it is admitted so. A loop takes a loop's node."""
    is_loop = ends[0, event] == ends[1, event] and not rules.no_loops
    for k in range(NEARBY):
        other = event + stride * (k // 2 + 1) * (1 if k % 2 else -1)
        if 0 <= other < ends.shape[1] and (ends[0, other] == ends[1, other]) == is_loop:
            node = _root(past.successor, ends[end, other])
            a = node if is_loop or end == 0 else ends[0, event]
            b = node if is_loop or end == 1 else ends[1, event]
            if (a == b) == is_loop and _admit(a, b, stamp, rules, past, taken):
                ends[0, event], ends[1, event] = a, b
                return True
    return False


@inline
def _present(ends: Ints, event: int, past: Past) -> tuple[int, int]:
    """The event's source and target, or those who have taken their places."""
    return _root(past.successor, ends[0, event]), _root(past.successor, ends[1, event])


@kernel
def _mend(
    ends: Ints,
    stamps: Ints,
    order: Ints,
    planted: int,
    lesser: Ints,
    lasting: Bools,
    rules: Rules,
    past: Past,
    count: int,
) -> int:
    """Mend [2, event] in place, in an `order` that begins with the `planted` events.

    `lesser` has the end that each gives up first. Returns the number of nodes, of which there were `count`.
    """
    taken, sizes = set(past.pairs.astype(np.uint64) * _ODD), np.bincount(stamps)
    for place in range(planted, len(order) if planted else 0):  # no episode decides a node's side
        a, b = _present(ends, order[place], past)
        if _has_sides(a, b, rules, past.sides):
            _take_sides(a, b, rules, past.sides)
    for place, event in enumerate(order):
        end, stamp = lesser[event], stamps[event]
        ends[0, event], ends[1, event] = a, b = _present(ends, event, past)
        retires = rules.once != NOTHING and place >= planted and _has_sides(a, b, rules, past.sides)
        busy = _busy_end(a, b, stamp, rules, taken)
        end, retires = end if busy < 0 else busy, retires and busy < 0
        stride = 1 if busy < 0 else 1 + sizes[stamp] // 4  # all nodes of its own timestamp are busy
        while not (
            _admit(ends[0, event], ends[1, event], stamp, rules, past, taken)
            or _borrow(ends, event, end, stamp, stride, rules, past, taken)
        ):
            old = ends[end, event]
            is_busy = end == _busy_end(ends[0, event], ends[1, event], stamp, rules, taken)
            if old < len(lasting) and lasting[old] and not is_busy:
                end = 1 - end
                old = ends[end, event]
            past.peer[count], past.successor[count] = past.peer[old], count
            past.sides[2 * count + 2], past.sides[2 * count + 3] = 2 * count + 2, 2 * count + 3
            if retires and not (old < len(lasting) and lasting[old]):
                past.successor[old] = count
            if a == b and not rules.no_loops:
                ends[1 - end, event] = count
            ends[end, event] = count
            count, end = count + 1, 1 - end
    return count
