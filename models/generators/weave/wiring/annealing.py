"""Wiring: give every plan two nodes, by annealing toward the real graph's statistics."""

from functools import partial
from itertools import pairwise

import numpy as np

from tempoloom.models import progress
from tempoloom.models.compiled import hot, signed
from tempoloom.models.generators.weave.residuals import Ledger, clear, commit, cost, new_ledger
from tempoloom.models.generators.weave.state import Pattern
from tempoloom.models.generators.weave.wiring import statistics as stat
from tempoloom.models.generators.weave.wiring.deltas import foresee_nodes, foresee_triangles, record
from tempoloom.models.generators.weave.wiring.graph import Graph, new_graph, swap, untangle
from tempoloom.models.generators.weave.wiring.proposals import Crowds, partner
from tempoloom.models.generators.weave.wiring.shards import Province, cut_provinces
from tempoloom.models.generators.weave.wiring.statistics import Census, new_census
from tempoloom.models.graph.arrays import Doubles, Index, grouped, offsets, shuffle_groups
from tempoloom.models.graph.random import Dice, new_dice, uniform
from tempoloom.models.parallel import in_parallel

_FIRMNESS = np.geomspace(1, 100, 24)
"""The inverse temperature of each round."""
_GAUGED = 500
"""Swaps per round that are only measured."""
_RANK_CORRELATION = 0.9
"""How well nodes are made to keep their rank of activity. More would say more about their ties."""
_SLACK = 6.0
"""A swap that loses more than this before its triangles are counted is given up."""

# Work is counted in looks into a node's hash table, and not in seconds, so that results are repeatable.
_PROPOSAL_WORK = 60
_MOST_WORK_PER_PROPOSAL = 5000
"""On average. Only a tie between two huge hubs comes near it."""
_WORK = 1.5e8
"""What a network gets however few its ties, up to the limit per tie."""
_MOST_WORK_PER_TIE = 100_000
_PROPOSALS_PER_TIE, _WORK_PER_TIE = 7, 2500
"""Beyond `_WORK`, annealing goes on until it reaches either of these."""

_IMPORTANCE = np.ones(stat.STATISTICS)
_IMPORTANCE[stat.NODES : stat.WEDGES] = 3
_IMPORTANCE[stat.DEGREE_PRODUCTS : stat.ACTIVE_TRIANGLES] = 4
_IMPORTANCE[stat.DEGREE_PRODUCTS] = 10
_IMPORTANCE[[stat.TIES_INSIDE, stat.MISRANKING]] = 20
_IMPORTANCE[stat.EVENTS_INSIDE] = 200
_TRIANGLE_COUNTS = np.r_[stat.TRIANGLES, stat.ACTIVE_TRIANGLES : stat.TRIANGLE_MASS]


def measure(pattern: Pattern, node: Index) -> Doubles:
    """[province, statistic]: the targets of wiring, from the real node of each end."""
    targets = np.zeros((len(pattern.provinces) - 1, stat.STATISTICS))
    for target, province in zip(targets, cut_provinces(pattern, node), strict=True):
        graph = new_graph(province.node)
        target[:] = stat.count(graph, new_census(province, graph))
        target[stat.MISRANKING] = 2 * (1 - _RANK_CORRELATION) * len(province.rank) * province.rank.var()
    return targets


def closure(pattern: Pattern, node: Index) -> Doubles:
    """Per plan that is not a loop, the share of the triangles and the clustering that rests on it."""
    parts = [np.zeros((2, 0))]
    for province in cut_provinces(pattern, node):
        graph = new_graph(province.node)
        parts.append(stat.closure(graph, new_census(province, graph)))
    both = np.hstack(parts)
    return np.asarray(np.mean(3 * both / np.maximum(both.sum(axis=1, keepdims=True), 1e-9), axis=0))


def wire(pattern: Pattern, effort: float, rng: np.random.Generator) -> Index:
    """Draw a node for each end. `effort` is the share of `_WORK` to use."""
    node, tied = np.empty(len(pattern.crowd), np.int32), pattern.provinces[-1]
    ends = shuffle_groups(pattern.crowd + 1, rng)
    node[ends[pattern.crowd[ends] >= 0]] = pattern.members
    node[tied + 1 :: 2] = node[tied::2]
    tasks = [
        partial(_wire_province, province, target, effort * len(province.node) / tied, rng.spawn(1)[0])
        for province, target in zip(cut_provinces(pattern, node), pattern.shape, strict=True)
    ]
    for (start, stop), wired in zip(pairwise(pattern.provinces), in_parallel(tasks), strict=True):
        node[start:stop] = wired
        progress.report("wiring", stop / tied)
    return node


