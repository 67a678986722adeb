"""The Metropolis steps of wiring: two ends exchange their nodes."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.differential.structure import Shape
from tempoloom.models.generators.weave.wiring.graph import Graph, can_join, degree_of, find, swap
from tempoloom.models.graph.arrays import Doubles, Index, Ints
from tempoloom.models.graph.random import RandomState, below, uniform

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
    statistics: int
    degree: Doubles
    """[node, layer], as it was before the sweep."""


class Account(NamedTuple):
    """For the node sums, assortativity, strangers and closures. The energy is Σ weight · residual²."""

    residual: Doubles
    weight: Doubles
    change: Doubles
    moments: Doubles
    """The sums of the sizes, and of the squares, of proposed changes."""


@hot
def sweep(
    graph: Graph,
    order: Order,
    cells: Cells,
    layers: Layers,
    account: Account,
    proposals: int,
    accepting: bool,
    random: RandomState,
) -> None:
    change, mixing = account.change, len(account.change) - 2 - layers.statistics
    for _ in range(proposals):
        i = below(random, len(graph.node))
        j = _partner(graph, order, layers, i, random)
        a, b = signed(graph.node[i]), signed(graph.node[j])
        x, y = signed(graph.node[i ^ 1]), signed(graph.node[j ^ 1])
        if a == b or not (x == y or (can_join(graph, x, b) and can_join(graph, y, a))):
            continue
        for k in range(len(change)):
            change[k] = 0.0
        _move(cells, i, a, b, change)
        _move(cells, j, b, a, change)
        change[mixing] = (cells.size[b] - cells.size[a]) * (cells.size[x] - cells.size[y])
        firsts = order.first[a], order.first[b]
        change[mixing + 1] = -_strangers(graph, order, a, b)
        graph.node[i], graph.node[j] = b, a
        order.first[a], order.first[b] = _first(graph, order, a, i, j), _first(graph, order, b, j, i)
        change[mixing + 1] += _strangers(graph, order, a, b)
        graph.node[i], graph.node[j] = a, b
        for end, near, far, sign in ((i, a, x, -1.0), (j, b, y, -1.0), (i, b, x, 1.0), (j, a, y, 1.0)):
            _triangles(graph, layers, end >> 1, near, far, (i >> 1, j >> 1), sign, change[mixing + 2 :])
        cost = 0.0
        for k in range(len(change)):
            cost += account.weight[k] * change[k] * (2 * account.residual[k] + change[k])
            account.moments[0, k] += abs(change[k])
            account.moments[1, k] += change[k] ** 2
        if accepting and cost < -np.log(uniform(random)):
            for k in range(len(change)):
                account.residual[k] += change[k]
            swap(graph, i, j)
        else:
            order.first[a], order.first[b] = firsts
            _move(cells, j, a, b, change)
            _move(cells, i, b, a, change)


@step
def _partner(graph: Graph, order: Order, layers: Layers, i: int, random: RandomState) -> int:
    """An end on the side of i: one whose node would close a triangle, or one born at about the same time."""
    if layers.of_tie.shape[1] and below(random, 2):
        node = _neighbour(graph, _neighbour(graph, signed(graph.node[i ^ 1]), random), random)
        best = signed(-1)
        for _ in range(3):
            end = signed(graph.end[graph.seats[node] + below(random, degree_of(graph, node))])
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
    for seat in range(graph.seats[node], graph.seats[node + 1]):
        end, born = signed(graph.end[seat]), order.born[max(first, ~first)]
        if end != old and order.born[end] <= born:
            first = end if order.born[end] < born else ~end
    return first


@step
def _strangers(graph: Graph, order: Order, a: int, b: int) -> float:
    """The ties at a or b that are the first of both their nodes."""
    count = 0.0
    for node in (a, b):
        end = order.first[node]
        if end >= 0 and order.first[graph.node[end ^ 1]] == end ^ 1:
            count += 0.5 if graph.node[end ^ 1] == a + b - node else 1.0
    return count


@step
def _neighbour(graph: Graph, node: int, random: RandomState) -> int:
    return signed(graph.neighbour[graph.seats[node] + below(random, degree_of(graph, node))])


@step
def _move(cells: Cells, end: int, old: int, new: int, change: Doubles) -> None:
    """Take an end's terms from one node to another."""
    for term in range(cells.starts[end], cells.starts[end + 1]):
        cell, value = cells.cell[term], cells.value[term]
        shape, left, joined = cells.shape[cell], cells.held[old, cell], cells.held[new, cell]
        cells.held[old, cell], cells.held[new, cell] = left - value, joined + value
        if shape == Shape.BY_DEGREE:
            gain = value * (cells.size[new] - cells.size[old])
        else:
            knee = cells.knee[cell]
            gain = _worth(shape, knee, left - value) - _worth(shape, knee, left)
            gain += _worth(shape, knee, joined + value) - _worth(shape, knee, joined)
        change[cells.statistic[cell]] += gain


@step
def _worth(shape: int, knee: float, held: float) -> float:
    if shape == Shape.OVERLAP:
        return -float(np.sqrt(abs(held)))
    if shape == Shape.CROWD:
        return held * held / (2 * knee) if held < knee else held - knee / 2
    return abs(held) if shape == Shape.SIZE else min(held, 1.0)


@step
def _triangles(
    graph: Graph,
    layers: Layers,
    tie: int,
    a: int,
    b: int,
    moving: tuple[int, int],
    sign: float,
    change: Doubles,
) -> None:
    """Add the triangles that a tie between a and b makes with ties that are not moving."""
    if degree_of(graph, a) > degree_of(graph, b):
        a, b = b, a
    stride = 1 + degree_of(graph, a) // _MOST_LOOKS
    for near in range(graph.seats[a], graph.seats[a + 1] if len(change) else 0, stride):
        third = signed(graph.neighbour[near])
        far = find(graph, b, third)
        if far < 0:
            continue
        second, last = graph.end[near] >> 1, graph.end[far] >> 1
        if second == moving[0] or second == moving[1] or last == moving[0] or last == moving[1]:
            continue
        for k in range(layers.of_tie.shape[1]):
            layer = layers.of_tie[tie, k]
            if layer >= 0 and layer == layers.of_tie[second, k] and layer == layers.of_tie[last, k]:
                p, q, r = layers.degree[a, layer], layers.degree[b, layer], layers.degree[third, layer]
                change[layers.statistic[layer]] += sign * stride / max(min(p, q), min(max(p, q), r))
