"""The statistics of a wiring, and what an exchange of two ends does to them.

The log is viewed in 40 *snapshots*: each of 20 periods alone, and all up to the end of each period.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, step
from tempoloom.models.generators.weave.clock import SEASONS
from tempoloom.models.generators.weave.graph import Graph, degree_of, find
from tempoloom.models.generators.weave.primitives import (
    Doubles,
    Index,
    Records,
    Singles,
    count_bits,
    lowest_bit,
    run_starts,
)
from tempoloom.models.log import Ints

PERIODS = 20
SNAPSHOTS = 2 * PERIODS
_WINDOWS = (1 << PERIODS) - 1
_SEASONS_PER_PERIOD = SEASONS // PERIODS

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
# and these, which are dear to find, come last.
TRIANGLES = EVENTS_INSIDE + 1
CLUSTERING = TRIANGLES + 1
ACTIVE_TRIANGLES = CLUSTERING + 1
CLOSED_TRIANGLES = ACTIVE_TRIANGLES + PERIODS
TRIANGLE_MASS = CLOSED_TRIANGLES + PERIODS  # Σ w_j · w_k · w_l over a triangle's ties
STATISTICS = TRIANGLE_MASS + PERIODS

_PLAN = np.dtype([("snapshots", "i8"), ("seasons", "i8"), ("first", "i4"), ("events", "i4")], align=True)
_NODE = np.dtype([("lone", "i8"), ("community", "i4"), ("share", "f4")], align=True)
_MASS = np.dtype([("events", "f4"), ("squares", "f4")])
_LONE_DEGREE = 64
"""A larger node never counts as half of a lone pair, which keeps a swap at a hub cheap."""
_TABLED_NODES = 2_000_000
"""With more nodes than this, crowds are so narrow in time that snapshots need no tables."""


class Census(NamedTuple):
    plans: Records
    """Bit sets of the snapshots and seasons that a plan is active in, and where its `counts` start."""
    counts: Singles
    """Events per plan and active season."""
    nodes: Records
    """`lone`: the snapshots where its degree is 1. `share`: what one triangle adds to its clustering."""
    load: Index
    """[node, snapshot]: degree."""
    mass: Records
    """[node, season]: the sum of its ties' counts, and of their squares."""
    logs: Doubles


def new_census(graph: Graph, plan: Ints, season: Ints, community: Index) -> Census:
    """Prepare to `count`, given each event's plan and season."""
    keys = np.sort(plan * SEASONS + season)
    runs = run_starts(keys)
    plan, season = np.divmod(keys[runs[:-1]], SEASONS)
    first = run_starts(plan)[:-1]
    plans = np.zeros(len(first), _PLAN)
    plans["first"], plans["events"] = first, np.add.reduceat(np.diff(runs), first)
    tabled = len(community) <= _TABLED_NODES
    if tabled:
        period = season // _SEASONS_PER_PERIOD
        snapshots = 1 << period | (-1 << period & _WINDOWS) << PERIODS
        plans["snapshots"] = np.bitwise_or.reduceat(snapshots, first)
        plans["seasons"] = np.bitwise_or.reduceat(1 << season, first)
    degree = np.diff(graph.seats)
    nodes = np.zeros(len(degree), _NODE)
    nodes["community"], nodes["share"] = community, 2 / np.maximum(degree * (degree - 1), 1)
    load = np.zeros((len(degree), SNAPSHOTS * tabled), np.int32)
    mass = np.zeros((len(degree), SEASONS * tabled), _MASS)
    logs = np.log(np.maximum(np.arange(degree.max() + 2), 1))
    return Census(plans, np.diff(runs).astype(np.float32), nodes, load, mass, logs)


def count(graph: Graph, census: Census) -> Doubles:
    """Fill the tables of a new census, and measure the graph."""
    degree = np.diff(graph.seats)
    work = np.minimum(degree[graph.node[::2]], degree[graph.node[1::2]]).sum()
    # On a large dense graph, triangles are estimated from some of the ties.
    stride = 1 + work // (100 * len(census.plans) + 50_000_000)
    totals = np.zeros(STATISTICS)
    _count(graph, census, stride, totals)
    return totals


