"""Proposals for wiring: which two ends of one group might exchange their nodes."""

from typing import NamedTuple

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.search.graph import Graph, degree_of
from tempoloom.models.generators.weave.bits import count_bits
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.graph.arrays import Index, Ints, Record, Records
from tempoloom.models.graph.random import RandomState, below

_PICKS = 4
"""A choice is the best of up to so many draws."""


class Groups(NamedTuple):
    of_end: Index
    of_stub: Index
    """Ascending for each node. A stub's group never changes while annealing."""
    starts: Ints
    ends: Index
    """Group by group."""
    place: Index
    """Per end, in `ends`."""


@step
def partner(tables: Tables, groups: Groups, i: int, random: RandomState) -> int:
    """An end in the group of i. A swap with it tends to close a triangle or to stay in a community."""
    graph = tables.graph
    picks, stays = 1 + below(random, _PICKS), signed(graph.node[i ^ 1])
    way, j = below(random, 8), -1
    if len(tables.earlier_events) and below(random, 3) == 0:
        j = _earlier_partner(graph, tables.earlier, groups, i, random)
    elif way < 2:
        j = _sibling(graph, groups, i, random)
    elif way < 5:
        j = _friend_of_friend(graph, tables.plans, groups, i, picks, random)
    if j < 0:
        start, stop = groups.starts[groups.of_end[i]], groups.starts[groups.of_end[i] + 1]
        for _ in range(picks):
            j = groups.ends[start + below(random, stop - start)]
            if tables.nodes[graph.node[j]].community == tables.nodes[stays].community:
                break
    return j


@step
def partner_across(tables: Tables, groups: Groups, i: int, random: RandomState) -> int:
    """An end of any group whose plan differs from that of i only in when it is active, or -1.

    It belongs to a node of i's group, and so to the same side of the same component.
    """
    graph = tables.graph
    start, stop = groups.starts[groups.of_end[i]], groups.starts[groups.of_end[i] + 1]
    node = signed(graph.node[groups.ends[start + below(random, stop - start)]])
    j = signed(graph.end[graph.stubs[node] + below(random, degree_of(graph, node))])
    ours, theirs = tables.plans[i >> 1], tables.plans[j >> 1]
    alike = ours.events < 2 * theirs.events < 4 * ours.events and _ways(ours, i) == _ways(theirs, j)
    return j if alike else -1


@step
def _ways(plan: Record, end: int) -> tuple[bool, bool]:
    return plan.sent[end & 1] > 0, plan.sent[~end & 1] > 0


@step
def trade_groups(groups: Groups, i: int, j: int) -> None:
    """Let two ends that have been swapped take the groups of their new stubs."""
    groups.of_end[i], groups.of_end[j] = groups.of_end[j], groups.of_end[i]
    groups.place[i], groups.place[j] = groups.place[j], groups.place[i]
    groups.ends[groups.place[i]], groups.ends[groups.place[j]] = i, j


@step
def _sibling(graph: Graph, groups: Groups, i: int, random: RandomState) -> int:
    """An end in the group of i that faces the same node, or -1. Like plans have stubs close together."""
    node, stub = graph.node[i ^ 1], graph.stub[i ^ 1]
    start, stop = max(graph.stubs[node], stub - 8), min(graph.stubs[node + 1], stub + 9)
    for _ in range(4):
        j = graph.end[start + below(random, stop - start)] ^ 1
        if j != i and groups.of_end[j] == groups.of_end[i]:
            return int(j)
    return -1


@step
def _friend_of_friend(
    graph: Graph, plans: Records, groups: Groups, i: int, picks: int, random: RandomState
) -> int:
    """An end in the group of i whose node is two steps from the far end of i, or -1."""
    start, group, epochs = signed(graph.node[i ^ 1]), signed(groups.of_end[i]), plans[i >> 1].epochs
    friend = _friend(graph, plans, start, epochs, picks, random)
    for _ in range(4):
        node = _friend(graph, plans, friend, epochs, picks, random)
        end = _end_in(graph, groups, node, group, random)
        if end >= 0 and node != start and node != graph.node[i]:
            return end
    return -1


@step
def _earlier_partner(graph: Graph, earlier: Graph, groups: Groups, i: int, random: RandomState) -> int:
    """An end in the group of i whose node was tied to the far end of i in the cycle before, or -1."""
    start = signed(graph.node[i ^ 1])
    for _ in range(min(degree_of(earlier, start), 4)):
        node = signed(earlier.neighbour[earlier.stubs[start] + below(random, degree_of(earlier, start))])
        end = _end_in(graph, groups, node, signed(groups.of_end[i]), random)
        if end >= 0 and node != graph.node[i]:
            return end
    return -1


@step
def _end_in(graph: Graph, groups: Groups, node: int, group: int, random: RandomState) -> int:
    """One of a node's ends in a group, or -1."""
    low, size = graph.stubs[node], degree_of(graph, node)
    while size > 1:
        half = size >> 1
        low += half * (groups.of_stub[low + half - 1] < group)
        size -= half
    if groups.of_stub[low] != group:
        return -1
    high = low + 1
    while high < min(graph.stubs[node + 1], low + 32) and groups.of_stub[high] == group:
        high += 1
    return int(graph.end[low + below(random, high - low)])


@step
def _friend(graph: Graph, plans: Records, node: int, epochs: int, picks: int, random: RandomState) -> int:
    """Of a few random neighbours, the one whose tie is busiest in the given epochs."""
    best, most = 0, -1
    for _ in range(picks):
        stub = graph.stubs[node] + below(random, degree_of(graph, node))
        plan = plans[graph.end[stub] >> 1]
        overlap = count_bits(plan.epochs & epochs) * plan.events
        if overlap > most:
            best, most = graph.neighbour[stub], overlap
    return best
