"""Grows a classification tree in which every leaf rests on several people."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Bools, Doubles, Ints

Codes = NDArray[np.uint8]
LEAF = -1
SIGMAS = 4
"""How far from chance a split must be. Fewer find fainter patterns, and describe more noise."""
ATTEMPTS = 12
"""The best splits of a node that are tried against the guard."""


class Guard(NamedTuple):
    """What the rows of a leaf must have."""

    people: Ints
    """[row, side]"""
    needs: Ints
    """Per side, how many people."""
    largest: Doubles
    """Per side, the largest share of the rows that may be one person's."""
    known: int
    """People from this number on are unknown, and might all be one."""
    needs_known: int
    rows: int


@kernel
def grow(
    x: Codes, nominal: Bools, label: Ints, ordered: bool, first: Ints, guard: Guard
) -> tuple[Ints, Ints, Ints]:
    """The feature and the cut of each node, breadth first, and each row's leaf. `x` is [row, feature].

    A row goes left if its code is at most the cut or, for a `nominal` feature, equal to it. The `first`
    features part the rows that have code 0 from the others, whatever that gains.
    """
    size = 2 * (len(x) // guard.rows) + 1
    feature, cut = np.full(size, LEAF), np.zeros(size, np.int64)
    start, stop = np.zeros(size, np.int64), np.full(size, len(x))
    order, tally = np.arange(len(x)), np.zeros(guard.people.max() + 1, np.int64)
    counts = np.zeros((x.shape[1], int(x.max()) + 1, label.max() + 1), np.float32)
    node, nodes, leaf, leaves = 0, 1, np.empty(len(x), np.int64), 0
    while node < nodes:
        rows = order[start[node] : stop[node]]
        if len(rows) >= 2 * guard.rows:
            gains, cuts = _best_cuts(x, nominal, label, ordered, rows, guard.rows, counts)
            for rank, each in enumerate(first):
                if guard.rows <= np.sum(x[:, each][rows] == 0) <= len(rows) - guard.rows:
                    gains[each], cuts[each] = 1e12 / (rank + 1), 0
            for _ in range(ATTEMPTS):
                best = gains.argmax()
                if gains[best] <= 0:
                    break
                gains[best] = 0
                middle = _partition(rows, x[:, best], cuts[best], nominal[best])
                if _is_safe(rows[:middle], guard, tally) and _is_safe(rows[middle:], guard, tally):
                    feature[node], cut[node] = best, cuts[best]
                    start[nodes], stop[nodes] = start[node], start[node] + middle
                    start[nodes + 1], stop[nodes + 1] = start[node] + middle, stop[node]
                    nodes += 2
                    break
        if feature[node] == LEAF:
            leaf[rows] = leaves
            leaves += 1
        node += 1
    return feature[:nodes], cut[:nodes], leaf


@kernel
def _best_cuts(
    x: Codes,
    nominal: Bools,
    label: Ints,
    ordered: bool,
    rows: Ints,
    fewest: int,
    counts: NDArray[np.float32],
) -> tuple[Doubles, Ints]:
    """Per feature, its best cut and by how much that beats chance. `counts` is all 0, before and after.

    The statistic is Pearson's or, for an `ordered` label, Anderson and Darling's.
    """
    features, codes, classes = counts.shape
    sizes, share = np.zeros((features, codes)), np.zeros(classes)
    for row in rows:
        share[label[row]] += 1 / len(rows)
        for each in range(features):
            counts[each, x[row, each], label[row]] += 1
            sizes[each, x[row, each]] += 1
    weight, below, freedom = np.zeros(classes), 0.0, -1
    for k in range(classes):
        if share[k] > 0:
            below, freedom = below + share[k], freedom + 1
            weight[k] = share[k] / max(below * (1 - below), 1e-6) if ordered else 1 / share[k]
    chance = 1 + 1.5 * SIGMAS if ordered else freedom + SIGMAS * (np.sqrt(2 * freedom) + 1)
    gains, cuts, left = np.zeros(features), np.zeros(features, np.int64), np.zeros(classes)
    for each in range(features):
        size, carried = 0.0, 0.0 if nominal[each] else 1.0
        left[:] = 0
        for code in range(codes):
            if sizes[each, code] == 0:
                continue
            size = carried * size + sizes[each, code]
            statistic = excess = 0.0
            for k in range(classes):
                left[k] = carried * left[k] + counts[each, code, k]
                counts[each, code, k] = 0
                excess = (excess if ordered else 0.0) + left[k] - size * share[k]
                statistic += weight[k] * excess**2
            if fewest <= size <= len(rows) - fewest:
                gain = statistic * len(rows) / (size * (len(rows) - size)) - chance
                if gain > gains[each]:
                    gains[each], cuts[each] = gain, code
    return gains, cuts


@kernel
def _partition(rows: Ints, code: Codes, cut: int, nominal: bool) -> int:
    """Put the rows that go left first, and count them."""
    left = 0
    for place in range(len(rows)):
        if code[rows[place]] == cut or (code[rows[place]] < cut and not nominal):
            rows[left], rows[place] = rows[place], rows[left]
            left += 1
    return left


@kernel
def _is_safe(rows: Ints, guard: Guard, tally: Ints) -> bool:
    """`tally` is all 0, before and after."""
    known = 0
    for side in range(len(guard.needs)):
        people = named = most = 0
        for row in rows:
            tally[guard.people[row, side]] += 1
        for row in rows:
            person = guard.people[row, side]
            if tally[person]:
                people, named, most = people + 1, named + (person < guard.known), max(most, tally[person])
                tally[person] = 0
        if people < guard.needs[side] or most > guard.largest[side] * len(rows):
            return False
        known = max(known, named)
    return known >= guard.needs_known
