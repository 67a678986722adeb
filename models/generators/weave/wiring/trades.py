"""Trades: two ties exchange a cell each, and so become active in other epochs.

Plans are recombined one by one, so that no wiring has a node's ties, or a triangle's, as active together as
they really are. A trade leaves the graph and each epoch's cells alone, and a tie about as heavy as it was.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import YES, hot, signed, step, unsigned
from tempoloom.models.generators.search.annealing import PROPOSAL_WORK, Chain
from tempoloom.models.generators.search.graph import degree_of
from tempoloom.models.generators.search.residuals import cheap_rise, clear, commit, dear_rise
from tempoloom.models.generators.search.triangles import Triangle, list_corners
from tempoloom.models.generators.weave.bits import count_bits, lowest_bit
from tempoloom.models.generators.weave.clock import EPOCHS, WINDOWS
from tempoloom.models.generators.weave.wiring.changes import exchange
from tempoloom.models.generators.weave.wiring.shards import Shard
from tempoloom.models.generators.weave.wiring.tables import WINDOW_BITS, Tables, real_plans, row_of
from tempoloom.models.generators.weave.wiring.targets.table import on_tie, on_triangle
from tempoloom.models.generators.weave.wiring.targets.term import Tie
from tempoloom.models.graph.arrays import Ints, Record, Records, Singles, offsets
from tempoloom.models.graph.random import RandomState, below

_PICKS = 6
"""A cell to trade for is the best of so many draws."""
_SLACK = 0.3
"""A trade that loses more than this before its triangles are counted is given up. Less is quicker."""
_CELL = np.dtype([("events", "f4", 2), ("size", "f4"), ("epoch", "i4"), ("end", "i4")])


class Market(NamedTuple):
    cells: Records
    """By epoch and then by size. `events` are those that `end` sends and receives."""
    epochs: Ints
    """The cell at which each starts."""
    bounds: Singles
    """[end, least or most]: the events that it may come to send."""
    of_event: Ints
    """Per event, twice its cell, plus 1 if the cell's `end` receives it. Negative if that is not traded."""
    directed: bool
    share: float
    """Of all cells."""


def new_market(shard: Shard, tables: Tables, drift: float) -> Market:
    """What an end sends may `drift` by this share.

    It has the cells of plans with several, as a swap moves the others, and none if the tables fold epochs.
    """
    keys, cell = np.unique((shard.arcs >> 1) * EPOCHS + shard.epoch % EPOCHS, return_inverse=True)
    plan, cells = keys // EPOCHS, np.zeros(len(keys), _CELL)
    cells["events"], cells["size"] = tables.counts[: len(keys)], np.bincount(cell)
    cells["end"], cells["epoch"] = 2 * plan, keys % EPOCHS
    order = np.lexsort((cells["size"], cells["epoch"]))
    order = order[(np.bitwise_count(tables.plans["epochs"])[plan[order]] > 1) & (shard.epoch.max() < EPOCHS)]
    place = np.full(len(keys), -1)
    place[order] = np.arange(len(order))
    return Market(
        cells[order],
        offsets(np.bincount(cells["epoch"][order], minlength=EPOCHS)),
        real_plans(tables)["sent"].reshape(-1, 1) * np.array([1 - drift, 1 + drift], np.float32),
        2 * place[cell] + (shard.arcs & 1),
        shard.directed,
        len(order) / len(keys),
    )


def traded_arcs(shard: Shard, market: Market) -> Ints:
    """The arc of each event, now that its cell may be another tie's."""
    arcs, rows = shard.arcs.copy(), market.of_event >= 0
    arcs[rows] = market.cells["end"][market.of_event[rows] >> 1] ^ market.of_event[rows] & 1
    return arcs


