"""The contact matrix as a target of wiring: events and ties by the classes of their two nodes."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.residuals import Histogram, enter
from tempoloom.models.graph.arrays import Doubles, Index, Ints
from tempoloom.models.graph.classes import NodeClasses

EVENTS, TIES = range(2)
_IMPORTANCE = np.array([[200.0], [5.0], [1000.0]])
"""Of events, ties and margins, on the scale of the other targets' weights. More leaves those further off."""
_SMALL_CELL = 0.003
"""Below about this share, a cell is held to an absolute error and not to a relative one."""
_AS_MODULAR = 0.75
"""Lower, and coarse classes would wipe out the communities inside them."""


class Contacts(NamedTuple):
    """The residuals of a matrix. A swap touches few cells, so they are kept apart from the others."""

    aimed_at: bool = False
    of_node: Ints = np.zeros(0, np.int64)
    cell: Ints = np.zeros((2, 0, 0), np.int64)
    sent: Ints = np.zeros(0, np.int64)
    """Events per end."""
    events: Histogram = Histogram(*np.zeros((2, 0)))
    ties: Histogram = events
    margins: Histogram = events
    """The events per class. Once heavy ties lie inside classes, no swap can mend these."""


def count_pairs(classes: NodeClasses, node: Index, sent: Ints) -> Doubles:
    """[events or ties, class, class] for a node, and its events, per end."""
    size = classes.cell.shape[1]
    pair = classes.of_node[node] * size + classes.of_node[node[np.arange(len(node)) ^ 1]]
    counts = np.bincount(pair, sent, size**2), np.bincount(pair, minlength=size**2) / 2
    return np.reshape(counts, (2, size, size))


def share_out(classes: NodeClasses, counts: Doubles) -> Doubles:
    """[shard, events or ties, class, class]: each cell's target, split as a random wiring's counts are."""
    counts, cell = counts + 1e-3, classes.cell
    factors = classes.shares / np.maximum(
        _tally(cell, counts.sum(axis=0))[:2, : classes.shares.shape[1]], 1e-9
    )
    wanted = counts * np.array([factors[measure, cell[measure]] for measure in (EVENTS, TIES)])
    return np.asarray(wanted * (counts.sum((2, 3), keepdims=True) / wanted.sum((2, 3), keepdims=True)))


def new_contacts(classes: NodeClasses, node: Index, sent: Ints, wanted: Doubles) -> Contacts:
    counts, target = (_tally(classes.cell, pairs) for pairs in (count_pairs(classes, node, sent), wanted))
    events = (sent[::2] + sent[1::2]).astype(np.float64)
    stride = np.array([[typical := events @ events / events.sum()], [1], [typical]])
    weight = _IMPORTANCE / ((target + _SMALL_CELL * target.sum(axis=1, keepdims=True)) * stride)
    return Contacts(True, classes.of_node, classes.cell, sent, *map(Histogram, counts - target, weight))


def are_communities(wanted: Doubles, activity: Ints, inside: float) -> bool:
    """Whether classes are nearly as modular as communities with this activity and so many events inside.

    They then take their place, as a graph cannot have two such partitions that cut across each other.
    """
    shares = wanted[EVENTS] / wanted[EVENTS].sum()
    of_classes = shares.trace() - np.sum((shares + shares.T).sum(axis=0) ** 2) / 4
    of_communities = inside / wanted[EVENTS].sum() - np.sum((activity / activity.sum()) ** 2)
    return bool(of_classes > _AS_MODULAR * of_communities)


def _tally(cell: Ints, pairs: Doubles) -> Doubles:
    """[measure, cell or class]"""
    size = max(cell.max() + 1, cell.shape[1])
    cells = [np.bincount(cell[measure].ravel(), pairs[measure].ravel(), size) for measure in (EVENTS, TIES)]
    margins = (pairs[EVENTS] + pairs[EVENTS].T).sum(axis=0)
    return np.array([*cells, np.pad(margins, (0, size - len(margins)))])


@step
def exchange_classes(node: Index, contacts: Contacts, i: int, j: int, sign: float) -> float:
    """Enter the swap of ends i and j, or with sign -1 take it back. Return what that adds to the energy."""
    if not contacts.aimed_at or contacts.of_node[node[i]] == contacts.of_node[node[j]]:
        return 0.0
    of_node, cell, rise = contacts.of_node, contacts.cell, 0.0
    for end, other in ((i, j), (j, i)):
        far, sent, received = of_node[node[end ^ 1]], contacts.sent[end], contacts.sent[end ^ 1]
        for own, change in ((of_node[node[end]], -sign), (of_node[node[other]], sign)):
            rise += enter(contacts.events, cell[EVENTS, own, far], change * sent)
            rise += enter(contacts.events, cell[EVENTS, far, own], change * received)
            rise += enter(contacts.ties, cell[TIES, own, far], change)
            rise += enter(contacts.margins, own, change * (sent + received))
    return rise