@hot
def _count(graph: Graph, census: Census, stride: int, totals: Doubles) -> None:
    for end in graph.end:
        node, plan = np.int64(graph.node[end]), np.int64(end >> 1)
        for snapshot in range(census.load.shape[1]):
            if census.plans[plan].snapshots >> snapshot & 1:
                _grow(census, census.load[node, snapshot], snapshot, 1, totals)
                _load(graph, census, node, snapshot, np.int64(1))
        for season in range(census.mass.shape[1]):
            events = _events(census, plan, season)
            if events:
                _weigh(census, node, season, 0.0, events, totals)
                census.mass[node, season].events += events
                census.mass[node, season].squares += events * events
    for plan in range(len(census.plans)):
        a, b = np.int64(graph.node[2 * plan]), np.int64(graph.node[2 * plan + 1])
        _tie(graph, census, plan, a, b, 1.0, totals)
        _lone(census.plans[plan].snapshots & census.nodes[a].lone & census.nodes[b].lone, 1.0, totals)
        if plan % stride == 0:
            _triangles(graph, census, plan, a, b, a, b, stride / 3, totals)


@step
def _events(census: Census, plan: int, season: int) -> float:
    seasons = census.plans[plan].seasons
    if not seasons >> season & 1:
        return 0.0
    return float(census.counts[census.plans[plan].first + count_bits(seasons & ((1 << season) - 1))])


@step
def _grow(census: Census, degree: int, snapshot: int, sign: int, change: Doubles) -> None:
    """A node goes from `degree` to one more, or with sign -1 the other way."""
    change[NODES + snapshot] += sign * (degree == 0)
    change[LOG_DEGREES + snapshot] += sign * (census.logs[degree + 1] - census.logs[degree])
    change[WEDGES + snapshot] += sign * degree
    change[CLAWS + snapshot] += sign * degree * (degree - 1) / 2


@step
def _load(graph: Graph, census: Census, node: int, snapshot: int, ties: int) -> None:
    census.load[node, snapshot] += ties
    census.nodes[node].lone &= ~(1 << snapshot)
    if census.load[node, snapshot] == 1 and degree_of(graph, node) <= _LONE_DEGREE:
        census.nodes[node].lone |= 1 << snapshot


