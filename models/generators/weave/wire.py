"""Wiring: give every plan two nodes, by annealing toward the real graph's statistics."""

from typing import NamedTuple

import numpy as np

from tempoloom.models import progress
from tempoloom.models.compiled import hot, step
from tempoloom.models.generators.weave import census as stat
from tempoloom.models.generators.weave.census import Census, foresee_nodes, foresee_triangles, record
from tempoloom.models.generators.weave.clock import SEASONS
from tempoloom.models.generators.weave.graph import Graph, can_join, degree_of, new_graph, swap, untangle
from tempoloom.models.generators.weave.ledger import Ledger, clear, commit, cost, new_ledger
from tempoloom.models.generators.weave.pattern import Pattern, Side
from tempoloom.models.generators.weave.primitives import (
    Dice,
    Doubles,
    Index,
    below,
    grouped,
    new_dice,
    offsets,
    shuffle_groups,
    uniform,
)
from tempoloom.models.log import Ints

TUNE = dict(rounds=24, k0=3.0, k1=300.0, work=2000, base=1e8, slack=6.0, fof=0.5)
_PROPOSAL_WORK = 60
"""A proposal's fixed cost, in the unit of all work here: one look into a node's hash table."""
_GAUGED = 1000


class Crowds(NamedTuple):
    of_end: Index
    starts: Ints
    ends: Index
    of_seat: Index
    """Ascending for each node. A seat's crowd never changes while annealing."""


def measure(pattern: Pattern, node: Index) -> Doubles:
    """The statistics of a wiring, given as a node per end."""
    ends = np.flatnonzero(pattern.side != Side.LOOP)
    if not len(ends):
        return np.zeros(stat.STATISTICS)
    graph = new_graph(node[ends], len(pattern.community))
    return stat.count(graph, _census(pattern, graph))


def closure(pattern: Pattern, node: Index) -> Doubles:
    """Per plan that is not a loop, the share of the triangles and the clustering that rests on it."""
    ends = np.flatnonzero(pattern.side != Side.LOOP)
    if not len(ends):
        return np.zeros(0)
    graph = new_graph(node[ends], len(pattern.community))
    return stat.closure(graph, _census(pattern, graph))


def wire(pattern: Pattern, effort: float, rng: np.random.Generator) -> Index:
    """Draw a node for each end."""
    node = np.empty(len(pattern.crowd), np.int32)
    ends = shuffle_groups(pattern.crowd + 1, rng)
    node[ends[pattern.crowd[ends] >= 0]] = pattern.members
    count = np.count_nonzero(pattern.side != Side.LOOP)  # loops come last
    node[count + 1 :: 2] = node[count::2]
    if count:
        node[:count] = _wire_ties(pattern, node[:count], effort, rng)
    return node


def _wire_ties(pattern: Pattern, node: Index, effort: float, rng: np.random.Generator) -> Index:
    crowd, side, dice = pattern.crowd[: len(node)], pattern.side[: len(node)].astype(np.int32), new_dice(rng)
    graph = new_graph(node, len(pattern.community))
    for group in (crowd, crowd, side, side):
        if not untangle(graph, group, offsets(np.bincount(group)), grouped(group).astype(np.int32), dice):
            break
    by_crowd = grouped(crowd).astype(np.int32)
    graph = new_graph(graph.node, len(pattern.community), by_crowd)
    crowds = Crowds(crowd, offsets(np.bincount(crowd)), by_crowd, crowd[graph.end])
    _anneal(graph, _census(pattern, graph), crowds, pattern.shape, effort, dice)
    return graph.node


def _census(pattern: Pattern, graph: Graph) -> Census:
    tied = pattern.arcs < len(graph.node)
    season = pattern.epoch_start[tied] * SEASONS // len(pattern.arcs)
    return stat.new_census(graph, pattern.arcs[tied].astype(np.int64) >> 1, season, pattern.community)


def _anneal(graph: Graph, census: Census, crowds: Crowds, target: Doubles, effort: float, dice: Dice) -> None:
    ledger = new_ledger(stat.count(graph, census) - target, np.zeros(stat.STATISTICS))
    moments = np.zeros((2, stat.STATISTICS))
    ties = len(census.plans)
    work = min(TUNE["work"] * ties + effort * TUNE["base"], 100_000 * ties)
    cursor = 0
    for done, firmness in enumerate(np.geomspace(TUNE["k0"], TUNE["k1"], TUNE["rounds"])):
        progress.report("wiring", done / TUNE["rounds"])
        _gauge(graph, census, crowds, ledger, moments, min(_GAUGED, ties) * (1 if done else 4), dice)
        ledger.weight[:] = firmness * _weights(target, ledger.excess, moments)
        cursor = _sweep(
            graph,
            census,
            crowds,
            ledger,
            cursor,
            int(work / TUNE["rounds"]),
            TUNE["slack"],
            TUNE["fof"],
            dice,
        )
    TUNE["last"] = (target, ledger.excess)


