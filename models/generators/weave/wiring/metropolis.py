"""Metropolis steps on a wiring: each proposes a swap of two ends, prices it, and makes it or not."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed
from tempoloom.models.generators.weave.residuals import Residuals, clear, commit, cost
from tempoloom.models.generators.weave.wiring.contacts import exchange_classes
from tempoloom.models.generators.weave.wiring.deltas import delta_nodes, delta_triangles, record
from tempoloom.models.generators.weave.wiring.graph import Graph, swap
from tempoloom.models.generators.weave.wiring.proposals import StubGroups, partner, stranger, trade_groups
from tempoloom.models.generators.weave.wiring.statistics import STATISTICS, TRIANGLES, Tables
from tempoloom.models.graph.arrays import Doubles, Index
from tempoloom.models.graph.random import RandomState, uniform

_SLACK = 6.0
"""A swap that loses more than this before its triangles are counted is given up."""
_ACROSS, _TOLL = 0.25, 1.0
"""The share of swaps that leave their group, and what one must gain. Less lets nodes drift in time."""

# Work is counted in looks into a node's hash table, and not in seconds, so that results are repeatable.
_PROPOSAL_WORK = 60
_MOST_WORK_PER_PROPOSAL = 5000
"""On average. Only a tie between two huge hubs comes near it."""


class Chain(NamedTuple):
    """All that a step reads and changes."""

    graph: Graph
    tables: Tables
    groups: StubGroups
    residuals: Residuals
    random: RandomState


@hot
def try_swaps(chain: Chain, ends: Index, moments: Doubles, deep: bool) -> float:
    """Make a step from each of some ends. Return the mean work that one took.

    If `moments` has rows, make no swap, and only add up the sizes and the squares of the changes.
    Unless `deep`, triangles are not counted.
    """
    graph, tables, groups, residuals, random = chain
    work, gauging = 0, len(moments) > 0
    for end in ends:
        i, across = signed(end), not gauging and uniform(random) < _ACROSS
        if across:
            j, allowance = stranger(graph, tables, groups, i, random), -_TOLL
        else:
            j, allowance = partner(graph, tables, groups, i, random), -np.log(uniform(random))
        if j < 0:
            continue
        clear(residuals)
        delta_nodes(graph, tables, i, j, residuals.change)
        allowance -= cost(residuals, 0, TRIANGLES) + exchange_classes(graph, tables.contacts, i, j, 1.0)
        exchange_classes(graph, tables.contacts, i, j, -1.0)
        if allowance < -_SLACK and not gauging:
            continue
        if deep:
            work += delta_triangles(graph, tables, i, j, residuals.change)
        if work > _MOST_WORK_PER_PROPOSAL * len(ends):
            break
        if gauging:
            for k in range(STATISTICS):
                moments[0, k] += abs(residuals.change[k])
                moments[1, k] += residuals.change[k] ** 2
        elif cost(residuals, TRIANGLES, STATISTICS) < allowance:
            commit(residuals)
            exchange_classes(graph, tables.contacts, i, j, 1.0)
            record(graph, tables, i, j, residuals.change)
            if across:
                trade_groups(groups, i, j)
            swap(graph, i, j)
    return _PROPOSAL_WORK + work / len(ends)


@hot
def try_classes(graph: Graph, tables: Tables, groups: StubGroups, ends: Index, random: RandomState) -> None:
    """Make steps that see the contact matrix alone, and that leave the other tables stale."""
    for end in ends:
        i = signed(end)
        j = partner(graph, tables, groups, i, random)
        if j < 0:
            continue
        if exchange_classes(graph, tables.contacts, i, j, 1.0) < -np.log(uniform(random)):
            swap(graph, i, j)
        else:
            exchange_classes(graph, tables.contacts, i, j, -1.0)