@step
def _weigh(census: Census, node: int, season: int, old: float, new: float, change: Doubles) -> None:
    """One of a node's ties goes from `old` to `new` events in a season."""
    mass = census.mass[node, season]
    events, squares = mass.events - old, mass.squares - old * old
    gain = (new - old) * squares + (new * new - old * old) * events
    change[STAR_MASS + season // _SEASONS_PER_PERIOD] += gain


@step
def _tie(graph: Graph, census: Census, plan: int, a: int, b: int, sign: float, change: Doubles) -> None:
    change[DEGREE_PRODUCTS] += sign * degree_of(graph, a) * degree_of(graph, b)
    if census.nodes[a].community == census.nodes[b].community:
        change[TIES_INSIDE] += sign
        change[EVENTS_INSIDE] += sign * census.plans[plan].events


@step
def _lone(snapshots: int, sign: float, change: Doubles) -> None:
    while snapshots:
        change[LONE_PAIRS + lowest_bit(snapshots)] += sign
        snapshots &= snapshots - 1


@step
def _exchange(graph: Graph, census: Census, end: int, other: int, change: Doubles) -> None:
    """The node at `end` gives up that plan for the one at `other`."""
    node, old, new = np.int64(graph.node[end]), end >> 1, other >> 1
    was, lone = census.nodes[node].lone, census.nodes[node].lone
    differing = census.plans[old].snapshots ^ census.plans[new].snapshots
    while differing:
        snapshot = lowest_bit(differing)
        differing &= differing - 1
        gains = census.plans[new].snapshots >> snapshot & 1
        degree = census.load[node, snapshot] + gains - 1
        _grow(census, np.int32(degree), snapshot, 2 * gains - 1, change)
        lone = lone & ~(1 << snapshot) | (degree + gains == 1) << snapshot
    if (was | lone) and degree_of(graph, node) <= _LONE_DEGREE:
        _lone(was & census.plans[old].snapshots & census.nodes[graph.node[end ^ 1]].lone, -1.0, change)
        _lone(lone & census.plans[new].snapshots & census.nodes[graph.node[other ^ 1]].lone, 1.0, change)
        for seat in range(graph.seats[node], graph.seats[node + 1] if was != lone else 0):
            flipped = (was ^ lone) & census.nodes[graph.neighbour[seat]].lone
            if flipped and graph.end[seat] != end:
                flipped &= census.plans[graph.end[seat] >> 1].snapshots
                _lone(flipped & was, -1.0, change)
                _lone(flipped & lone, 1.0, change)
    seasons = census.plans[old].seasons | census.plans[new].seasons
    while seasons:
        season = lowest_bit(seasons)
        seasons &= seasons - 1
        _weigh(census, node, season, _events(census, old, season), _events(census, new, season), change)
    _tie(graph, census, old, node, np.int64(graph.node[end ^ 1]), -1.0, change)
    _tie(graph, census, new, node, np.int64(graph.node[other ^ 1]), 1.0, change)


@step
def _triangles(
    graph: Graph, census: Census, plan: int, a: int, b: int, x: int, y: int, sign: float, change: Doubles
) -> int:
    """Count the triangles of a plan between a and b whose third node is not x or y. Give the work."""
    if degree_of(graph, a) > degree_of(graph, b):
        a, b = b, a
    found, shares = 0, 0.0
    for near in range(np.uint64(graph.seats[a]), np.uint64(graph.seats[a + 1])):
        third = np.int64(graph.neighbour[near])
        far = find(graph, b, third)
        if far < 0 or third == x or third == y:  # noqa: SIM109 (a tuple is slower)
            continue
        found += 1
        shares += census.nodes[third].share
        second, last = np.int64(graph.end[near] >> 1), np.int64(graph.end[far] >> 1)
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
            mass = _events(census, plan, season) * _events(census, second, season)
            change[TRIANGLE_MASS + season // _SEASONS_PER_PERIOD] += (
                sign * mass * _events(census, last, season)
            )
    change[TRIANGLES] += sign * found
    change[CLUSTERING] += sign * (shares + found * (census.nodes[a].share + census.nodes[b].share))
    return degree_of(graph, a) + 4 * found


@step
def foresee_nodes(graph: Graph, census: Census, i: int, j: int, change: Doubles) -> None:
    """Add what swapping ends i and j would do to the statistics before TRIANGLES."""
    _exchange(graph, census, i, j, change)
    _exchange(graph, census, j, i, change)


@step
def foresee_triangles(graph: Graph, census: Census, i: int, j: int, change: Doubles) -> int:
    """Add what the swap would do to the other statistics. Give the work that it took."""
    work = 0
    for end, other in ((i, j), (j, i)):
        stays, leaves = np.int64(graph.node[end ^ 1]), np.int64(graph.node[end])
        comes, opposite = np.int64(graph.node[other]), np.int64(graph.node[other ^ 1])
        work += _triangles(graph, census, end >> 1, stays, leaves, stays, leaves, -1.0, change)
        work += _triangles(graph, census, end >> 1, stays, comes, leaves, opposite, 1.0, change)
    return work


@step
def record(graph: Graph, census: Census, i: int, j: int) -> None:
    """Update the tables, just before ends i and j are swapped."""
    for end, other in ((i, j), (j, i)):
        node, old, new = np.int64(graph.node[end]), end >> 1, other >> 1
        differing = census.plans[old].snapshots ^ census.plans[new].snapshots
        while differing:
            snapshot = lowest_bit(differing)
            differing &= differing - 1
            _load(graph, census, node, snapshot, 2 * (census.plans[new].snapshots >> snapshot & 1) - 1)
        seasons = census.plans[old].seasons | census.plans[new].seasons
        while seasons:
            season = lowest_bit(seasons)
            seasons &= seasons - 1
            before, after = _events(census, old, season), _events(census, new, season)
            census.mass[node, season].events += after - before
            census.mass[node, season].squares += after * after - before * before


def closure(graph: Graph, census: Census) -> Doubles:
    """Per plan, the share of the triangles and of the clustering that would be lost with it."""
    parts = np.zeros((2, len(census.plans)))
    _closure(graph, census, np.zeros(STATISTICS), parts[0], parts[1])
    return np.mean(3 * parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-9), axis=0)  # type: ignore[no-any-return]


@hot
def _closure(graph: Graph, census: Census, change: Doubles, triangles: Doubles, clustering: Doubles) -> None:
    for plan in range(len(census.plans)):
        a, b = np.int64(graph.node[2 * plan]), np.int64(graph.node[2 * plan + 1])
        change[TRIANGLES] = change[CLUSTERING] = 0.0
        _triangles(graph, census, plan, a, b, a, b, 1.0, change)
        triangles[plan], clustering[plan] = change[TRIANGLES], change[CLUSTERING]
