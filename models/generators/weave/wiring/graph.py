"""A graph whose degrees are fixed and whose ties can exchange ends in constant time.

Each node has one *seat* per tie, and each end of a plan sits in one seat.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step, unsigned
from tempoloom.models.graph.arrays import Index, Ints, grouped, offsets
from tempoloom.models.graph.random import RandomState, below

_TRIES = 200


class Graph(NamedTuple):
    node: Index
    """Per end."""
    seat: Index
    """Per end."""
    end: Index
    """Per seat."""
    neighbour: Index
    """Per seat."""
    seats: Ints
    """Where each node's seats start."""
    table: Index
    """A hash table per node, from a neighbour to its seat, with linear probing. Empty cells hold -1."""
    tables: Ints
    """Where each node's table starts. Its size is a power of two."""
    filter: Ints
    """Eight bits per cell of `table`, set at the hash of each neighbour, and left set when that one goes."""


def new_graph(node: Index, order: Index | None = None, nodes: int = 0) -> Graph:
    """Seat the ends, at each node in the given order. The graph has at least so many nodes."""
    degree = np.bincount(node, minlength=nodes)
    end = grouped(node).astype(np.int32) if order is None else order[grouped(node[order])]
    seat = np.empty_like(end)
    seat[end] = np.arange(len(end))
    tables = offsets(2 ** np.ceil(np.log2(np.maximum(4 * degree, 8))).astype(np.int64))
    table, bits = np.full(tables[-1], -1, np.int32), np.zeros(tables[-1] >> 3, np.int64)
    graph = Graph(node, seat, end, node[end ^ 1], offsets(degree), table, tables, bits)
    _enter_all(graph)
    return graph


@step
def degree_of(graph: Graph, node: int) -> int:
    return int(graph.seats[node + 1] - graph.seats[node])


@step
def _hash(neighbour: int) -> int:
    return (neighbour * 0x9E3779B1) >> 20


@step
def find(graph: Graph, node: int, neighbour: int) -> int:
    """The seat of `node` that faces `neighbour`, or -1."""
    start = graph.tables[node]
    mask = graph.tables[node + 1] - start - 1
    cell = _hash(neighbour) & mask
    while True:
        seat = int(graph.table[unsigned(start + cell)])
        if seat < 0 or graph.neighbour[unsigned(seat)] == neighbour:
            return seat
        cell = (cell + 1) & mask


@step
def _filter_bit(graph: Graph, node: int, neighbour: int) -> int:
    start = graph.tables[node]
    return int(8 * start + (_hash(neighbour) & 8 * (graph.tables[node + 1] - start) - 1))


@step
def may_be_tied(graph: Graph, node: int, neighbour: int) -> bool:
    """False for nearly all strangers, in a fraction of the time of `find`."""
    bit = _filter_bit(graph, node, neighbour)
    return bool(graph.filter[unsigned(bit >> 6)] >> (bit & 63) & 1)


@step
def _mark(graph: Graph, node: int, neighbour: int) -> None:
    bit = _filter_bit(graph, node, neighbour)
    graph.filter[bit >> 6] |= 1 << (bit & 63)


@hot
def renew_filter(graph: Graph) -> None:
    for word in range(len(graph.filter)):
        graph.filter[word] = 0
    for node in range(len(graph.seats) - 1):
        for seat in range(graph.seats[node], graph.seats[node + 1]):
            _mark(graph, node, signed(graph.neighbour[seat]))


@step
def _enter(graph: Graph, end: int) -> None:
    _mark(graph, signed(graph.node[end]), signed(graph.node[end ^ 1]))
    start = graph.tables[graph.node[end]]
    mask = graph.tables[graph.node[end] + 1] - start - 1
    cell = _hash(graph.neighbour[graph.seat[end]]) & mask
    while graph.table[start + cell] >= 0:
        if graph.neighbour[graph.table[start + cell]] == graph.neighbour[graph.seat[end]]:
            return  # a random wiring ties two hubs thousands of times, which would clog their tables
        cell = (cell + 1) & mask
    graph.table[start + cell] = graph.seat[end]


@step
def _withdraw(graph: Graph, end: int) -> None:
    """Delete by shifting later entries back (Knuth's algorithm R), which leaves no tombstones."""
    start = graph.tables[graph.node[end]]
    mask = graph.tables[graph.node[end] + 1] - start - 1
    hole = _hash(graph.neighbour[graph.seat[end]]) & mask
    while graph.table[start + hole] != graph.seat[end]:
        if graph.table[start + hole] < 0:
            return
        hole = (hole + 1) & mask
    cell = (hole + 1) & mask
    while graph.table[start + cell] >= 0:
        home = _hash(graph.neighbour[graph.table[start + cell]])
        if (cell - home) & mask >= (cell - hole) & mask:
            graph.table[start + hole] = graph.table[start + cell]
            hole = cell
        cell = (cell + 1) & mask
    graph.table[start + hole] = -1


@hot
def _enter_all(graph: Graph) -> None:
    for end in graph.end:
        _enter(graph, end)


@step
def can_join(graph: Graph, a: int, b: int) -> bool:
    return a != b and find(graph, a, b) < 0


@step
def swap(graph: Graph, i: int, j: int) -> None:
    """Let two ends, of different plans, exchange their nodes."""
    ends = (i, j, i ^ 1, j ^ 1)
    for end in ends:
        _withdraw(graph, end)
    graph.node[i], graph.node[j] = graph.node[j], graph.node[i]
    graph.seat[i], graph.seat[j] = graph.seat[j], graph.seat[i]
    for end in ends:
        graph.end[graph.seat[end]] = end
        graph.neighbour[graph.seat[end]] = graph.node[end ^ 1]
        _enter(graph, end)


@step
def _tangled(graph: Graph, end: int) -> bool:
    a, b = graph.node[end], graph.node[end ^ 1]
    return bool(a == b or find(graph, a, b) != graph.seat[end])


@hot
def untangle(graph: Graph, group: Index, groups: Ints, grouped_ends: Index, random: RandomState) -> int:
    """Swap ends inside their groups to undo loops and double ties. Return the number that remain."""
    remaining = 0
    for plan in range(len(graph.node) // 2):
        i = 2 * plan
        for _ in range(_TRIES):
            if not (_tangled(graph, i) or _tangled(graph, i ^ 1)):
                break
            i ^= below(random, 2)
            j = grouped_ends[groups[group[i]] + below(random, groups[group[i] + 1] - groups[group[i]])]
            if i >> 1 != j >> 1 and can_join(graph, graph.node[i ^ 1], graph.node[j]):
                swap(graph, i, signed(j))
                i = j  # in a dense graph the tangle may only have moved, so follow it
        else:
            remaining += 1
    return remaining
