"""The statistics of a wiring, as sums of parts that a swap can add and take away.

The log is viewed in 40 *snapshots*: each of 20 periods alone, and all up to the end of each period.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step, unsigned
from tempoloom.models.generators.weave.bits import count_bits, lowest_bit
from tempoloom.models.generators.weave.clock import PERIODS, SEASONS
from tempoloom.models.generators.weave.wiring.graph import Graph, degree_of, find
from tempoloom.models.generators.weave.wiring.shards import Province
from tempoloom.models.graph.arrays import Doubles, Index, Ints, Records, Singles, run_starts

SNAPSHOTS = 2 * PERIODS
_WINDOWS = (1 << PERIODS) - 1
_POOLED = SEASONS // PERIODS
"""Masses are summed over so many seasons."""

# Where each statistic starts. These six have a value per snapshot or per period,
NODES = 0
LOG_DEGREES = NODES + SNAPSHOTS
WEDGES = LOG_DEGREES + SNAPSHOTS
CLAWS = WEDGES + SNAPSHOTS
LONE_PAIRS = CLAWS + SNAPSHOTS
STAR_MASS = LONE_PAIRS + SNAPSHOTS  # Σ w_j² · w_k over two ties of a node, with w events in one season
# these one value,
DEGREE_PRODUCTS = STAR_MASS + PERIODS
TIES_INSIDE = DEGREE_PRODUCTS + 1
EVENTS_INSIDE = TIES_INSIDE + 1
MISRANKING = EVENTS_INSIDE + 1  # Σ (a node's rank of activity - its real one)²
BUSY = MISRANKING + 1  # pairs of a node and a season in which it has an event
SENDING = BUSY + 1  # or in which it sends one
SENT_MASS = SENDING + 1  # Σ s_j · s_k over two ties of a node, with s events sent in one season
RECEIVED_MASS = SENT_MASS + 1
# and these, which are dear to find, come last.
TRIANGLES = RECEIVED_MASS + 1
CLUSTERING = TRIANGLES + 1
TRIANGLE_ROUNDS = CLUSTERING + 1  # Σ min(w_j, w_k, w_l)
ACTIVE_TRIANGLES = TRIANGLE_ROUNDS + 1
CLOSED_TRIANGLES = ACTIVE_TRIANGLES + PERIODS
TRIANGLE_MASS = CLOSED_TRIANGLES + PERIODS  # Σ w_j · w_k · w_l over a triangle's ties
STATISTICS = TRIANGLE_MASS + PERIODS

_PLAN = np.dtype([("snapshots", "i8"), ("seasons", "i8"), ("first", "i4"), ("events", "i4")], align=True)
_NODE = np.dtype(
    [("lone", "i8"), ("community", "i4"), ("share", "f4"), ("events", "i4"), ("rank", "i4")], align=True
)
_MASS = np.dtype([("sent", "f4"), ("received", "f4"), ("squares", "f4")])
LONE_DEGREE = 64
"""A larger node never counts as half of a lone pair, which keeps a swap at a hub cheap."""
_TABLED_NODES = 2_000_000
"""With more nodes than this, crowds are so narrow in time that snapshots need no tables."""


class Census(NamedTuple):
    plans: Records
    """Bit sets of the snapshots and seasons that a plan is active in, and where its `counts` start."""
    counts: Singles
    """[active season of a plan, end]: events sent. Without directions, each end sends half."""
    nodes: Records
    """`lone`: the snapshots where its degree is 1. `share`: what one triangle adds to its clustering."""
    load: Index
    """[node, snapshot]: degree."""
    mass: Records
    """[node, season]: its events, and the sum of the squares of its ties' events."""
    thresholds: Ints
    logs: Doubles