def _wire_province(province: Province, target: Doubles, effort: float, rng: np.random.Generator) -> Index:
    graph, crowds = _start(province, rng)
    _anneal(graph, new_census(province, graph), crowds, target, effort, rng)
    return province.nodes[graph.node]


def _start(province: Province, rng: np.random.Generator) -> tuple[Graph, Crowds]:
    """Rid a random wiring of loops and double ties, inside the crowds as far as that can be done."""
    crowd, side = province.crowd, province.side
    ends = grouped(crowd).astype(np.int32)
    graph = new_graph(province.node, ends)
    for group in (crowd, crowd, side, side):
        if not untangle(
            graph, group, offsets(np.bincount(group)), grouped(group).astype(np.int32), new_dice(rng)
        ):
            break
    if group is side:  # nodes have changed crowds, so their seats are out of order
        graph = new_graph(graph.node, ends)
    return graph, Crowds(crowd, crowd[graph.end], offsets(np.bincount(crowd)), ends)


def _anneal(
    graph: Graph, census: Census, crowds: Crowds, target: Doubles, effort: float, rng: np.random.Generator
) -> None:
    ledger = new_ledger(stat.count(graph, census) - target)
    moments, dice, ties = np.zeros((2, stat.STATISTICS)), new_dice(rng), len(census.plans)
    # Most statistics rest on the heavy plans, so their ends are visited more often.
    visits = crowds.ends.repeat(np.rint(np.sqrt(census.plans["events"][crowds.ends >> 1])).astype(np.int64))
    least = min(effort * _WORK, _MOST_WORK_PER_TIE * ties)
    pace = _try(graph, census, crowds, ledger, rng.choice(visits, 8 * min(_GAUGED, ties)), moments, dice)
    for done, firmness in enumerate(_FIRMNESS):
        progress.report("wiring", done / len(_FIRMNESS))
        _try(graph, census, crowds, ledger, rng.choice(visits, min(_GAUGED, ties)), moments, dice)
        ledger.weight[:] = firmness * _weights(target, ledger.excess, moments)
        budget = max(least, ties * min(_PROPOSALS_PER_TIE * pace, _WORK_PER_TIE)) / len(_FIRMNESS)
        # A round goes through the crowds in order, which keeps its reads close together.
        chosen = visits[np.sort(rng.integers(len(visits), size=int(budget / pace) + 1))]
        pace = _try(graph, census, crowds, ledger, chosen, moments[:0], dice)


def _weights(target: Doubles, excess: Doubles, moments: Doubles) -> Doubles:
    """Weights under which a typical swap costs as much as the relative error of what it changes."""
    stride = (moments[1] + 1) / (moments[0] + 1)
    # One tie between two hubs makes hundreds of triangles, and would let single ones count for nothing.
    stride[_TRIANGLE_COUNTS] = np.minimum(stride, 1 + target / 100)[_TRIANGLE_COUNTS]
    weight: Doubles = _IMPORTANCE / ((target + 3 * stride) * stride)
    weight[stat.MISRANKING] *= excess[stat.MISRANKING] > 0  # its target is a ceiling
    return weight


@hot
def _try(
    graph: Graph, census: Census, crowds: Crowds, ledger: Ledger, ends: Index, moments: Doubles, dice: Dice
) -> float:
    """Make a Metropolis step from each of some ends. Give the mean work that one took.

    If `moments` has rows, make no swap, and only add up the sizes and the squares of the changes.
    """
    work, gauging = 0, len(moments) > 0
    for end in ends:
        i = signed(end)
        j = partner(graph, census, crowds, i, dice)
        if j < 0:
            continue
        clear(ledger)
        foresee_nodes(graph, census, i, j, ledger.change)
        allowance = -np.log(uniform(dice)) - cost(ledger, 0, stat.TRIANGLES)
        if allowance < -_SLACK and not gauging:
            continue
        work += foresee_triangles(graph, census, i, j, ledger.change)
        if work > _MOST_WORK_PER_PROPOSAL * len(ends):
            break
        if gauging:
            for k in range(stat.STATISTICS):
                moments[0, k] += abs(ledger.change[k])
                moments[1, k] += ledger.change[k] ** 2
        elif cost(ledger, stat.TRIANGLES, stat.STATISTICS) < allowance:
            commit(ledger)
            record(graph, census, i, j, ledger.change)
            swap(graph, i, j)
    return _PROPOSAL_WORK + work / len(ends)
