"""The connected components of each snapshot. A swap sees only those that are a lone pair of nodes."""

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.bits import lowest_bit
from tempoloom.models.generators.weave.clock import WINDOWS
from tempoloom.models.generators.weave.wiring.tables import NO_END, SNAPSHOTS, Tables
from tempoloom.models.generators.weave.wiring.targets.term import Node, Term
from tempoloom.models.graph.arrays import Doubles, Index, Record, Records

_RECOUNT = 3
"""They are counted before one in so many deep rounds. Fewer follow them better, and take longer."""


@step
def _on_node(tables: Tables, old: Node, new: Node, change: Record) -> None:
    if not old.lone | new.lone:
        return
    graph, plans, nodes = tables.graph, tables.plans, tables.nodes
    if old.end != NO_END:
        for node, sign in ((old, -1.0), (new, 1.0)):
            _add(
                node.lone & plans[node.end >> 1].snapshots & nodes[graph.node[node.end ^ 1]].lone,
                sign,
                change,
            )
    for stub in range(graph.stubs[old.number], graph.stubs[old.number + 1] if old.lone != new.lone else 0):
        flipped = (old.lone ^ new.lone) & nodes[graph.neighbour[stub]].lone
        if flipped and graph.end[stub] != old.end:
            flipped &= plans[graph.end[stub] >> 1].snapshots
            _add(flipped & old.lone, -1.0, change)
            _add(flipped & new.lone, 1.0, change)


@step
def _add(snapshots: int, sign: float, change: Record) -> None:
    while snapshots:
        change.components[lowest_bit(snapshots)] += sign
        snapshots &= snapshots - 1


def _measure(tables: Tables, totals: Record) -> None:
    totals["components"] = 0
    _count(tables.graph.node, tables.plans, np.empty(len(tables.nodes), np.int32), totals["components"])


def _calibrate(tables: Tables, done: int, target: Record, residual: Record) -> None:
    if done % _RECOUNT == 0:
        _measure(tables, residual)
        residual["components"] = np.nan_to_num(residual["components"] - target["components"])


@hot
def _count(node: Index, plans: Records, parent: Index, counts: Doubles) -> None:
    """By union-find. A growing snapshot starts from the one before."""
    for snapshot in range(SNAPSHOTS):
        fresh = snapshot <= WINDOWS
        if fresh:
            for k in range(len(parent)):
                parent[k] = -1
        else:
            counts[snapshot] = counts[snapshot - 1]
        for plan in range(len(node) // 2):
            bits = plans[plan].snapshots
            if bits >> snapshot & 1 and (fresh or not bits >> (snapshot - 1) & 1):
                a, b = signed(node[2 * plan]), signed(node[2 * plan + 1])
                counts[snapshot] += int(parent[a] < 0) + int(parent[b] < 0)
                a, b = _root(parent, a), _root(parent, b)
                counts[snapshot] -= a != b
                parent[a] = b


@step
def _root(parent: Index, node: int) -> int:
    if parent[node] < 0:
        parent[node] = node
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = signed(parent[node])
    return node


TERM = Term([Target("components", SNAPSHOTS)], on_node=_on_node, measure=_measure, calibrate=_calibrate)