@hot
def try_trades(tables: Tables, market: Market, chain: Chain, work: float, deep: bool, spare: Record) -> None:
    """Make the trades that lower the energy, until the work is spent. `spare` takes unwanted changes."""
    residuals, random, drafts = chain.residuals, chain.random, len(tables.graph.node) // 2
    while work > 0:
        work -= PROPOSAL_WORK / 4
        ours = market.cells[below(random, len(market.cells))]
        found = _partner(tables, market, ours, random)
        if found < 0:
            continue
        theirs, turned = market.cells[found >> 1], found & 1
        p, q, epochs = signed(ours.end >> 1), signed(theirs.end >> 1), 1 << ours.epoch | 1 << theirs.epoch
        _draft(tables, drafts, ours, theirs, turned)
        _draft(tables, drafts + 1, theirs, ours, turned)
        clear(residuals)
        work -= PROPOSAL_WORK
        for k in range(2):
            _adopt(tables, (p, q)[k], drafts + k, epochs, residuals.named)
        rise = cheap_rise(residuals)
        if deep and rise < _SLACK:
            for k in range(2):
                waiting = (q, drafts + 1) if k == 0 else (-1, -1)
                work -= _add_triangles(tables, (p, q)[k], drafts + k, waiting, epochs, residuals.named)
            rise += dear_rise(residuals)
        if rise < -1e-6:
            commit(residuals)
            ours.end, theirs.end = theirs.end ^ turned, ours.end ^ turned
        else:
            for k in range(2):
                _adopt(tables, (p, q)[k], drafts + k, epochs, spare)


@step
def _partner(tables: Tables, market: Market, ours: Record, random: RandomState) -> int:
    """Twice a cell that ours can be traded for, plus 1 if both must be turned round. Or -1."""
    epoch = _wanted_epoch(tables, ours, random)
    if epoch < 0:
        return -1
    start, stop = market.epochs[epoch], market.epochs[epoch + 1]
    room = (market.bounds[ours.end, 1] + market.bounds[ours.end ^ 1, 1]) - tables.plans[ours.end >> 1].events
    reach = min(max(room, 0.0), ours.size) * below(random, 2)
    low = _first_above(market.cells, start, stop, ours.size - reach - 0.5)
    high = _first_above(market.cells, low, stop, ours.size + reach)
    best, most = -1, -1
    for _ in range(min(_PICKS, high - low)):
        cell, turned = low + below(random, high - low), below(random, 2) * market.directed
        theirs = market.cells[cell]
        if epoch != ours.epoch and tables.plans[theirs.end >> 1].epochs >> ours.epoch & 1:
            continue
        if not _fits(tables, market, ours, theirs, turned):
            turned ^= market.directed
        if _fits(tables, market, ours, theirs, turned) and _fits(tables, market, theirs, ours, turned):
            merit = _merit(tables, theirs, signed(ours.epoch))
            if merit > most and theirs.end >> 1 != ours.end >> 1:
                best, most = 2 * cell + turned, merit
    return best


@step
def _wanted_epoch(tables: Tables, cell: Record, random: RandomState) -> int:
    """The cell's own epoch, or one in which its tie is idle while a tie of each of its nodes acts. Or -1."""
    graph, way = tables.graph, below(random, 8)
    if way == 0:
        return int(cell.epoch)
    epochs = ~tables.plans[cell.end >> 1].epochs
    for end in (signed(cell.end), signed(cell.end ^ 1)):
        node = signed(graph.node[end])
        other = graph.end[graph.stubs[node] + below(random, degree_of(graph, node))]
        narrower = epochs & (tables.plans[other >> 1].epochs if way & 1 else tables.nodes[node].epochs)
        epochs = narrower if narrower else epochs
    if epochs <= 0:
        return -1
    for _ in range(below(random, count_bits(epochs))):
        epochs &= epochs - 1
    return lowest_bit(epochs)


