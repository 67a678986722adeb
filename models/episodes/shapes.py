"""An episode's shape: who acts on whom, in order. Shapes are compared and varied with no list of known ones.

Two edits change a shape's size and keep its kind. *Twins*, nodes with the same senders and receivers, can be
more or fewer, as in a fan. A *relay*, a node with one sender and one receiver, can be added or skipped, as in
a chain or a cycle. Shapes that these edits turn into each other are one *family*.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from zlib import crc32

import numpy as np

Arc = tuple[int, int]
Shape = tuple[Arc, ...]
"""An arc per event, in time order."""

SPREAD = 0.2
"""The standard deviation of a change of size, as a share of the nodes."""
REWIRED = 1 / 3
"""The share of a rare shape's arcs that get another end: more hide it better, and keep less of it."""


def shape_of(source: Iterable[int], target: Iterable[int]) -> Shape:
    """With the nodes numbered in order of first appearance."""
    number: dict[int, int] = defaultdict(lambda: len(number))
    return tuple((number[u], number[v]) for u, v in zip(source, target, strict=True))


def fingerprint(source: Iterable[int], target: Iterable[int]) -> int:
    """A Weisfeiler-Lehman hash of the arcs, whatever their order and repeats and the names of their nodes."""
    around = _neighbours(shape_of(source, target))
    colour = dict.fromkeys(around, 0)
    for _ in range(3):
        seen = {node: [sorted(colour[other] for other in side) for side in around[node]] for node in around}
        colour = {node: crc32(repr((colour[node], seen[node])).encode()) for node in around}
    return crc32(repr(sorted(colour.values())).encode())


def smallest(shape: Shape) -> Shape:
    """The smallest shape of the family, with each arc once."""
    shape = tuple(dict.fromkeys(shape))
    while edits := _shrinkable(shape):
        shape = _shrunk(shape, *edits[0])
    return shape


def family(shape: Shape) -> int:
    return fingerprint(*zip(*smallest(shape), strict=True))


def resized(shape: Shape, rng: np.random.Generator) -> Shape:
    """A shape of the same family with a few nodes more or fewer."""
    change = round(rng.normal(0, SPREAD * len(_neighbours(shape))))
    for _ in range(abs(change)):
        if edits := _growable(shape) if change > 0 else _shrinkable(shape):
            shape = (_grown if change > 0 else _shrunk)(shape, *edits[rng.integers(len(edits))])
    return shape_of(*zip(*shape, strict=True))


def rewired(shape: Shape, rng: np.random.Generator) -> Shape:
    """A shape in which some arcs have one end elsewhere: at a node in that role, or at a new one."""
    arcs, new = list(dict.fromkeys(shape)), max(map(max, shape)) + 1
    moved: dict[Arc, Arc] = {}
    for index in rng.permutation(len(arcs))[: max(round(REWIRED * len(arcs)), 1)]:
        arc, end = arcs[index], int(rng.integers(2))
        others = [*sorted({each[end] for each in arcs} - set(arc)), new + len(moved)]
        other = others[rng.integers(len(others))]
        moved[arc] = (arc[0], other) if end else (other, arc[1])
    return tuple(moved.get(arc, arc) for arc in shape)


def _neighbours(shape: Shape) -> dict[int, tuple[set[int], set[int]]]:
    """Each node's senders and receivers."""
    around: dict[int, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for u, v in shape:
        around[u][1].add(v)
        around[v][0].add(u)
    return around


def _twins_and_relays(shape: Shape) -> tuple[list[list[int]], dict[int, Arc]]:
    """The sets of twins, and the sender and receiver of each relay that has no twin."""
    alike = defaultdict(list)
    for node, (senders, receivers) in _neighbours(shape).items():
        alike[frozenset(senders), frozenset(receivers)].append(node)
    relays = {
        nodes[0]: (min(senders), min(receivers))
        for (senders, receivers), nodes in alike.items()
        if len(nodes) == len(senders) == len(receivers) == 1 and len({*nodes, *senders, *receivers}) == 3
    }
    return [nodes for nodes in alike.values() if len(nodes) > 1], relays


def _growable(shape: Shape) -> list[tuple[int, Arc | None]]:
    """Twins, with None, and relays with their sender and receiver."""
    twins, relays = _twins_and_relays(shape)
    return [*((node, None) for nodes in twins for node in nodes), *relays.items()]


def _shrinkable(shape: Shape) -> list[tuple[int, Arc | None]]:
    """Those of `_growable` without which two twins, or a relay, would be left."""
    (twins, relays), arcs = _twins_and_relays(shape), set(shape)
    spare = [(node, (u, v)) for node, (u, v) in relays.items() if v in relays and (v, u) not in arcs]
    return [*((node, None) for nodes in twins if len(nodes) > 2 for node in nodes), *spare]


def _grown(shape: Shape, node: int, relayed: Arc | None) -> Shape:
    new, grown = max(map(max, shape)) + 1, list[Arc]()
    for touched, run in groupby(shape, lambda arc: arc[0] == node if relayed else node in arc):
        arcs = list(run)
        if touched and relayed:
            grown += [(node, new)] * len(arcs) + [(new, v) for _, v in arcs]
        elif touched:
            grown += arcs + [(new if u == node else u, new if v == node else v) for u, v in arcs]
        else:
            grown += arcs
    return tuple(grown)


def _shrunk(shape: Shape, node: int, relayed: Arc | None) -> Shape:
    if relayed is None:
        return tuple(arc for arc in shape if node not in arc)
    return tuple(relayed if v == node else (u, v) for u, v in shape if u != node)
