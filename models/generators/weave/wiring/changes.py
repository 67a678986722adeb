"""Which parts of the graph a swap changes. Each is shown to the terms, which know what that does to them."""

import numpy as np

from tempoloom.models.compiled import NO, YES, hot, signed, step
from tempoloom.models.generators.search.graph import degree_of
from tempoloom.models.generators.search.triangles import add_triangles
from tempoloom.models.generators.weave.bits import lowest_bit
from tempoloom.models.generators.weave.wiring.tables import NO_END, STRENGTHS, Tables, events_of
from tempoloom.models.generators.weave.wiring.targets.table import (
    TARGETS,
    on_epoch,
    on_node,
    on_stub,
    on_tie,
    on_triangle,
)
from tempoloom.models.generators.weave.wiring.targets.term import Node, Others, Replaced, Stub, Tie
from tempoloom.models.graph.arrays import Doubles, Record

ALL_EPOCHS = signed(-1)
ALL_LOOKS = 2**31
"""A tie's triangles are never estimated from some of its neighbours."""
_LONE_DEGREE = 64
"""A larger node never counts as `lone`, which keeps a swap at a hub cheap."""
_LOOKS, _LOOKS_PER_TIE = 50_000_000, 20
"""Beyond so many for a whole graph, its triangles are estimated from some of the ties."""


def count(tables: Tables) -> Doubles:
    """Fill new tables, and return the cheap statistics."""
    totals = np.zeros(TARGETS.width)
    _count(tables, TARGETS.named(totals))
    return totals


def count_dear(tables: Tables) -> Doubles:
    """The statistics that come after those."""
    totals, degree = np.zeros(TARGETS.width), np.diff(tables.graph.stubs)[tables.graph.node]
    looks = np.minimum(degree[::2], degree[1::2])
    _count_dear(tables, 1 + looks.sum() // (_LOOKS + _LOOKS_PER_TIE * len(looks)), TARGETS.named(totals))
    return totals[TARGETS.cheap :]


@hot
def _count(tables: Tables, totals: Record) -> None:
    node = tables.graph.node
    for end in tables.graph.end:
        exchange(tables, signed(node[end]), signed(NO_END), signed(end), ALL_EPOCHS, totals, YES)
    for plan in range(len(node) // 2):
        on_tie(tables, Tie(plan, signed(node[2 * plan]), signed(node[2 * plan + 1])), 1.0, totals)


@hot
def _count_dear(tables: Tables, stride: int, totals: Record) -> None:
    node = tables.graph.node
    for plan in range(0, len(node) // 2, stride):
        a, b = signed(node[2 * plan]), signed(node[2 * plan + 1])
        add_triangles(on_triangle, tables, (plan, a, b), (a, b), stride / 3, ALL_LOOKS, totals)


@step
def exchange(
    tables: Tables, number: int, old: int, new: int, epochs: int, change: Record, keep: bool
) -> None:
    """A node gives up one end for another, which differs in no other than these epochs.

    Its `lone` and `epochs` are updated, and with `keep` the rest.
    """
    node, was, now = tables.nodes[number], tables.plans[old >> 1], tables.plans[new >> 1]
    lone, small = node.lone, degree_of(tables.graph, number) <= _LONE_DEGREE
    snapshots = was.snapshots ^ now.snapshots
    while snapshots:
        snapshot = lowest_bit(snapshots)
        snapshots &= snapshots - 1
        gains = now.snapshots >> snapshot & 1
        others = tables.degrees[number, snapshot] + gains - 1
        on_stub(tables, Stub(snapshot, others), 2.0 * gains - 1, change)
        lone = lone & ~(1 << snapshot) | (small and others + gains == 1) << snapshot
        if keep:
            tables.degrees[number, snapshot] = others + gains
    epochs &= was.epochs | now.epochs
    active = node.epochs & ~epochs
    while epochs:
        epoch = lowest_bit(epochs)
        epochs &= epochs - 1
        own = tables.activity[number, epoch]
        old_sent, old_received = events_of(tables.plans, tables.counts, old, epoch)
        new_sent, new_received = events_of(tables.plans, tables.counts, new, epoch)
        lost, gained = old_sent + old_received, new_sent + new_received
        rest = Others(epoch, own.sent - old_sent, own.received - old_received, own.pairs - lost * (lost - 1))
        on_epoch(tables, rest, Replaced(old_sent, old_received, new_sent, new_received), change)
        active |= int(rest.sent + rest.received + gained > 0) << epoch
        if keep:
            own.sent, own.received = rest.sent + new_sent, rest.received + new_received
            own.pairs = rest.pairs + gained * (gained - 1)
    events = node.events + now.events - was.events
    squares = node.squares + float(now.events) ** 2 - float(was.events) ** 2
    before = Node(number, old, signed(node.events), node.squares, node.epochs, node.lone)
    on_node(tables, before, Node(number, new, events, squares, active, lone), change)
    node.epochs, node.lone = active, lone
    if keep:
        node.events, node.squares = events, squares
        for strength in range(STRENGTHS):
            node.strong[strength] += int(now.strength > strength) - int(was.strength > strength)


@step
def add_swap(tables: Tables, i: int, j: int, change: Record) -> None:
    """Add what swapping ends i and j would do to the cheap statistics."""
    node = tables.graph.node
    first, second = tables.nodes[node[i]], tables.nodes[node[j]]
    before = first.lone, first.epochs, second.lone, second.epochs
    for old, new in ((i, j), (j, i)):
        number = signed(node[old])
        for end, sign in ((old, -1.0), (new, 1.0)):
            on_tie(tables, Tie(end >> 1, number, signed(node[end ^ 1])), sign, change)
        # The two nodes may be tied to each other, so the second must see what the first has become.
        exchange(tables, number, old, new, ALL_EPOCHS, change, keep=NO)
    first.lone, first.epochs, second.lone, second.epochs = before
