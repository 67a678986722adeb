"""Proposals for wiring: which two ends of one group might exchange their nodes."""

from typing import NamedTuple

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.weave.bits import count_bits
from tempoloom.models.generators.weave.wiring.graph import Graph, can_join, degree_of
from tempoloom.models.generators.weave.wiring.statistics import Tables
from tempoloom.models.graph.arrays import Index, Ints
from tempoloom.models.graph.random import RandomState, below

_PICKS = 4
"""A choice is the best of up to so many draws."""


class StubGroups(NamedTuple):
    of_end: Index
    of_seat: Index
    """Ascending for each node. A seat's group never changes while annealing."""
    starts: Ints
    ends: Index
    """Group by group."""
    place: Index
    """Per end, in `ends`."""


@step
def partner(graph: Graph, tables: Tables, groups: StubGroups, i: int, random: RandomState) -> int:
    """An end that may be swapped with i, or -1. It tends to close a triangle or to stay in a community."""
    picks, stays = 1 + below(random, _PICKS), signed(graph.node[i ^ 1])
    way, j = below(random, 8), -1
    if len(tables.earlier_events) and below(random, 3) == 0:
        j = _earlier_partner(graph, tables, groups, i, random)
    elif way < 2:
        j = _sibling(graph, groups, i, random)
    elif way < 5:
        j = _friend_of_friend(graph, tables, groups, i, picks, random)
    if j < 0:
        start, stop = groups.starts[groups.of_end[i]], groups.starts[groups.of_end[i] + 1]
        for _ in range(picks):
            j = groups.ends[start + below(random, stop - start)]
            if tables.nodes[graph.node[j]].community == tables.nodes[stays].community:
                break
    return j if _can_swap(graph, i, j) else -1


@step
def stranger(graph: Graph, tables: Tables, groups: StubGroups, i: int, random: RandomState) -> int:
    """An end of any group that may be swapped with i, or -1. Its plan differs only in when it is active.

    It belongs to a node of i's group, and so to the same side of the same component.
    """
    start, stop = groups.starts[groups.of_end[i]], groups.starts[groups.of_end[i] + 1]
    node = signed(graph.node[groups.ends[start + below(random, stop - start)]])
    j = signed(graph.end[graph.seats[node] + below(random, degree_of(graph, node))])
    ours, theirs = tables.plans[i >> 1], tables.plans[j >> 1]
    alike = ours.events < 2 * theirs.events < 4 * ours.events and _ways(ours.ways, i) == _ways(theirs.ways, j)
    return j if alike and _can_swap(graph, i, j) else -1


@step
def _ways(ways: int, end: int) -> int:
    return 3 if ways == 3 else ways >> (end & 1) & 1


@step
def trade_groups(groups: StubGroups, i: int, j: int) -> None:
    """Let two ends that have been swapped take the groups of their new seats."""
    groups.of_end[i], groups.of_end[j] = groups.of_end[j], groups.of_end[i]
    groups.place[i], groups.place[j] = groups.place[j], groups.place[i]
    groups.ends[groups.place[i]], groups.ends[groups.place[j]] = i, j


@step
def _can_swap(graph: Graph, i: int, j: int) -> bool:
    stays = signed(graph.node[i ^ 1])
    leaves, comes, opposite = signed(graph.node[i]), signed(graph.node[j]), signed(graph.node[j ^ 1])
    if stays == opposite:  # two ties of one node exchange their plans, which even a complete graph allows
        return leaves != comes and stays != leaves and stays != comes
    return can_join(graph, stays, comes) and can_join(graph, opposite, leaves)


@step
def _sibling(graph: Graph, groups: StubGroups, i: int, random: RandomState) -> int:
    """An end in the group of i that faces the same node, or -1. Like plans have seats close together."""
    node, seat = graph.node[i ^ 1], graph.seat[i ^ 1]
    start, stop = max(graph.seats[node], seat - 8), min(graph.seats[node + 1], seat + 9)
    for _ in range(4):
        j = graph.end[start + below(random, stop - start)] ^ 1
        if j != i and groups.of_end[j] == groups.of_end[i]:
            return int(j)
    return -1


@step
def _friend_of_friend(
    graph: Graph, tables: Tables, groups: StubGroups, i: int, picks: int, random: RandomState
) -> int:
    """An end in the group of i whose node is two steps from the far end of i, or -1."""
    start, group, phases = signed(graph.node[i ^ 1]), groups.of_end[i], tables.plans[i >> 1].phases
    friend = _friend(graph, tables, start, phases, picks, random)
    for _ in range(4):
        node = _friend(graph, tables, friend, phases, picks, random)
        end = _end_in(graph, groups, node, group, random)
        if end >= 0 and node != start and node != graph.node[i]:
            return end
    return -1


@step
def _earlier_partner(graph: Graph, tables: Tables, groups: StubGroups, i: int, random: RandomState) -> int:
    """An end in the group of i whose node was tied to the far end of i in the cycle before, or -1."""
    earlier, start = tables.earlier, signed(graph.node[i ^ 1])
    for _ in range(min(degree_of(earlier, start), 4)):
        node = signed(earlier.neighbour[earlier.seats[start] + below(random, degree_of(earlier, start))])
        end = _end_in(graph, groups, node, groups.of_end[i], random)
        if end >= 0 and node != graph.node[i]:
            return end
    return -1


@step
def _end_in(graph: Graph, groups: StubGroups, node: int, group: int, random: RandomState) -> int:
    """One of a node's ends in a group, or -1."""
    low, size = graph.seats[node], degree_of(graph, node)
    while size > 1:
        half = size >> 1
        low += half * (groups.of_seat[low + half - 1] < group)
        size -= half
    if groups.of_seat[low] != group:
        return -1
    high = low + 1
    while high < min(graph.seats[node + 1], low + 32) and groups.of_seat[high] == group:
        high += 1
    return int(graph.end[low + below(random, high - low)])


@step
def _friend(graph: Graph, tables: Tables, node: int, phases: int, picks: int, random: RandomState) -> int:
    """Of a few random neighbours, the one whose tie is busiest in the given phases."""
    best, most = 0, -1
    for _ in range(picks):
        seat = graph.seats[node] + below(random, degree_of(graph, node))
        plan = tables.plans[graph.end[seat] >> 1]
        overlap = count_bits(plan.phases & phases) * plan.events
        if overlap > most:
            best, most = graph.neighbour[seat], overlap
    return best
