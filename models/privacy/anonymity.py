"""k-anonymity: a fact about a log may be kept only if it holds for at least `MIN_NODES` nodes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints, run_numbers, run_starts
from tempoloom.models.log import ENDS, EdgeLog

MIN_NODES = 5
"""The k of k-anonymity. A higher one hides each node better, and loses more of the rare values."""
SHORT_LIST = 30
"""Nodes. A longer list keeps more categories, and lets more of them describe one node."""
STATEMENT = 0.9
"""A log in which one node has this share of the events is that node's own."""


@dataclass(frozen=True)
class Holders:
    """The nodes behind the rows of a table. Its methods judge groups of rows, numbered below `groups`."""

    sides: tuple[Ints, ...]
    """Each event's source and target, or each node itself."""
    needs: tuple[int, ...]
    """Per side, the threshold, or half of its nodes where the log has few: six shops, say."""
    known: int | None = None
    """Where some ends are unknown, they are numbered from here on."""
    things: Ints | None = None
    """Per row, whose value it shows, if that is no node's: a doctor's salary, on each visit."""
    things_needed: int = 0

    @classmethod
    def of(cls, *sides: Ints) -> Self:
        sizes = [int(np.count_nonzero(np.bincount(side))) for side in sides]
        return cls(sides, tuple(min(MIN_NODES, (size + 1) // 2) for size in sizes))

    @classmethod
    def of_events(cls, log: EdgeLog) -> Self:
        """A blank end is someone unknown: one for each time, so that a guest's basket is one node's.

        So is the `subject` of a statement, whose categories would otherwise be rare in either direction.
        """
        own = subject(log)
        if log.blank_end is None and own is None:
            return cls.of(log.source, log.target)
        unknown = log.node_count + run_numbers(run_starts(log.time))
        ends = ((getattr(log, end), log.has(end)) for end in ENDS)
        holders = cls.of(*(np.where(filled & (node != own), node, unknown) for node, filled in ends))
        return replace(holders, known=log.node_count)

    def without_a_short_list(self) -> Self:
        """The same, but for a side of a few nodes that many others use, such as services or departments.

        A category that goes with one of those is as common as the other side makes it.
        """
        sizes = np.array([np.count_nonzero(np.bincount(side)[: self.known]) for side in self.sides])
        if len(sizes) == 1 or not is_short_list(sizes).any():
            return self
        return replace(self, sides=(self.sides[int(np.argmax(sizes))],), needs=(MIN_NODES,))

    def with_things(self, things: Ints | None) -> Self:
        """Many nodes may show one thing's value, so things are counted too. A negative number is none."""
        if things is None:
            return self
        needed = np.clip((np.count_nonzero(np.bincount(things[things >= 0])) + 1) // 2, 2, MIN_NODES)
        own = things.max() + 1 + np.arange(len(things))
        return replace(self, things=np.where(things < 0, own, things), things_needed=int(needed))

    @property
    def each(self) -> list[tuple[Ints, int]]:
        """The sides and any things, each with its threshold."""
        things = [] if self.things is None else [(self.things, self.things_needed)]
        return [*zip(self.sides, self.needs, strict=True), *things]

    def take(self, rows: Ints | Bools) -> Self:
        things = None if self.things is None else self.things[rows]
        return replace(self, sides=tuple(side[rows] for side in self.sides), things=things)

    def seen(self, group: Ints, groups: int) -> Bools:
        """Which groups touch `MIN_NODES` known nodes, and as many things unless there are few."""
        enough = self._have_things(group, groups) | (self.things_needed < MIN_NODES)
        group, node = np.tile(group, len(self.sides)), np.concatenate(self.sides)
        rows = slice(None) if self.known is None else node < self.known
        return enough & (_nodes_in(group[rows], groups, node[rows]) >= MIN_NODES)

    def on_a_side(self, group: Ints, groups: int) -> Bools:
        """Which groups have `MIN_NODES` on one side, as a price has its buyers, or all that the log needs."""
        counts = np.column_stack([_nodes_in(group, groups, side) for side in self.sides])
        return np.asarray((counts.max(axis=1) >= max(self.needs)) & self._have_things(group, groups))

    def shared(self, group: Ints, groups: int) -> Bools:
        """Which groups meet the threshold on each side, as one sender's habit never does."""
        counts = np.column_stack([_nodes_in(group, groups, side) for side in self.sides])
        enough: Bools = np.all(counts >= self.needs, axis=1) & self._have_things(group, groups)
        return enough if MIN_NODES in self.needs and self.known is None else enough & self.seen(group, groups)

    def owned(self, group: Ints, groups: int) -> Bools:
        """Which groups have one node at either end of every event, unless the whole log has one too."""
        if len(self.sides) == 1 or self._have_owner(np.zeros_like(group), 1).all():
            return np.zeros(groups, bool)
        return self._have_owner(group, groups)

    def _have_things(self, group: Ints, groups: int) -> Bools:
        if self.things is None:
            return np.ones(groups, bool)
        return _nodes_in(group, groups, self.things) >= self.things_needed

    def _have_owner(self, group: Ints, groups: int) -> Bools:
        source, target = self.sides
        found = np.zeros(groups, bool)
        for side in self.sides:
            suspect = np.zeros(groups, np.int64)
            suspect[group] = side  # an owner is an end of any one event
            absent = (source != suspect[group]) & (target != suspect[group])
            found |= np.bincount(group[absent], minlength=groups) == 0
        return found


def is_short_list(nodes: Ints) -> Bools:
    """Per side, from its number of nodes: whether those are a few that many others use, and so no secret."""
    return np.asarray(nodes <= min(SHORT_LIST, nodes.max() / 3))


def subject(log: EdgeLog) -> int | None:
    """The node whose statement or mailbox the log is, if nearly all of its events are one node's."""
    joined = log.source != log.target
    busy = np.bincount(np.concatenate([log.source[joined], log.target[joined]]), minlength=1)
    return (
        int(busy.argmax()) if busy.max() > STATEMENT * joined.sum() and (busy > 0).sum() > MIN_NODES else None
    )


def activity(log: EdgeLog) -> Ints:
    """Per node, the events that it sends plus those that it receives."""
    return np.bincount(np.concatenate([log.source, log.target]), minlength=log.node_count)


def _nodes_in(group: Ints, groups: int, node: Ints) -> Ints:
    """Count each group's distinct nodes up to the threshold, by striking out one node a round."""
    counts = np.zeros(groups, np.int64)
    if len(group) > 2**16:  # a sample settles the large groups, which hold most rows
        counts[_nodes_in(group[::17], groups, node[::17]) == MIN_NODES] = MIN_NODES
        unsettled = counts[group] == 0
        group, node = group[unsettled], node[unsettled]
    for _ in range(MIN_NODES):
        struck = np.full(groups, -1)
        struck[group] = node
        counts += struck >= 0
        others = node != struck[group]
        group, node = group[others], node[others]
    return counts
