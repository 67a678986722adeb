"""k-anonymity: a fact about a log may be kept only if it holds for at least `MIN_NODES` nodes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints, run_numbers, run_starts
from tempoloom.models.log import ENDS, EdgeLog

MIN_NODES = 5
"""The k of k-anonymity. A higher one hides each node better, and loses more of the rare values."""
CROWD = MIN_NODES


@dataclass(frozen=True)
class Holders:
    """The nodes behind the rows of a table. Its methods judge groups of rows, numbered below `groups`."""

    sides: tuple[Ints, ...]
    """Each event's source and target, or each node itself."""
    needs: tuple[int, ...]
    """Per side, the threshold, or half of its nodes where the log has few: six shops, say."""

    @classmethod
    def of(cls, *sides: Ints) -> Self:
        sizes = [int(np.count_nonzero(np.bincount(side))) for side in sides]
        return cls(sides, tuple(min(MIN_NODES, (size + 1) // 2) for size in sizes))

    @classmethod
    def of_events(cls, log: EdgeLog) -> Self:
        """A blank end is someone unknown: one for each time, so that a guest's basket is one node's."""
        if log.blank_end is None:
            return cls.of(log.source, log.target)
        unknown = log.node_count + run_numbers(run_starts(log.time))
        return cls.of(*(np.where(log.has(end), getattr(log, end), unknown) for end in ENDS))

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, sides=tuple(side[rows] for side in self.sides))

    def seen(self, group: Ints, groups: int) -> Bools:
        """Which groups touch `MIN_NODES` nodes."""
        counts = _nodes_in(np.tile(group, len(self.sides)), groups, np.concatenate(self.sides))
        return counts >= MIN_NODES

    def shared(self, group: Ints, groups: int) -> Bools:
        """Which groups meet the threshold on each side, as one sender's habit never does."""
        counts = np.column_stack([_nodes_in(group, groups, side) for side in self.sides])
        enough: Bools = np.all(counts >= self.needs, axis=1)
        return enough if MIN_NODES in self.needs else enough & self.seen(group, groups)

    def owned(self, group: Ints, groups: int) -> Bools:
        """Which groups have one node at either end of every event, unless the whole log has one too."""
        if len(self.sides) == 1 or self._have_owner(np.zeros_like(group), 1).all():
            return np.zeros(groups, bool)
        return self._have_owner(group, groups)

    def _have_owner(self, group: Ints, groups: int) -> Bools:
        source, target = self.sides
        found = np.zeros(groups, bool)
        for side in self.sides:
            suspect = np.zeros(groups, np.int64)
            suspect[group] = side  # an owner is an end of any one event
            absent = (source != suspect[group]) & (target != suspect[group])
            found |= np.bincount(group[absent], minlength=groups) == 0
        return found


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
