"""The steps of a surrogate's wiring: what it gives to the shared chain of swaps."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, inline, signed, step
from tempoloom.models.differential.structure import Shape
from tempoloom.models.generators.search.annealing import Chain, Round, metropolis
from tempoloom.models.generators.search.graph import Graph, degree_of
from tempoloom.models.generators.search.triangles import Triangle, swap_triangles
from tempoloom.models.graph.arrays import Doubles, Index, Ints
from tempoloom.models.graph.random import RandomState, below

_MOST_LOOKS = 48
"""Among a node's neighbours, for triangles. Those of two larger nodes are estimated from so many."""


class Order(NamedTuple):
    ends: Ints
    """By side, and then by birth."""
    place: Ints
    """Per end, in `ends`."""
    sides: Ints
    """Where each side starts."""
    side: Index
    """Per end."""
    born: Ints
    """Per end."""
    first: Ints
    """Per node, its oldest end, or -1 less that end if another is as old."""


class Cells(NamedTuple):
    """The terms of all node sums, end by end. Those of an overlap are squared."""

    starts: Ints
    cell: Ints
    value: Doubles
    held: Doubles
    """[node, cell]: the sum of the values."""
    shape: Ints
    """Per cell."""
    statistic: Ints
    """Per cell."""
    knee: Doubles
    """Per cell."""
    size: Doubles
    """Per node, its scaled degree."""


class Layers(NamedTuple):
    of_tie: Ints
    """[tie, closure]"""
    statistic: Ints
    """Per layer, among those of the closures."""
    degree: Doubles
    """[node, layer], as it was before the round."""


class Wiring(NamedTuple):
    graph: Graph
    order: Order
    cells: Cells
    layers: Layers


class Statistics(NamedTuple):
    """The parts of a vector of statistics. The closures are dear."""

    node_sums: Doubles
    assortativity: Doubles
    component_starts: Doubles
    closures: Doubles


@hot
def try_swaps(wiring: Wiring, chain: Chain, round: Round) -> float:
    return metropolis(_propose, _add_cheap, _add_dear, _record, wiring, chain, round)


@inline
def _propose(wiring: Wiring, i: int, gauging: bool, random: RandomState) -> tuple[int, bool]:
    return _partner(wiring.graph, wiring.order, wiring.layers, i, random), False


@inline
def _add_cheap(wiring: Wiring, i: int, j: int, change: Statistics) -> float:
    """Make the swap in the tables, to see what it does, and take it back."""
    graph, order, cells, _ = wiring
    node, size, a, b = graph.node, cells.size, signed(graph.node[i]), signed(graph.node[j])
    for end, old, new in ((i, a, b), (j, b, a)):
        _add_move(cells, end, old, new, change.node_sums)
    _move(cells, j, a, b)
    _move(cells, i, b, a)
    change.assortativity[0] = (size[b] - size[a]) * (size[node[i ^ 1]] - size[node[j ^ 1]])
    firsts, before = (order.first[a], order.first[b]), _component_starts(graph, order, a, b)
    order.first[a], order.first[b] = _first(graph, order, a, i, j), _first(graph, order, b, j, i)
    node[i], node[j] = b, a
    change.component_starts[0] = _component_starts(graph, order, a, b) - before
    node[i], node[j] = a, b
    order.first[a], order.first[b] = firsts
    return 0.0


@inline
def _add_dear(wiring: Wiring, i: int, j: int, change: Statistics) -> int:
    return swap_triangles(_on_triangle, wiring, i, j, _MOST_LOOKS, change.closures)


@inline
def _record(wiring: Wiring, i: int, j: int, greedy: bool) -> None:
    graph, order, cells, _ = wiring
    for end, other in ((i, j), (j, i)):
        node = signed(graph.node[end])
        _move(cells, end, node, signed(graph.node[other]))
        order.first[node] = _first(graph, order, node, end, other)