@step
def _first_above(cells: Records, low: int, high: int, size: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if cells[middle].size > size else (middle + 1, high)
    return low


@step
def _fits(tables: Tables, market: Market, lost: Record, gained: Record, turned: int) -> bool:
    fits = True
    for way in range(2):
        end = lost.end ^ way
        sent = tables.plans[end >> 1].sent[end & 1] - lost.events[way] + gained.events[way ^ turned]
        fits &= market.bounds[end, 0] <= sent <= market.bounds[end, 1]
    return fits


@step
def _merit(tables: Tables, cell: Record, epoch: int) -> int:
    """How many of a cell's nodes act in an epoch, and how many do nothing else in its own."""
    merit = 0
    for way in range(2):
        node = tables.graph.node[cell.end ^ way]
        own = tables.activity[node, cell.epoch]
        merit += (tables.nodes[node].epochs >> epoch & 1) + (own.sent + own.received == cell.size)
    return merit


@step
def _draft(tables: Tables, draft: int, lost: Record, gained: Record, turned: int) -> None:
    """Write into a spare row what the plan of one cell would be with another in its place."""
    old, new, counts = tables.plans[lost.end >> 1], tables.plans[draft], tables.counts
    new.epochs = epochs = old.epochs & ~(1 << lost.epoch) | 1 << gained.epoch
    new.events, new.born = old.events + gained.size - lost.size, lowest_bit(epochs)
    windows, row = 0, new.first
    while epochs:
        epoch = lowest_bit(epochs)
        epochs &= epochs - 1
        windows |= 1 << epoch // (EPOCHS // WINDOWS)
        for way in range(2):
            held = gained.events[way ^ turned ^ lost.end & 1]
            counts[row, way] = held if epoch == gained.epoch else counts[row_of(old, epoch), way]
        row += 1
    new.snapshots = windows | (-(windows & -windows) & WINDOW_BITS) << WINDOWS
    new.strength = old.strength
    for way in range(2):
        own = way ^ lost.end & 1
        new.sent[way] = old.sent[way] - lost.events[own] + gained.events[own ^ turned]


@step
def _adopt(tables: Tables, plan: int, draft: int, epochs: int, change: Record) -> None:
    """Let a plan and its draft, which differ in these epochs, change places. Add the cheap statistics."""
    p, q, counts, node = tables.plans[plan], tables.plans[draft], tables.counts, tables.graph.node
    p.epochs, q.epochs, p.snapshots, q.snapshots = q.epochs, p.epochs, q.snapshots, p.snapshots
    p.events, q.events, p.born, q.born = q.events, p.events, q.born, p.born
    for way in range(2):
        p.sent[way], q.sent[way] = q.sent[way], p.sent[way]
        for row in range(count_bits(p.epochs)):
            i, j = unsigned(p.first + row), unsigned(q.first + row)
            counts[i, way], counts[j, way] = counts[j, way], counts[i, way]
    for each, sign in ((draft, -1.0), (plan, 1.0)):
        on_tie(tables, Tie(each, signed(node[2 * plan]), signed(node[2 * plan + 1])), sign, change)
    for way in range(2):
        exchange(tables, signed(node[2 * plan + way]), 2 * draft + way, 2 * plan + way, epochs, change, YES)


@step
def _add_triangles(
    tables: Tables, plan: int, draft: int, waiting: tuple[int, int], epochs: int, change: Record
) -> int:
    """Add what a plan's change has done to its triangles, and return the work.

    `waiting` is another changed plan and its draft, as which it still counts.
    """
    graph, plans = tables.graph, tables.plans
    a, b = signed(graph.node[2 * plan]), signed(graph.node[2 * plan + 1])
    if degree_of(graph, a) > degree_of(graph, b):
        a, b = b, a
    found = list_corners(graph, a, b, a, b, signed(1))
    snapshots, reborn = plans[plan].snapshots ^ plans[draft].snapshots, plans[plan].born != plans[draft].born
    for k in range(found):
        corner = graph.corners[unsigned(k)]
        ac = waiting[1] if corner.ac == waiting[0] else signed(corner.ac)
        bc = waiting[1] if corner.bc == waiting[0] else signed(corner.bc)
        q, r = plans[ac], plans[bc]
        if q.snapshots & r.snapshots & snapshots or q.epochs & r.epochs & epochs or reborn:
            for ab, sign in ((draft, -1.0), (plan, 1.0)):
                on_triangle(tables, Triangle(a, b, signed(corner.c), ab, ac, bc), sign, change)
    return degree_of(graph, a) + 4 * found
