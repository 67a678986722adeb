"""A graph whose degrees are fixed and whose ties can exchange ends in constant time.

Tie k has the *ends* 2k and 2k + 1. A node has one *stub* per tie, and each stub holds one end.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step, unsigned
from tempoloom.models.graph.arrays import Index, Ints, Records, grouped, offsets
from tempoloom.models.graph.random import RandomState, below, new_random_state

_TRIES = 200
"""Swaps per loop or double tie. More undo more of them in a dense graph."""
_CORNER = np.dtype([(name, "i4") for name in ("near", "c", "ac", "bc")])


class Graph(NamedTuple):
    node: Index
    """Per end."""
    stub: Index
    """Per end."""
    end: Index
    """Per stub."""
    neighbour: Index
    """Per stub."""
    stubs: Ints
    """Where each node's stubs start."""
    table: Index
    """A hash table per node, from a neighbour to its stub, with linear probing. Empty cells hold -1."""
    tables: Ints
    """Where each node's table starts. Its size is a power of two."""
    filter: Ints
    """Eight bits per cell of `table`, set at the hash of each neighbour, and left set when that one goes."""
    corners: Records
    """Working memory, for the triangles of one tie."""


def new_graph(node: Index, order: Index | None = None, nodes: int = 0) -> Graph:
    """A node's stubs hold its ends in the given order. The graph has at least so many nodes."""
    degree = np.bincount(node, minlength=nodes)
    end = grouped(node).astype(np.int32) if order is None else order[grouped(node[order])]
    stub = np.empty_like(end)
    stub[end] = np.arange(len(end))
    tables = offsets(2 ** np.ceil(np.log2(np.maximum(4 * degree, 8))).astype(np.int64))
    table, bits = np.full(tables[-1], -1, np.int32), np.zeros(tables[-1] >> 3, np.int64)
    corners = np.zeros(degree.max(initial=0) + 1, _CORNER)
    graph = Graph(node, stub, end, node[end ^ 1], offsets(degree), table, tables, bits, corners)
    _enter_all(graph)
    return graph


@step
def degree_of(graph: Graph, node: int) -> int:
    return int(graph.stubs[node + 1] - graph.stubs[node])


@step
def _hash(neighbour: int) -> int:
    return (neighbour * 0x9E3779B1) >> 20


@step
def find(graph: Graph, node: int, neighbour: int) -> int:
    """The stub of `node` that faces `neighbour`, or -1."""
    start = graph.tables[node]
    mask = graph.tables[node + 1] - start - 1
    cell = _hash(neighbour) & mask
    while True:
        stub = int(graph.table[unsigned(start + cell)])
        if stub < 0 or graph.neighbour[unsigned(stub)] == neighbour:
            return stub
        cell = (cell + 1) & mask


@step
def _filter_bit(graph: Graph, node: int, neighbour: int) -> int:
    start = graph.tables[node]
    return int(8 * start + (_hash(neighbour) & 8 * (graph.tables[node + 1] - start) - 1))


@step
def may_be_tied(graph: Graph, node: int, neighbour: int) -> bool:
    """False for nearly all pairs with no tie, in a fraction of the time of `find`."""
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
    for node in range(len(graph.stubs) - 1):
        for stub in range(graph.stubs[node], graph.stubs[node + 1]):
            _mark(graph, node, signed(graph.neighbour[stub]))


@step
def _enter(graph: Graph, end: int) -> None:
    _mark(graph, signed(graph.node[end]), signed(graph.node[end ^ 1]))
    start = graph.tables[graph.node[end]]
    mask = graph.tables[graph.node[end] + 1] - start - 1
    cell = _hash(graph.neighbour[graph.stub[end]]) & mask
    while graph.table[start + cell] >= 0:
        if graph.neighbour[graph.table[start + cell]] == graph.neighbour[graph.stub[end]]:
            return  # a random wiring ties two hubs thousands of times, which would clog their tables
        cell = (cell + 1) & mask
    graph.table[start + cell] = graph.stub[end]


@step
def _withdraw(graph: Graph, end: int) -> None:
    """Delete by shifting later entries back (Knuth's algorithm R), which leaves no tombstones."""
    start = graph.tables[graph.node[end]]
    mask = graph.tables[graph.node[end] + 1] - start - 1
    hole = _hash(graph.neighbour[graph.stub[end]]) & mask
    while graph.table[start + hole] != graph.stub[end]:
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
        _enter(graph, signed(end))


@step
def _can_join(graph: Graph, a: int, b: int) -> bool:
    return a != b and find(graph, a, b) < 0


@step
def can_swap(graph: Graph, i: int, j: int) -> bool:
    """Whether swapping two ends would change the graph, and make no loop or double tie."""
    stays = signed(graph.node[i ^ 1])
    leaves, comes, opposite = signed(graph.node[i]), signed(graph.node[j]), signed(graph.node[j ^ 1])
    if stays == opposite:  # two ties of one node change places, which even a complete graph allows
        return leaves != comes and stays != leaves and stays != comes
    return _can_join(graph, stays, comes) and _can_join(graph, opposite, leaves)


@step
def swap(graph: Graph, i: int, j: int) -> None:
    """Let two ends, of different ties, exchange their nodes."""
    ends = (i, j, i ^ 1, j ^ 1)
    for end in ends:
        _withdraw(graph, end)
    graph.node[i], graph.node[j] = graph.node[j], graph.node[i]
    graph.stub[i], graph.stub[j] = graph.stub[j], graph.stub[i]
    for end in ends:
        graph.end[graph.stub[end]] = end
        graph.neighbour[graph.stub[end]] = graph.node[end ^ 1]
        _enter(graph, end)


@step
def _tangled(graph: Graph, end: int) -> bool:
    a, b = signed(graph.node[end]), signed(graph.node[end ^ 1])
    return bool(a == b or find(graph, a, b) != graph.stub[end])


def untangle(graph: Graph, group: Index, rng: np.random.Generator) -> int:
    """Swap ends inside their groups to undo loops and double ties. Return the number that remain."""
    return _untangle(graph, group, offsets(np.bincount(group)), grouped(group), new_random_state(rng))


@hot
def _untangle(graph: Graph, group: Index, groups: Ints, grouped_ends: Ints, random: RandomState) -> int:
    remaining = 0
    for tie in range(len(graph.node) // 2):
        i = 2 * tie
        for _ in range(_TRIES):
            if not (_tangled(graph, i) or _tangled(graph, i ^ 1)):
                break
            i ^= below(random, 2)
            j = grouped_ends[groups[group[i]] + below(random, groups[group[i] + 1] - groups[group[i]])]
            if i >> 1 != j >> 1 and _can_join(graph, signed(graph.node[i ^ 1]), signed(graph.node[j])):
                swap(graph, i, signed(j))
                i = j  # in a dense graph the tangle may only have moved, so follow it
        else:
            remaining += 1
    return remaining
