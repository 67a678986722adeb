"""Guess which node is which from how much and when each acts, as someone who held both logs could."""

import numpy as np
from scipy.spatial import KDTree

from tempoloom.models.graph.arrays import Bools, Floats, Ints, run_starts
from tempoloom.models.report.views.arrays import Runs, gather, mix
from tempoloom.models.report.views.view import View

PERIODS = 10
"""The whole log is as long as this many factors of e in a node's events."""
DEGREE_WEIGHT = 10


def by_activity(log: View) -> "Behaviour":
    """A node's events, its partners, and the quartiles of its events' times. It forgives small changes."""
    return Behaviour(log, 1, _quartiles(log.by_node, _ranks(log)))


def by_growth(log: View) -> "Behaviour":
    """A node's events, its partners, and the quartiles of when it met them. It exploits exact degrees."""
    births = np.sort(log.by_tie.order[log.by_tie.offsets[:-1]])
    ends = np.column_stack([log.events.source[births], log.events.target[births]]).ravel()
    return Behaviour(log, DEGREE_WEIGHT, _quartiles(gather(ends, log.node_count), _ranks(log)[births]))


def _ranks(log: View) -> Floats:
    """Times count by rank, so that neither their origin nor their unit matters."""
    starts = run_starts(log.events.time)
    return np.repeat((starts[:-1] + starts[1:]) / (2 * starts[-1]), np.diff(starts))


def _quartiles(ends: Runs, rank: Floats) -> Floats:
    """[nodes, 5], from the least to the greatest. Ends 2e and 2e + 1 both have rank[e]."""
    steps, rest = np.divmod(np.outer((ends.sizes - 1).clip(0), np.arange(5)), 4)
    places = ends.offsets[:-1, None] + steps
    before, after = (rank[ends.order.take(at, mode="clip") >> 1] for at in (places, places + 1))
    return np.asarray(before + (after - before) * rest / 4)


class Behaviour:
    """Each tied node as a point, and a search for the nearest."""

    def __init__(self, log: View, degree_weight: float, quartiles: Floats) -> None:
        self.tied = np.flatnonzero(log.graph.degree)
        events, partners = (np.log(np.maximum(count, 1)) for count in (log.by_node.sizes, log.graph.degree))
        self.points: Floats = np.column_stack([events, degree_weight * partners, PERIODS * quartiles])

        # Equal points enter the tree once: searching among many of them would take quadratic time.
        keys = mix(*self.points.view(np.int64).T)[self.tied]
        _, first, self._kind = np.unique(keys, return_index=True, return_inverse=True)
        self._first = self.tied[first]
        self._tree = KDTree(self.points[self._first], leafsize=32, balanced_tree=False, compact_nodes=False)

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """The node nearest to each point, and how far it is."""
        distance, place = self._tree.query(points)
        return self._first[place], distance

    def isolation(self, nodes: Ints) -> Floats:
        """How far each node is from the nearest other one."""
        alone = self.unmistakable(np.arange(len(self.points)))[nodes]
        return np.where(alone, self._tree.query(self.points[nodes], k=[2])[0][:, 0], 0)

    def mirrored_by_chance(self, nodes: Ints, others: int) -> float:
        """The share of these nodes that one of so many other real ones would mirror.

        How often a node's nearest neighbour is twice as near as its second gives the share of its
        surroundings that lies within half the distance. The rest is a race between two Poisson processes.
        """
        alone = nodes[self.unmistakable(np.arange(len(self.points)))[nodes]]
        if len(alone) == 0:
            return 0.0
        first, second = self._tree.query(self.points[alone], k=[2, 3])[0].T
        odds = np.mean(2 * first < second) * others / len(self.tied)
        return float(odds / (1 + odds) * len(alone) / len(nodes))

    def unmistakable(self, label: Ints) -> Bools:
        """Per node, whether all nodes that behave exactly like it have its label."""
        others = np.bincount(self._kind, label[self.tied] != label[self._first][self._kind])
        result = np.zeros(len(self.points), np.bool_)
        result[self.tied] = others[self._kind] == 0
        return result

    def twins(self, others: "Behaviour", nodes: Ints) -> Ints:
        """Per node of another log, the nearest node here, or -1 if it is not among `nodes`."""
        asked = np.unique(nodes[nodes >= 0])
        twin = np.full(len(others.points) + 1, -1)  # the last entry answers for node -1
        twin[asked] = self.nearest(others.points[asked])[0]
        return twin
