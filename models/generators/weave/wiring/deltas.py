"""What a swap of two ends would do to the statistics of a wiring, found without making it."""

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.weave.bits import lowest_bit
from tempoloom.models.generators.weave.wiring.graph import Graph, degree_of
from tempoloom.models.generators.weave.wiring.statistics import (
    LONE_DEGREE,
    MISRANKING,
    Tables,
    add_lone,
    add_strength,
    add_tie,
    add_triangles,
    exchange_mass,
    grow,
    load,
)
from tempoloom.models.graph.arrays import Doubles


@step
def delta_nodes(graph: Graph, tables: Tables, i: int, j: int, change: Doubles) -> None:
    """Add what swapping ends i and j would do to the statistics before TRIANGLES."""
    first = tables.nodes[graph.node[i]]
    was = first.lone
    first.lone = _exchange(graph, tables, i, j, change)  # the two nodes may be tied to each other
    _exchange(graph, tables, j, i, change)
    first.lone = was


@step
def delta_triangles(graph: Graph, tables: Tables, i: int, j: int, change: Doubles) -> int:
    """Add what the swap would do to the other statistics. Return the work that it took."""
    work = 0
    for end, other in ((i, j), (j, i)):
        stays, leaves = signed(graph.node[end ^ 1]), signed(graph.node[end])
        comes, opposite = signed(graph.node[other]), signed(graph.node[other ^ 1])
        work += add_triangles(graph, tables, end >> 1, stays, leaves, comes, comes, -1.0, change)
        work += add_triangles(graph, tables, end >> 1, stays, comes, leaves, opposite, 1.0, change)
    return work


@step
def record(graph: Graph, tables: Tables, i: int, j: int, spare: Doubles) -> None:
    """Update the tables, just before ends i and j are swapped. `spare` is written to."""
    for end, other in ((i, j), (j, i)):
        node, old, new = signed(graph.node[end]), end >> 1, other >> 1
        differing = tables.plans[old].snapshots ^ tables.plans[new].snapshots
        while differing:
            snapshot = lowest_bit(differing)
            differing &= differing - 1
            load(graph, tables, node, snapshot, 2 * (tables.plans[new].snapshots >> snapshot & 1) - 1)
        exchange_mass(tables, node, end, other, True, spare)
        tables.nodes[node].events += tables.plans[new].events - tables.plans[old].events
        tables.nodes[node].squares += _more_squares(tables, old, new)


@step
def _more_squares(tables: Tables, old: int, new: int) -> float:
    return float(tables.plans[new].events) ** 2 - float(tables.plans[old].events) ** 2


@step
def _misranking(tables: Tables, node: int, events: int) -> int:
    distance = -tables.nodes[node].rank
    for threshold in tables.thresholds:
        distance += events > threshold
    return int(distance * distance)


@step
def _exchange(graph: Graph, tables: Tables, end: int, other: int, change: Doubles) -> int:
    """The node at `end` gives up that plan for the one at `other`. Return what its `lone` would be."""
    node, old, new = signed(graph.node[end]), end >> 1, other >> 1
    was = lone = tables.nodes[node].lone
    small = degree_of(graph, node) <= LONE_DEGREE
    differing = tables.plans[old].snapshots ^ tables.plans[new].snapshots
    while differing:
        snapshot = lowest_bit(differing)
        differing &= differing - 1
        gains = tables.plans[new].snapshots >> snapshot & 1
        degree = tables.load[node, snapshot] + gains - 1
        grow(tables, degree, snapshot, 2 * gains - 1, change)
        lone = lone & ~(1 << snapshot) | (small and degree + gains == 1) << snapshot
    if was | lone:
        add_lone(was & tables.plans[old].snapshots & tables.nodes[graph.node[end ^ 1]].lone, -1.0, change)
        add_lone(lone & tables.plans[new].snapshots & tables.nodes[graph.node[other ^ 1]].lone, 1.0, change)
        for seat in range(graph.seats[node], graph.seats[node + 1] if was != lone else 0):
            flipped = (was ^ lone) & tables.nodes[graph.neighbour[seat]].lone
            if flipped and graph.end[seat] != end:
                flipped &= tables.plans[graph.end[seat] >> 1].snapshots
                add_lone(flipped & was, -1.0, change)
                add_lone(flipped & lone, 1.0, change)
    exchange_mass(tables, node, end, other, False, change)
    before = tables.nodes[node].events
    after = before + tables.plans[new].events - tables.plans[old].events
    if after != before:
        change[MISRANKING] += _misranking(tables, node, after) - _misranking(tables, node, signed(before))
        squares = tables.nodes[node].squares
        add_strength(graph, node, signed(before), squares, -1.0, change)
        add_strength(graph, node, after, squares + _more_squares(tables, old, new), 1.0, change)
    add_tie(graph, tables, old, node, signed(graph.node[end ^ 1]), -1.0, change)
    add_tie(graph, tables, new, node, signed(graph.node[other ^ 1]), 1.0, change)
    return int(lone)