@step
def _partner(graph: Graph, order: Order, layers: Layers, i: int, random: RandomState) -> int:
    """An end on the side of i: one whose node would close a triangle, or one born at about the same time."""
    if layers.of_tie.shape[1] and below(random, 2):
        node = _neighbour(graph, _neighbour(graph, signed(graph.node[i ^ 1]), random), random)
        best = signed(-1)
        for _ in range(3):
            end = signed(graph.end[graph.stubs[node] + below(random, degree_of(graph, node))])
            if best < 0 or abs(order.place[end] - order.place[i]) < abs(order.place[best] - order.place[i]):
                best = end
        return best
    start, stop = order.sides[order.side[i]], order.sides[order.side[i] + 1]
    reach = 2 + ((stop - start) >> below(random, 7))
    low, high = max(start, order.place[i] - reach), min(stop, order.place[i] + reach)
    return signed(order.ends[low + below(random, high - low)])


@step
def _first(graph: Graph, order: Order, node: int, old: int, new: int) -> int:
    """What `order.first` becomes for a node that gives up one end for another."""
    first = signed(order.first[node])
    if min(order.born[old], order.born[new]) > order.born[max(first, ~first)]:
        return first
    first = new
    for stub in range(graph.stubs[node], graph.stubs[node + 1]):
        end, born = signed(graph.end[stub]), order.born[max(first, ~first)]
        if end != old and order.born[end] <= born:
            first = end if order.born[end] < born else ~end
    return first


@step
def _component_starts(graph: Graph, order: Order, a: int, b: int) -> float:
    """The ties at a or b that are the first of both their nodes."""
    count = 0.0
    for node in (a, b):
        end = order.first[node]
        if end >= 0 and order.first[graph.node[end ^ 1]] == end ^ 1:
            count += 0.5 if graph.node[end ^ 1] == a + b - node else 1.0
    return count


@step
def _neighbour(graph: Graph, node: int, random: RandomState) -> int:
    return signed(graph.neighbour[graph.stubs[node] + below(random, degree_of(graph, node))])


@step
def _move(cells: Cells, end: int, old: int, new: int) -> None:
    """Take an end's terms from one node to another."""
    for term in range(cells.starts[end], cells.starts[end + 1]):
        cells.held[old, cells.cell[term]] -= cells.value[term]
        cells.held[new, cells.cell[term]] += cells.value[term]


@step
def _add_move(cells: Cells, end: int, old: int, new: int, change: Doubles) -> None:
    """Move them, and add what that does to the node sums. An end has at most one term in a cell."""
    for term in range(cells.starts[end], cells.starts[end + 1]):
        cell, value = cells.cell[term], cells.value[term]
        shape, knee, left, joined = (
            cells.shape[cell],
            cells.knee[cell],
            cells.held[old, cell],
            cells.held[new, cell],
        )
        if shape == Shape.BY_DEGREE:
            gain = value * (cells.size[new] - cells.size[old])
        else:
            gain = _worth(shape, knee, left - value) - _worth(shape, knee, left)
            gain += _worth(shape, knee, joined + value) - _worth(shape, knee, joined)
        change[cells.statistic[cell]] += gain
    _move(cells, end, old, new)


@step
def _worth(shape: int, knee: float, held: float) -> float:
    if shape == Shape.OVERLAP:
        return -float(np.sqrt(abs(held)))
    if shape == Shape.CROWD:
        return held * held / (2 * knee) if held < knee else held - knee / 2
    return abs(held) if shape == Shape.SIZE else min(held, 1.0)


@step
def _on_triangle(wiring: Wiring, triangle: Triangle, times: float, closures: Doubles) -> None:
    of_tie, statistic, degree = wiring.layers
    for k in range(of_tie.shape[1]):
        layer = of_tie[triangle.ab, k]
        if layer >= 0 and layer == of_tie[triangle.ac, k] and layer == of_tie[triangle.bc, k]:
            p, q, r = degree[triangle.a, layer], degree[triangle.b, layer], degree[triangle.c, layer]
            closures[statistic[layer]] += times / max(min(p, q), min(max(p, q), r))
