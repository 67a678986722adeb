"""Statistics of the graph, in which one tie also changes what its neighbours add. Loops are left out.

Each docstring proves its sensitivity for the removal of a tie between u and v.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.differential.statistics import Statistic
from tempoloom.models.differential.ties import NO_BLANK, Ties
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, run_starts
from tempoloom.models.graph.triangles import triangles_by_side


def both_roles() -> Statistic:
    """Σ over nodes of min(ties on which it sends, ties on which it receives): 0 if there are two sides.

    Both counts fall by at most 1 at u and at v. This alone counts true loops, as a tie of each kind.
    """

    def count(ties: Ties) -> float:
        ties = ties.take(ties.blank_ends == NO_BLANK)
        sends = ties.sent > 0
        receives = sends[np.arange(len(sends)) ^ 1]
        return float(np.minimum(np.bincount(ties.node, sends), np.bincount(ties.node, receives)).sum())

    return Statistic(count, 2)


def degrees(columns: int, rows: int, side: int | None) -> Statistic:
    """The nodes with a degree of at least 1, 2, … `columns`, and then what the largest degrees have beyond.

    These count the boxes of the degrees' Ferrers diagram, each at most once. An end is one box, and a tie
    has one end on a side, or two in all.
    """

    def count(ties: Ties) -> Ints:
        degree = np.bincount(ties.proper.node[slice(None) if side is None else slice(side, None, 2)])
        at_least = np.bincount(degree.clip(max=columns), minlength=columns + 1)[::-1].cumsum()[::-1]
        largest = np.sort(np.append(degree, np.zeros(rows, np.int64)))[::-1][:rows]
        return np.concatenate([at_least[1:], (largest - columns).clip(0)])

    return Statistic(count, 2 if side is None else 1)


class LogScale(NamedTuple):
    """Puts counts on a scale from -1 to 1."""

    centre: float
    width: float

    def of(self, counts: Ints) -> Doubles:
        return np.asarray(((np.log(counts.clip(1)) - self.centre) / self.width).clip(-1, 1))


def assortativity(scale: LogScale) -> Statistic:
    """Σ over ties of the product of their nodes' scaled degrees.

    The tie's own term is at most 1. If u has degree d, its d - 1 other ties each change by at most
    (ln d - ln(d - 1)) / width ≤ 1 / ((d - 1) width), and likewise at v. No other tie has both nodes.
    """

    def total(ties: Ties) -> float:
        size = scale.of(ties.proper.degree)[ties.proper.node]
        return float(np.sum(size[::2] * size[1::2]))

    return Statistic(total, 1 + 2 / scale.width)


class Terms(NamedTuple):
    """What the ends of ties bring to the cells of their nodes. A tie's terms depend on it alone."""

    end: Ints
    cell: Ints
    value: Doubles


class Shape(IntEnum):
    """What a node's cell adds to a statistic, if its ties bring the values a."""

    OVERLAP = 0
    """Σ a - √Σ a², for a ≥ 0: nothing if one tie is alone in the cell."""
    SIZE = 1
    """|Σ a|"""
    ANY = 2
    """min(Σ a, 1), for a ≥ 0."""
    CROWD = 3
    """Huber's function of Σ a, for a ≥ 0: it grows like a square until its slope is 1, at the `knee`."""
    BY_DEGREE = 4
    """Σ a times the node's scaled degree, for |a| ≤ 1 and one cell."""


