"""What a swap of two ends would do to the statistics of a wiring, found without making it."""

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.weave.bits import lowest_bit
from tempoloom.models.generators.weave.wiring.graph import Graph, degree_of
from tempoloom.models.generators.weave.wiring.statistics import (
    LONE_DEGREE,
    MISRANKING,
    Census,
    add_lone,
    add_tie,
    add_triangles,
    grow,
    load,
    reseason,
)
from tempoloom.models.graph.arrays import Doubles


@step
def foresee_nodes(graph: Graph, census: Census, i: int, j: int, change: Doubles) -> None:
    """Add what swapping ends i and j would do to the statistics before TRIANGLES."""
    first = census.nodes[graph.node[i]]
    was = first.lone
    first.lone = _exchange(graph, census, i, j, change)  # the two nodes may be tied to each other
    _exchange(graph, census, j, i, change)
    first.lone = was


@step
def foresee_triangles(graph: Graph, census: Census, i: int, j: int, change: Doubles) -> int:
    """Add what the swap would do to the other statistics. Give the work that it took."""
    work = 0
    for end, other in ((i, j), (j, i)):
        stays, leaves = signed(graph.node[end ^ 1]), signed(graph.node[end])
        comes, opposite = signed(graph.node[other]), signed(graph.node[other ^ 1])
        work += add_triangles(graph, census, end >> 1, stays, leaves, comes, comes, -1.0, change)
        work += add_triangles(graph, census, end >> 1, stays, comes, leaves, opposite, 1.0, change)
    return work


@step
def record(graph: Graph, census: Census, i: int, j: int, spare: Doubles) -> None:
    """Update the tables, just before ends i and j are swapped. `spare` is written to."""
    for end, other in ((i, j), (j, i)):
        node, old, new = signed(graph.node[end]), end >> 1, other >> 1
        differing = census.plans[old].snapshots ^ census.plans[new].snapshots
        while differing:
            snapshot = lowest_bit(differing)
            differing &= differing - 1
            load(graph, census, node, snapshot, 2 * (census.plans[new].snapshots >> snapshot & 1) - 1)
        reseason(census, node, end, other, True, spare)
        census.nodes[node].events += census.plans[new].events - census.plans[old].events


@step
def _misranking(census: Census, node: int, events: int) -> int:
    distance = -census.nodes[node].rank
    for threshold in census.thresholds:
        distance += events > threshold
    return int(distance * distance)


@step
def _exchange(graph: Graph, census: Census, end: int, other: int, change: Doubles) -> int:
    """The node at `end` gives up that plan for the one at `other`. Give what its `lone` would be."""
    node, old, new = signed(graph.node[end]), end >> 1, other >> 1
    was = lone = census.nodes[node].lone
    small = degree_of(graph, node) <= LONE_DEGREE
    differing = census.plans[old].snapshots ^ census.plans[new].snapshots
    while differing:
        snapshot = lowest_bit(differing)
        differing &= differing - 1
        gains = census.plans[new].snapshots >> snapshot & 1
        degree = census.load[node, snapshot] + gains - 1
        grow(census, degree, snapshot, 2 * gains - 1, change)
        lone = lone & ~(1 << snapshot) | (small and degree + gains == 1) << snapshot
    if was | lone:
        add_lone(was & census.plans[old].snapshots & census.nodes[graph.node[end ^ 1]].lone, -1.0, change)
        add_lone(lone & census.plans[new].snapshots & census.nodes[graph.node[other ^ 1]].lone, 1.0, change)
        for seat in range(graph.seats[node], graph.seats[node + 1] if was != lone else 0):
            flipped = (was ^ lone) & census.nodes[graph.neighbour[seat]].lone
            if flipped and graph.end[seat] != end:
                flipped &= census.plans[graph.end[seat] >> 1].snapshots
                add_lone(flipped & was, -1.0, change)
                add_lone(flipped & lone, 1.0, change)
    reseason(census, node, end, other, False, change)
    before = census.nodes[node].events
    after = before + census.plans[new].events - census.plans[old].events
    change[MISRANKING] += _misranking(census, node, after) - _misranking(census, node, signed(before))
    add_tie(graph, census, old, node, signed(graph.node[end ^ 1]), -1.0, change)
    add_tie(graph, census, new, node, signed(graph.node[other ^ 1]), 1.0, change)
    return int(lone)
