"""The rule behind every guard here: a fact may be kept only if a crowd of nodes shares it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.log import EdgeLog

CROWD = 5
"""The fewest nodes that make a crowd."""


@dataclass(frozen=True)
class Holders:
    """The nodes behind the rows of a table. Its methods judge groups of rows, numbered below `groups`."""

    sides: tuple[Ints, ...]
    """Each event's source and target, or each node itself."""
    needs: tuple[int, ...]
    """Per side, a crowd, or half of its nodes where the log has few: six shops, say."""

    @classmethod
    def of(cls, *sides: Ints) -> Self:
        sizes = [int(np.count_nonzero(np.bincount(side))) for side in sides]
        return cls(sides, tuple(min(CROWD, (size + 1) // 2) for size in sizes))

    def take(self, rows: Ints | Bools) -> Self:
        return replace(self, sides=tuple(side[rows] for side in self.sides))

    def seen(self, group: Ints, groups: int) -> Bools:
        """Which groups touch a crowd of nodes."""
        counts = _nodes_in(np.tile(group, len(self.sides)), groups, np.concatenate(self.sides))
        return counts >= CROWD

    def shared(self, group: Ints, groups: int) -> Bools:
        """Which groups have a crowd on each side. One sender's habit does not, however many receive it."""
        counts = [_nodes_in(group, groups, side) for side in self.sides]
        enough: Bools = np.all(
            [count >= need for count, need in zip(counts, self.needs, strict=True)], axis=0
        )
        return enough if CROWD in self.needs else enough & self.seen(group, groups)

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
    return np.bincount(log.source, minlength=log.node_count) + np.bincount(
        log.target, minlength=log.node_count
    )


def _nodes_in(group: Ints, groups: int, node: Ints) -> Ints:
    """Count each group's distinct nodes as far as a crowd, by striking out one node a round."""
    counts = np.zeros(groups, np.int64)
    if len(group) > 2**16:  # a sample settles the large groups, which hold most rows
        counts[_nodes_in(group[::17], groups, node[::17]) == CROWD] = CROWD
        unsettled = counts[group] == 0
        group, node = group[unsettled], node[unsettled]
    for _ in range(CROWD):
        struck = np.full(groups, -1)
        struck[group] = node
        counts += struck >= 0
        others = node != struck[group]
        group, node = group[others], node[others]
    return counts