def new_census(province: Province, graph: Graph) -> Census:
    """Prepare to `count`."""
    arcs, season, period = province.arcs, province.season, province.period
    keys = np.sort(((arcs >> 1) * SEASONS + season) << 1 | arcs & 1)
    runs = run_starts(keys >> 1)
    events = np.diff(runs)
    backward = np.add.reduceat(keys & 1, runs[:-1]) if province.directed else events / 2
    counts = np.column_stack([events - backward, backward]).astype(np.float32)
    plan, season = np.divmod(keys[runs[:-1]] >> 1, SEASONS)
    first = run_starts(plan)[:-1]
    plans = np.zeros(len(first), _PLAN)
    plans["first"], plans["events"] = first, np.add.reduceat(events, first)
    tabled = len(province.community) <= _TABLED_NODES
    if tabled:
        np.bitwise_or.at(plans["snapshots"], arcs >> 1, 1 << period | (-1 << period & _WINDOWS) << PERIODS)
        plans["seasons"] = np.bitwise_or.reduceat(1 << season, first)
    degree = np.diff(graph.seats)
    nodes = np.zeros(len(degree), _NODE)
    nodes["community"], nodes["rank"] = province.community, province.rank
    nodes["events"] = np.bincount(graph.node, plans["events"].repeat(2), len(degree))
    nodes["share"] = 2 / np.maximum(degree * (degree - 1), 1)
    degrees = np.zeros((len(degree), SNAPSHOTS * tabled), np.int32)
    mass = np.zeros((len(degree), SEASONS * tabled), _MASS)
    logs = np.log(np.maximum(np.arange(degree.max() + 2), 1))
    return Census(plans, counts, nodes, degrees, mass, province.thresholds, logs)


def count(graph: Graph, census: Census) -> Doubles:
    """Fill the tables of a new census, and measure the graph."""
    degree = np.diff(graph.seats)
    work = np.minimum(degree[graph.node[::2]], degree[graph.node[1::2]]).sum()
    # On a large dense graph, triangles are estimated from some of the ties.
    stride = 1 + work // (100 * len(census.plans) + 50_000_000)
    totals = np.zeros(STATISTICS)
    _count(graph, census, stride, totals)
    misranked = np.searchsorted(census.thresholds, census.nodes["events"]) - census.nodes["rank"]
    totals[MISRANKING] = np.sum(misranked[degree > 0] ** 2)
    return totals


@hot
def _count(graph: Graph, census: Census, stride: int, totals: Doubles) -> None:
    for end in graph.end:
        node, plan = signed(graph.node[end]), signed(end >> 1)
        for snapshot in range(census.load.shape[1]):
            if census.plans[plan].snapshots >> snapshot & 1:
                grow(census, signed(census.load[node, snapshot]), snapshot, signed(1), totals)
                load(graph, census, node, snapshot, signed(1))
        reseason(census, node, signed(-1), signed(end), True, totals)
    for plan in range(len(census.plans)):
        a, b = signed(graph.node[2 * plan]), signed(graph.node[2 * plan + 1])
        add_tie(graph, census, plan, a, b, 1.0, totals)
        add_lone(census.plans[plan].snapshots & census.nodes[a].lone & census.nodes[b].lone, 1.0, totals)
        if plan % stride == 0:
            add_triangles(graph, census, plan, a, b, a, b, stride / 3, totals)


@step
def _events(census: Census, end: int, season: int) -> tuple[float, float]:
    """What an end sends and receives in a season. End -1 stands for none."""
    plan = census.plans[end >> 1]
    if end < 0 or not plan.seasons >> season & 1:
        return 0.0, 0.0
    row = unsigned(plan.first + count_bits(plan.seasons & ((1 << season) - 1)))
    return np.float64(census.counts[row, end & 1]), np.float64(census.counts[row, ~end & 1])


@step
def _weight(census: Census, plan: int, season: int) -> float:
    sent, received = _events(census, 2 * plan, season)
    return sent + received


@step
def grow(census: Census, degree: int, snapshot: int, sign: int, change: Doubles) -> None:
    """A node goes from `degree` to one more, or with sign -1 the other way."""
    change[NODES + snapshot] += sign * (degree == 0)
    change[LOG_DEGREES + snapshot] += sign * (census.logs[degree + 1] - census.logs[degree])
    change[WEDGES + snapshot] += sign * degree
    change[CLAWS + snapshot] += sign * degree * (degree - 1) / 2


@step
def load(graph: Graph, census: Census, node: int, snapshot: int, ties: int) -> None:
    census.load[node, snapshot] += ties
    census.nodes[node].lone &= ~(1 << snapshot)
    if census.load[node, snapshot] == 1 and degree_of(graph, node) <= LONE_DEGREE:
        census.nodes[node].lone |= 1 << snapshot


