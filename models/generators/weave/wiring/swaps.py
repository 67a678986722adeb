"""The steps of wiring: what Weave gives to the shared chain of swaps."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import YES, hot, inline, signed
from tempoloom.models.generators.search.annealing import Chain, Round, metropolis
from tempoloom.models.generators.search.graph import can_swap, swap
from tempoloom.models.generators.search.triangles import swap_triangles
from tempoloom.models.generators.weave.wiring.changes import ALL_EPOCHS, ALL_LOOKS, add_swap, exchange
from tempoloom.models.generators.weave.wiring.contacts import Contacts, exchange_classes
from tempoloom.models.generators.weave.wiring.proposals import Groups, partner, partner_across, trade_groups
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.generators.weave.wiring.targets.table import on_triangle
from tempoloom.models.graph.arrays import Index, Record
from tempoloom.models.graph.random import RandomState, uniform

_ACROSS = 0.25
"""The share of proposals that leave their group. They are greedy, or nodes would drift in time."""


class Wiring(NamedTuple):
    tables: Tables
    groups: Groups
    contacts: Contacts
    spare: Record
    """Takes the changes that no one needs."""


@hot
def try_swaps(wiring: Wiring, chain: Chain, round: Round) -> float:
    return metropolis(_propose, _add_cheap, _add_dear, _record, wiring, chain, round)


@inline
def _propose(wiring: Wiring, i: int, gauging: bool, random: RandomState) -> tuple[int, bool]:
    if not gauging and uniform(random) < _ACROSS:
        return partner_across(wiring.tables, wiring.groups, i, random), True
    return partner(wiring.tables, wiring.groups, i, random), False


@inline
def _add_cheap(wiring: Wiring, i: int, j: int, change: Record) -> float:
    add_swap(wiring.tables, i, j, change)
    rise = exchange_classes(wiring.tables.graph.node, wiring.contacts, i, j, 1.0)
    exchange_classes(wiring.tables.graph.node, wiring.contacts, i, j, -1.0)
    return rise


@inline
def _add_dear(wiring: Wiring, i: int, j: int, change: Record) -> int:
    return swap_triangles(on_triangle, wiring.tables, i, j, ALL_LOOKS, change)


@inline
def _record(wiring: Wiring, i: int, j: int, across: bool) -> None:
    node = wiring.tables.graph.node
    exchange_classes(node, wiring.contacts, i, j, 1.0)
    for old, new in ((i, j), (j, i)):
        exchange(wiring.tables, signed(node[old]), old, new, ALL_EPOCHS, wiring.spare, keep=YES)
    if across:
        trade_groups(wiring.groups, i, j)


@hot
def try_classes(wiring: Wiring, ends: Index, beta: float, random: RandomState) -> None:
    """Make steps that see the contact matrix alone. The nodes' tables must still be empty."""
    graph = wiring.tables.graph
    for end in ends:
        i = signed(end)
        j = partner(wiring.tables, wiring.groups, i, random)
        if j < 0 or not can_swap(graph, i, j):
            continue
        if beta * exchange_classes(graph.node, wiring.contacts, i, j, 1.0) < -np.log(uniform(random)):
            swap(graph, i, j)
        else:
            exchange_classes(graph.node, wiring.contacts, i, j, -1.0)