def _weights(target: Doubles, excess: Doubles, moments: Doubles) -> Doubles:
    """Weights under which a typical swap costs as much as the relative error of what it changes."""
    stride = (moments[1] + 1) / (moments[0] + 1)
    size = target + 3 * stride
    importance = np.ones(stat.STATISTICS)
    importance[stat.DEGREE_PRODUCTS : stat.ACTIVE_TRIANGLES] = 4
    importance[stat.DEGREE_PRODUCTS] = 10
    importance[stat.NODES : stat.WEDGES] = 3
    return importance / (size * stride)


@step
def _friend_of_friend(graph: Graph, crowds: Crowds, i: int, dice: Dice) -> int:
    """An end in the crowd of i whose node would close a triangle with the far end of i, or -1."""
    start = graph.node[i ^ 1]
    for _ in range(8):
        friend = graph.neighbour[graph.seats[start] + below(dice, degree_of(graph, start))]
        node = graph.neighbour[graph.seats[friend] + below(dice, degree_of(graph, friend))]
        low, size = graph.seats[node], degree_of(graph, node)
        while size > 1:
            half = size >> 1
            low += half * (crowds.of_seat[low + half - 1] < crowds.of_end[i])
            size -= half
        if crowds.of_seat[low] == crowds.of_end[i] and node != start and node != graph.node[i]:
            high = low + 1
            while high < min(graph.seats[node + 1], low + 32) and crowds.of_seat[high] == crowds.of_end[i]:
                high += 1
            return int(graph.end[low + below(dice, high - low)])
    return -1


@step
def _partner(graph: Graph, crowds: Crowds, i: int, fof: float, dice: Dice) -> int:
    """An end that may be swapped with i, or -1."""
    j = _friend_of_friend(graph, crowds, i, dice) if uniform(dice) < fof else -1
    if j < 0:
        start, stop = crowds.starts[crowds.of_end[i]], crowds.starts[crowds.of_end[i] + 1]
        j = crowds.ends[start + below(dice, stop - start)]
    x, y, a, b = graph.node[i], graph.node[j], graph.node[i ^ 1], graph.node[j ^ 1]
    return j if can_join(graph, a, y) and can_join(graph, b, x) else -1


@hot
def _gauge(
    graph: Graph, census: Census, crowds: Crowds, ledger: Ledger, moments: Doubles, tries: int, dice: Dice
) -> None:
    """Sum the sizes, and the squares, of the changes that some swaps would make."""
    for _ in range(tries):
        i = below(dice, len(graph.node))
        j = _partner(graph, crowds, i, 0.5, dice)
        if j >= 0:
            clear(ledger, 0, stat.STATISTICS)
            foresee_nodes(graph, census, i, j, ledger.change)
            foresee_triangles(graph, census, i, j, ledger.change)
            for k in range(stat.STATISTICS):
                moments[0, k] += abs(ledger.change[k])
                moments[1, k] += ledger.change[k] ** 2


@hot
def _sweep(
    graph: Graph,
    census: Census,
    crowds: Crowds,
    ledger: Ledger,
    cursor: int,
    work: int,
    slack: float,
    fof: float,
    dice: Dice,
) -> int:
    """Make Metropolis steps, end after end, until the work is spent. Give the place to go on from."""
    while work > 0:
        work -= _PROPOSAL_WORK
        cursor = cursor + 1 if cursor + 1 < len(crowds.ends) else 0
        i = np.int64(crowds.ends[cursor])
        j = _partner(graph, crowds, i, fof, dice)
        if j < 0:
            continue
        clear(ledger, 0, stat.STATISTICS)
        foresee_nodes(graph, census, i, j, ledger.change)
        allowance = -np.log(uniform(dice)) - cost(ledger, 0, stat.TRIANGLES)
        if allowance < -slack:
            continue
        work -= foresee_triangles(graph, census, i, j, ledger.change)
        if cost(ledger, stat.TRIANGLES, stat.STATISTICS) < allowance:
            commit(ledger)
            record(graph, census, i, j)
            swap(graph, i, j)
    return cursor