class NodeSum(NamedTuple):
    """A sum over the cells of all nodes. The absolute values of a tie's terms add up to at most `mass`.

    Each shape moves by at most |a| when a term a goes. BY_DEGREE also moves by 1 / width at u and at v, as
    `assortativity` does.
    """

    terms: Callable[[Ties], Terms]
    cells: int
    shape: Shape
    mass: float
    scale: LogScale = LogScale(0, 1)
    knee: float = 1
    eras: int = 1
    """The runs of cells that are added up apart. The changes of all are within the same bound."""

    @property
    def sensitivity(self) -> float:
        return self.mass + 2 / self.scale.width * (self.shape == Shape.BY_DEGREE)

    @property
    def era(self) -> Ints:
        """Per cell."""
        return np.arange(self.cells) * self.eras // self.cells

    def of(self, ties: Ties) -> Doubles:
        return self.total(ties.proper.node, self.terms(ties.proper))

    def total(self, node: Ints, terms: Terms) -> Doubles:
        holder, value = node[terms.end], terms.value
        keys, place = np.unique(holder * self.cells + terms.cell, return_inverse=True)
        sums = np.bincount(place, value).astype(np.float64)
        if self.shape == Shape.OVERLAP:
            worth = sums - np.sqrt(np.bincount(place, value**2))
        elif self.shape == Shape.BY_DEGREE:
            worth = sums * self.scale.of(np.bincount(node))[keys // self.cells]
        elif self.shape == Shape.CROWD:
            below = np.minimum(sums, self.knee)
            worth = below**2 / (2 * self.knee) + sums - below
        else:
            worth = np.abs(sums) if self.shape == Shape.SIZE else np.minimum(sums, 1)
        return np.bincount(keys % self.cells * self.eras // self.cells, worth, self.eras).astype(np.float64)


class Role(IntEnum):
    SENDER = 0
    RECEIVER = 1
    EITHER = 2


def ends_in(role: Role, ties: Ties) -> Ints:
    """[1 or 2, event]: the ends that have the role."""
    return np.asarray(ties.sender ^ np.array([[0], [1]] if role == Role.EITHER else [[role]]))


class Windows(NamedTuple):
    """A division of the period: each time's window, and how many there are."""

    of: Callable[[Ints], Ints]
    cells: int

    @classmethod
    def even(cls, width: int, steps: int) -> Self:
        return cls(lambda time: time // width, steps // width + 1)

    @classmethod
    def between(cls, cuts: Doubles) -> Self:
        return cls(lambda time: np.searchsorted(cuts, time, side="right"), len(cuts) + 1)

    def tally(self, ends: Ints, time: Ints) -> Terms:
        """The events of each end in each window."""
        keys = np.sort((ends * self.cells + self.of(time)).ravel(), kind="stable")
        runs = run_starts(keys)
        return Terms(*np.divmod(keys[runs[:-1]], self.cells), np.diff(runs).astype(np.float64))


def overlap(windows: Windows, role: Role, cap: int) -> NodeSum:
    """How far a node's ties are active in the same windows.

    Each of a tie's w events brings 1 / max(w, cap) to each end that has the role.
    """

    def terms(ties: Ties) -> Terms:
        end, cell, events = windows.tally(ends_in(role, ties), ties.time)
        return Terms(end, cell, events / np.maximum(ties.weight, cap)[end >> 1])

    return NodeSum(terms, windows.cells, Shape.OVERLAP, 1 + (role == Role.EITHER))


def presence(windows: Windows, role: Role, cap: int, shape: Shape, knee: float = 1) -> NodeSum:
    """A function of nodes' degrees in each window. An end brings 1 to each, or `cap` to all together."""

    def terms(ties: Ties) -> Terms:
        end, cell, _ = windows.tally(ends_in(role, ties), ties.time)
        ends = 1 + (role == Role.EITHER)
        return Terms(end, cell, np.minimum(ends * cap / np.bincount(end >> 1)[end >> 1], 1))

    return NodeSum(terms, windows.cells, shape, cap * (1 + (role == Role.EITHER)), knee=knee)


def component_starts() -> Statistic:
    """The ties that begin before all others of both their nodes: each starts a component.

    The tie itself counts at most 1, and at most the next tie of u, and that of v, begin to count.
    """

    def count(ties: Ties) -> float:
        return float(count_component_starts(ties.proper.node, ties.proper.first))

    return Statistic(count, 2)


def count_component_starts(node: Ints, first: Ints) -> int:
    born = np.full(node.max(initial=0) + 1, np.iinfo(np.int64).max)
    np.minimum.at(born, node, first.repeat(2))
    earliest = born[node] == first.repeat(2)
    return int((earliest & (np.bincount(node, earliest)[node] == 1)).reshape(-1, 2).all(axis=1).sum())


def trait(
    of_ends: Callable[[Ties], Doubles | Bools], shape: Shape, scale: LogScale, ends: int = 2
) -> NodeSum:
    """One term per end, clipped to 1, and then to `ends` per tie."""

    def terms(ties: Ties) -> Terms:
        value = of_ends(ties).astype(np.float64).clip(-1, 1).reshape(-1, 2)
        value = value / np.maximum(np.abs(value).sum(axis=1, keepdims=True) / ends, 1)
        return Terms(np.arange(value.size), np.zeros(value.size, np.int64), value.ravel())

    return NodeSum(terms, 1, shape, ends, scale)


class Closure(NamedTuple):
    """Σ over triangles of 1 / the middle degree of their nodes, within each layer of ties apart.

    A tie's layer depends on it alone, so only one layer changes. If u has the lesser degree d there, the tie
    is in fewer than d triangles, each of weight at most 1 / d: a loss below 1. Each of the at most
    (d - 1)(d - 2) / 2 other triangles at u gains at most 1 / (d - 1) - 1 / d, which is under ½ in all, and
    likewise at v: a gain below 1. The change is the difference of the two.
    """

    layer: Callable[[Ties], Ints]
    """Per tie, or -1 for none."""
    floor: int = 1
    """Lesser degrees count as this, which makes the sum more like a count, and neither bound larger."""
    layers: int = 1
    eras: int = 1
    """Of so many layers, the runs that are added up apart."""

    @property
    def sensitivity(self) -> float:
        return 1

    def era(self, layer: Ints) -> Ints:
        return (layer * self.eras // self.layers).clip(max=self.eras - 1)

    def of(self, ties: Ties) -> Doubles:
        return self.total(ties.proper.node, self.layer(ties.proper))

    def total(self, node: Ints, layer: Ints) -> Doubles:
        kept = (layer >= 0).repeat(2)
        count = int(node.max(initial=0)) + 1
        keys, node, degree = np.unique(
            layer.repeat(2)[kept] * count + node[kept], return_inverse=True, return_counts=True
        )
        a, b = node.reshape(-1, 2).T
        # One side of each triangle joins its two lesser nodes, and the greater of those is the middle one.
        worth = triangles_by_side(a, b)[0] / np.maximum(degree[a], degree[b]).clip(self.floor)
        return np.bincount(self.era(keys[a] // count), worth, self.eras).astype(np.float64)