@step
def reseason(census: Census, node: int, old: int, new: int, keep: bool, change: Doubles) -> None:
    """A node gives up one end for another, season by season. With `keep`, its table is updated."""
    seasons = census.plans[new >> 1].seasons | census.plans[old >> 1].seasons * (old >= 0)
    while seasons:
        season = lowest_bit(seasons)
        seasons &= seasons - 1
        mass = census.mass[node, season]
        old_sent, old_received = _events(census, old, season)
        new_sent, new_received = _events(census, new, season)
        sent, received = mass.sent + new_sent - old_sent, mass.received + new_received - old_received
        before, after = old_sent + old_received, new_sent + new_received
        others, squares = sent + received - after, mass.squares - before * before
        gain = (after - before) * (squares + (after + before) * others)
        change[STAR_MASS + season // _POOLED] += gain
        change[BUSY] += int(sent + received > 0) - int(mass.sent + mass.received > 0)
        change[SENDING] += int(sent > 0) - int(mass.sent > 0)
        change[SENT_MASS] += (new_sent - old_sent) * (sent - new_sent)
        change[RECEIVED_MASS] += (new_received - old_received) * (received - new_received)
        if keep:
            mass.sent, mass.received, mass.squares = sent, received, squares + after * after


@step
def add_tie(graph: Graph, census: Census, plan: int, a: int, b: int, sign: float, change: Doubles) -> None:
    change[DEGREE_PRODUCTS] += sign * degree_of(graph, a) * degree_of(graph, b)
    if census.nodes[a].community == census.nodes[b].community:
        change[TIES_INSIDE] += sign
        change[EVENTS_INSIDE] += sign * census.plans[plan].events


@step
def add_lone(snapshots: int, sign: float, change: Doubles) -> None:
    while snapshots:
        change[LONE_PAIRS + lowest_bit(snapshots)] += sign
        snapshots &= snapshots - 1


@step
def add_triangles(
    graph: Graph, census: Census, plan: int, a: int, b: int, x: int, y: int, sign: float, change: Doubles
) -> int:
    """Count the triangles of a plan between a and b whose third node is not x or y. Give the work."""
    if degree_of(graph, a) > degree_of(graph, b):
        a, b = b, a
    found, shares = 0, 0.0
    for near in range(unsigned(graph.seats[a]), unsigned(graph.seats[a + 1])):
        third = signed(graph.neighbour[near])
        far = find(graph, b, third)
        if far < 0 or third == x or third == y:  # noqa: SIM109 (a tuple is slower)
            continue
        found += 1
        shares += census.nodes[third].share
        second, last = signed(graph.end[near] >> 1), signed(graph.end[far] >> 1)
        snapshots = (
            census.plans[plan].snapshots & census.plans[second].snapshots & census.plans[last].snapshots
        )
        if snapshots:
            change[CLOSED_TRIANGLES + lowest_bit(snapshots >> PERIODS)] += sign
        windows = snapshots & _WINDOWS
        while windows:
            change[ACTIVE_TRIANGLES + lowest_bit(windows)] += sign
            windows &= windows - 1
        seasons = census.plans[plan].seasons & census.plans[second].seasons & census.plans[last].seasons
        while seasons:
            season = lowest_bit(seasons)
            seasons &= seasons - 1
            j, k, m = (
                _weight(census, plan, season),
                _weight(census, second, season),
                _weight(census, last, season),
            )
            change[TRIANGLE_MASS + season // _POOLED] += sign * j * k * m
            change[TRIANGLE_ROUNDS] += sign * min(j, k, m)
    change[TRIANGLES] += sign * found
    change[CLUSTERING] += sign * (shares + found * (census.nodes[a].share + census.nodes[b].share))
    return degree_of(graph, a) + 4 * found


def closure(graph: Graph, census: Census) -> Doubles:
    """[2, plan]: the triangles, and the clustering, that would be lost with each plan."""
    parts = np.zeros((2, len(census.plans)))
    _closure(graph, census, np.zeros(STATISTICS), parts[0], parts[1])
    return parts


@hot
def _closure(graph: Graph, census: Census, change: Doubles, triangles: Doubles, clustering: Doubles) -> None:
    for plan in range(len(census.plans)):
        a, b = signed(graph.node[2 * plan]), signed(graph.node[2 * plan + 1])
        change[TRIANGLES] = change[CLUSTERING] = 0.0
        add_triangles(graph, census, plan, a, b, a, b, 1.0, change)
        triangles[plan], clustering[plan] = change[TRIANGLES], change[CLUSTERING]
