"""Proposals for wiring: which two ends of one crowd might exchange their nodes."""

from typing import NamedTuple

from tempoloom.models.compiled import signed, step
from tempoloom.models.generators.weave.bits import count_bits
from tempoloom.models.generators.weave.wiring.graph import Graph, can_join, degree_of
from tempoloom.models.generators.weave.wiring.statistics import Census
from tempoloom.models.graph.arrays import Index, Ints
from tempoloom.models.graph.random import Dice, below

_PICKS = 4
"""A choice is the best of up to so many draws."""


class Crowds(NamedTuple):
    of_end: Index
    of_seat: Index
    """Ascending for each node. A seat's crowd never changes while annealing."""
    starts: Ints
    ends: Index
    """Crowd by crowd."""


@step
def partner(graph: Graph, census: Census, crowds: Crowds, i: int, dice: Dice) -> int:
    """An end that may be swapped with i, or -1. It tends to close a triangle or to stay in a community."""
    picks, stays = 1 + below(dice, _PICKS), signed(graph.node[i ^ 1])
    way, j = below(dice, 8), -1
    if way < 2:
        j = _sibling(graph, crowds, i, dice)
    elif way < 5:
        j = _friend_of_friend(graph, census, crowds, i, picks, dice)
    if j < 0:
        start, stop = crowds.starts[crowds.of_end[i]], crowds.starts[crowds.of_end[i] + 1]
        for _ in range(picks):
            j = crowds.ends[start + below(dice, stop - start)]
            if census.nodes[graph.node[j]].community == census.nodes[stays].community:
                break
    leaves, comes, opposite = signed(graph.node[i]), signed(graph.node[j]), signed(graph.node[j ^ 1])
    if stays == opposite:  # two ties of one node exchange their plans, which even a complete graph allows
        return j if leaves != comes and stays != leaves and stays != comes else -1
    return j if can_join(graph, stays, comes) and can_join(graph, opposite, leaves) else -1


@step
def _sibling(graph: Graph, crowds: Crowds, i: int, dice: Dice) -> int:
    """An end in the crowd of i that faces the same node, or -1. Like plans have seats close together."""
    node, seat = graph.node[i ^ 1], graph.seat[i ^ 1]
    start, stop = max(graph.seats[node], seat - 8), min(graph.seats[node + 1], seat + 9)
    for _ in range(4):
        j = graph.end[start + below(dice, stop - start)] ^ 1
        if j != i and crowds.of_end[j] == crowds.of_end[i]:
            return int(j)
    return -1


@step
def _friend_of_friend(graph: Graph, census: Census, crowds: Crowds, i: int, picks: int, dice: Dice) -> int:
    """An end in the crowd of i whose node is two steps from the far end of i, or -1."""
    start, crowd, seasons = signed(graph.node[i ^ 1]), crowds.of_end[i], census.plans[i >> 1].seasons
    friend = _friend(graph, census, start, seasons, picks, dice)
    for _ in range(4):
        node = _friend(graph, census, friend, seasons, picks, dice)
        low, size = graph.seats[node], degree_of(graph, node)
        while size > 1:
            half = size >> 1
            low += half * (crowds.of_seat[low + half - 1] < crowd)
            size -= half
        if crowds.of_seat[low] == crowd and node != start and node != graph.node[i]:
            high = low + 1
            while high < min(graph.seats[node + 1], low + 32) and crowds.of_seat[high] == crowd:
                high += 1
            return int(graph.end[low + below(dice, high - low)])
    return -1


@step
def _friend(graph: Graph, census: Census, node: int, seasons: int, picks: int, dice: Dice) -> int:
    """Of a few random neighbours, the one whose tie is busiest in the given seasons."""
    best, most = 0, -1
    for _ in range(picks):
        seat = graph.seats[node] + below(dice, degree_of(graph, node))
        plan = census.plans[graph.end[seat] >> 1]
        overlap = count_bits(plan.seasons & seasons) * plan.events
        if overlap > most:
            best, most = graph.neighbour[seat], overlap
    return best
