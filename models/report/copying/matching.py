"""Guess which node is which from how much and when each acts, as someone who held both logs could."""

import numpy as np
from scipy.spatial import KDTree

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.report.arrays import gather, mix, run_starts
from tempoloom.models.report.view import View

PERIODS = 10
"""The whole log is as long as this many factors of e in a node's events."""
DEGREE_WEIGHT = 10


def by_activity(log: View) -> "Behaviour":
    """A node's events, its partners, and the quartiles of its events' times. It forgives small changes."""
    return Behaviour(log, 1, _quartiles(*log.by_node, _ranks(log)))


def by_growth(log: View) -> "Behaviour":
    """A node's events, its partners, and the quartiles of when it met them. It exploits exact degrees."""
    births = np.sort(log.by_tie.order[log.by_tie.offsets[:-1]])
    ends = np.column_stack([log.events.source[births], log.events.target[births]]).ravel()
    return Behaviour(log, DEGREE_WEIGHT, _quartiles(*gather(ends, log.node_count), _ranks(log)[births]))


def _ranks(log: View) -> Floats:
    """Times count by rank, so that neither their origin nor their unit matters."""
    count = len(log.events.time)
    starts = run_starts(log.events.time)
    sizes = np.diff(starts, append=count)
    return np.repeat((2 * starts + sizes) / (2 * count), sizes)


@kernel
def _quartiles(ends: Ints, offsets: Ints, rank: Floats) -> Floats:
    """[nodes, 5], from the least to the greatest. Ends 2e and 2e + 1 both have rank[e]."""
    quartiles = np.zeros((len(offsets) - 1, 5))
    for node in np.flatnonzero(np.diff(offsets)):
        first, last = offsets[node], offsets[node + 1] - 1
        for quarter in range(5):
            steps, rest = divmod((last - first) * quarter, 4)
            before, after = rank[ends[first + steps] >> 1], rank[ends[min(first + steps + 1, last)] >> 1]
            quartiles[node, quarter] = before + (after - before) * rest / 4
    return quartiles


class Behaviour:
    """Each tied node as a point, and a search for the nearest."""

    def __init__(self, log: View, degree_weight: float, quartiles: Floats) -> None:
        self.tied = np.flatnonzero(log.graph.degree)
        events, partners = (np.log(np.maximum(count, 1)) for count in (log.by_node.sizes, log.graph.degree))
        self.points: Floats = np.column_stack([events, degree_weight * partners, PERIODS * quartiles])

        # Equal points enter the tree once: searching among many of them would take quadratic time.
        keys = mix(*self.points.view(np.int64).T)[self.tied]
        order = np.argsort(keys)
        self._order, self._starts = self.tied[order], run_starts(keys[order])
        self._first = np.minimum.reduceat(self._order, self._starts)
        distinct = self.points[self._first]
        self._tree = KDTree(distinct, leafsize=32, balanced_tree=False, compact_nodes=False)

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """The node nearest to each point, and how far it is."""
        distance, place = self._tree.query(points)
        return self._first[place], distance

    def elbow_room(self, nodes: Ints) -> Floats:
        """How far each node is from the nearest other one."""
        alone = self.unmistakable(np.arange(len(self.points)))[nodes]
        return np.where(alone, self._tree.query(self.points[nodes], k=[2])[0][:, 0], 0)

    def unmistakable(self, label: Ints) -> Bools:
        """Per node, whether all nodes that behave exactly like it have its label."""
        labels = label[self._order]
        agree = np.minimum.reduceat(labels, self._starts) == np.maximum.reduceat(labels, self._starts)
        result = np.zeros(len(self.points), np.bool_)
        result[self._order] = np.repeat(agree, np.diff(self._starts, append=len(labels)))
        return result

    def twins(self, others: "Behaviour", nodes: Ints) -> Ints:
        """Per node of another log, the nearest node here, or -1 if it is not among `nodes`."""
        asked = np.unique(nodes[nodes >= 0])
        twin = np.full(len(others.points) + 1, -1)  # the last entry answers for node -1
        twin[asked] = self.nearest(others.points[asked])[0]
        return twin
