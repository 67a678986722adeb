"""The statistics of a wiring, as sums of parts that a swap can add and take away.

The log is viewed in 40 *snapshots*: each of 20 windows alone, and all up to the end of each window.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step, unsigned
from tempoloom.models.generators.weave.bits import count_bits, highest_bit, lowest_bit, quick_log2
from tempoloom.models.generators.weave.clock import PHASES, WINDOWS
from tempoloom.models.generators.weave.wiring.contacts import Contacts
from tempoloom.models.generators.weave.wiring.graph import Graph, degree_of, find, may_be_tied, new_graph
from tempoloom.models.generators.weave.wiring.shards import Shard
from tempoloom.models.graph.arrays import Doubles, Index, Ints, Records, Singles, run_starts

SNAPSHOTS = 2 * WINDOWS
_WINDOW_BITS = (1 << WINDOWS) - 1
_POOLED = PHASES // WINDOWS
"""Masses are summed over so many phases."""
_DISPARITIES, _DELAYS, _LIFE_STEP = 8, 7, 4
_FEWEST_PARTNERS = 4
"""Of a node whose disparity counts."""

# Where each statistic starts. These six have a value per snapshot or per window,
NODES = 0
LOG_DEGREES = NODES + SNAPSHOTS
WEDGES = LOG_DEGREES + SNAPSHOTS
CLAWS = WEDGES + SNAPSHOTS
COMPONENTS = CLAWS + SNAPSHOTS  # a swap sees only the lone pairs among them: see calibration.py
STAR_MASS = COMPONENTS + SNAPSHOTS  # Σ w_j (w_j - 1) w_k over two ties of a node, with w events in one phase
# these one value,
DEGREE_PRODUCTS = STAR_MASS + WINDOWS
TIES_INSIDE = DEGREE_PRODUCTS + 1
EVENTS_INSIDE = TIES_INSIDE + 1
MISRANKING = EVENTS_INSIDE + 1  # Σ (a node's rank of activity - its real one)²
BUSY = MISRANKING + 1  # pairs of a node and a phase in which it has an event
SENDING = BUSY + 1  # or in which it sends one
SENT_MASS = SENDING + 1  # Σ s_j · s_k over two ties of a node, with s events sent in one phase
RECEIVED_MASS = SENT_MASS + 1
STRENGTH_SQUARES = RECEIVED_MASS + 1  # Σ (a node's events)²
DISPARITY = STRENGTH_SQUARES + 1  # nodes, by the half octave of degree · Σ w_j² / (Σ w_j)² over their ties
LIFETIMES = DISPARITY + _DISPARITIES  # nodes whose first and last phase lie more than each step apart
RETURNING_TIES = LIFETIMES + PHASES // _LIFE_STEP  # pairs that the cycle before had too
RETURNING_EVENTS = RETURNING_TIES + 1  # Σ min(a pair's events, those in the cycle before)
REPEAT_DEGREES = RETURNING_EVENTS + 1  # Σ log2(a tie's events) · the sum of its nodes' degrees
REPEAT_PRODUCTS = REPEAT_DEGREES + 1  # or their product
MODULARITY = REPEAT_PRODUCTS + 1  # which no swap sees either
# and these, which are dear to find, come last.
TRIANGLES = MODULARITY + 1
CLUSTERING = TRIANGLES + 1
TRIANGLE_ROUNDS = CLUSTERING + 1  # Σ min(w_j, w_k, w_l)
ACTIVE_TRIANGLES = TRIANGLE_ROUNDS + 1
CLOSED_TRIANGLES = ACTIVE_TRIANGLES + WINDOWS
TRIANGLE_MASS = CLOSED_TRIANGLES + WINDOWS  # Σ w_j · w_k · w_l over a triangle's ties
CLOSURE_DELAYS = (
    TRIANGLE_MASS + WINDOWS
)  # triangles, by the octave of phases from their second tie to the third
STATISTICS = CLOSURE_DELAYS + _DELAYS
TRIANGLE_COUNTS = np.r_[TRIANGLES, ACTIVE_TRIANGLES:TRIANGLE_MASS, CLOSURE_DELAYS:STATISTICS]
COMPONENT_COUNTS = slice(COMPONENTS, STAR_MASS)
SINCE_FORMAT_1 = np.zeros(STATISTICS, np.bool_)
SINCE_FORMAT_1[np.r_[STRENGTH_SQUARES:TRIANGLES, CLOSURE_DELAYS:STATISTICS]] = True

_PLAN = np.dtype(
    [("snapshots", "i8"), ("phases", "i8"), *((name, "i4") for name in ("first", "events", "born", "ways"))]
)
_NODE = np.dtype(
    [
        ("lone", "i8"),
        ("phases", "i8"),
        ("squares", "f8"),
        ("community", "i4"),
        ("share", "f4"),
        ("events", "i4"),
        ("rank", "i4"),
    ],
    align=True,
)
_MASS = np.dtype([("sent", "f4"), ("received", "f4"), ("squares", "f4")])
_CORNER = np.dtype([("snapshots", "i8"), ("share", "f4"), ("near", "i4"), ("second", "i4"), ("last", "i4")])
LONE_DEGREE = 64
"""A larger node never counts as half of a lone pair, which keeps a swap at a hub cheap."""
_TABLED_NODES = 2_000_000
"""With more nodes than this, groups are so narrow in time that snapshots need no tables."""


class Tables(NamedTuple):
    plans: Records
    """Bit sets of the snapshots and phases that a plan is active in, and where its `counts` start.

    Bit k of `ways` says whether its end k sends.
    """
    counts: Singles
    """[active phase of a plan, end]: events sent. Without directions, each end sends half."""
    nodes: Records
    """`lone`: the snapshots where its degree is 1. `phases`: those in which it has an event.

    `share`: what one triangle adds to its clustering.
    """
    load: Index
    """[node, snapshot]: degree."""
    mass: Records
    """[node, phase]: its events, and Σ w (w - 1) over its ties' events."""
    thresholds: Ints
    logs: Doubles
    earlier: Graph
    """The ties of the cycle before."""
    earlier_events: Ints
    """Per tie of that graph."""
    corners: Records
    """Working memory: per triangle of one tie, its other two plans and the `share` of its third node."""
    contacts: Contacts = Contacts()


def new_tables(shard: Shard, graph: Graph) -> Tables:
    """Prepare to `count`."""
    arcs, phase, window = shard.arcs, shard.phase % PHASES, shard.window
    keys = np.sort(((arcs >> 1) * PHASES + phase) << 1 | arcs & 1)
    runs = run_starts(keys >> 1)
    events = np.diff(runs)
    backward = np.add.reduceat(keys & 1, runs[:-1]) if shard.directed else events / 2
    counts = np.column_stack([events - backward, backward]).astype(np.float32)
    plan, phase = np.divmod(keys[runs[:-1]] >> 1, PHASES)
    first = run_starts(plan)[:-1]
    plans = np.zeros(len(first), _PLAN)
    plans["first"], plans["events"] = first, np.add.reduceat(events, first)
    plans["ways"] = (np.add.reduceat(counts, first) > 0) @ [1, 2]
    plans["born"] = shard.phase.max()
    np.minimum.at(plans["born"], arcs >> 1, shard.phase.astype(np.int32))
    tabled = len(shard.community) <= _TABLED_NODES
    if tabled:
        np.bitwise_or.at(
            plans["snapshots"], arcs >> 1, 1 << window | (-1 << window & _WINDOW_BITS) << WINDOWS
        )
        plans["phases"] = np.bitwise_or.reduceat(1 << phase, first)
    degree = np.diff(graph.seats)
    nodes = np.zeros(len(degree), _NODE)
    nodes["community"], nodes["rank"] = shard.community, shard.rank
    nodes["events"] = np.bincount(graph.node, plans["events"].repeat(2), len(degree))
    nodes["squares"] = np.bincount(graph.node, plans["events"].repeat(2) ** 2.0, len(degree))
    nodes["share"] = 2 / np.maximum(degree * (degree - 1), 1)
    degrees = np.zeros((len(degree), SNAPSHOTS * tabled), np.int32)
    mass = np.zeros((len(degree), PHASES * tabled), _MASS)
    logs = np.log(np.maximum(np.arange(degree.max() + 2), 1))
    earlier = new_graph(shard.earlier.pairs.ravel().astype(np.int32), nodes=len(degree))
    corners = np.zeros(degree.max() + 1, _CORNER)
    return Tables(
        plans, counts, nodes, degrees, mass, shard.thresholds, logs, earlier, shard.earlier.events, corners
    )


def count(graph: Graph, tables: Tables) -> Doubles:
    """Fill new tables, and measure what comes before TRIANGLES."""
    degree, totals = np.diff(graph.seats), np.zeros(STATISTICS)
    _count(graph, tables, totals)
    misranked = np.searchsorted(tables.thresholds, tables.nodes["events"]) - tables.nodes["rank"]
    totals[MISRANKING] = np.sum(misranked[degree > 0] ** 2)
    return totals


def rescale(target: Doubles, old: Ints, new: Ints, share: float = 1, closure: bool = False) -> None:
    """Fit targets for a share of a graph with the `old` degrees to the `new` ones.

    With `closure`, the triangles follow the wedges.
    """
    ties, wedges, claws = (1 + _stars(new)) / (1 + share * _stars(old))
    target[WEDGES:CLAWS] *= wedges
    target[CLAWS:COMPONENTS] *= claws
    target[[DEGREE_PRODUCTS, REPEAT_PRODUCTS]] *= wedges**2 / ties
    target[REPEAT_DEGREES] *= wedges
    target[[TIES_INSIDE, MODULARITY]] *= ties
    target[TRIANGLE_COUNTS] *= wedges if closure else 1


def _stars(degree: Ints) -> Doubles:
    """The stars with one, two and three ties."""
    return np.asarray(np.cumprod([degree, (degree - 1) / 2, (degree - 2) / 3], axis=0).sum(axis=1))


def count_triangles(graph: Graph, tables: Tables) -> Doubles:
    """The statistics from TRIANGLES on."""
    degree = np.diff(graph.seats)
    work = np.minimum(degree[graph.node[::2]], degree[graph.node[1::2]]).sum()
    totals = np.zeros(STATISTICS)
    # On a large dense graph, they are estimated from some of the ties.
    _count_triangles(graph, tables, 1 + work // (20 * len(tables.plans) + 50_000_000), totals)
    return totals[TRIANGLES:]


@hot
def _count_triangles(graph: Graph, tables: Tables, stride: int, totals: Doubles) -> None:
    for plan in range(0, len(tables.plans), stride):
        a, b = signed(graph.node[2 * plan]), signed(graph.node[2 * plan + 1])
        add_triangles(graph, tables, plan, a, b, a, b, stride / 3, totals)


@hot
def _count(graph: Graph, tables: Tables, totals: Doubles) -> None:
    for end in graph.end:
        node, plan = signed(graph.node[end]), signed(end >> 1)
        for snapshot in range(tables.load.shape[1]):
            if tables.plans[plan].snapshots >> snapshot & 1:
                grow(tables, signed(tables.load[node, snapshot]), snapshot, signed(1), totals)
                load(graph, tables, node, snapshot, signed(1))
        exchange_mass(tables, node, signed(-1), signed(end), True, totals)
    for node in range(len(tables.nodes)):
        add_strength(graph, node, signed(tables.nodes[node].events), tables.nodes[node].squares, 1.0, totals)
    for plan in range(len(tables.plans)):
        a, b = signed(graph.node[2 * plan]), signed(graph.node[2 * plan + 1])
        add_tie(graph, tables, plan, a, b, 1.0, totals)
        add_lone(tables.plans[plan].snapshots & tables.nodes[a].lone & tables.nodes[b].lone, 1.0, totals)


@step
def _events(tables: Tables, end: int, phase: int) -> tuple[float, float]:
    """What an end sends and receives in a phase. End -1 stands for none."""
    plan = tables.plans[end >> 1]
    if end < 0 or not plan.phases >> phase & 1:
        return 0.0, 0.0
    row = unsigned(plan.first + count_bits(plan.phases & ((1 << phase) - 1)))
    return np.float64(tables.counts[row, end & 1]), np.float64(tables.counts[row, ~end & 1])


@step
def _weight(tables: Tables, plan: int, phase: int) -> float:
    sent, received = _events(tables, 2 * plan, phase)
    return sent + received


@step
def grow(tables: Tables, degree: int, snapshot: int, sign: int, change: Doubles) -> None:
    """A node goes from `degree` to one more, or with sign -1 the other way."""
    change[NODES + snapshot] += sign * (degree == 0)
    change[LOG_DEGREES + snapshot] += sign * (tables.logs[degree + 1] - tables.logs[degree])
    change[WEDGES + snapshot] += sign * degree
    change[CLAWS + snapshot] += sign * degree * (degree - 1) / 2


@step
def load(graph: Graph, tables: Tables, node: int, snapshot: int, ties: int) -> None:
    tables.load[node, snapshot] += ties
    tables.nodes[node].lone &= ~(1 << snapshot)
    if tables.load[node, snapshot] == 1 and degree_of(graph, node) <= LONE_DEGREE:
        tables.nodes[node].lone |= 1 << snapshot


@step
def exchange_mass(tables: Tables, node: int, old: int, new: int, keep: bool, change: Doubles) -> None:
    """A node gives up one end for another, phase by phase. With `keep`, its table is updated."""
    phases = tables.plans[new >> 1].phases | tables.plans[old >> 1].phases * (old >= 0)
    was = tables.nodes[node].phases
    busy = was & ~phases
    while phases:
        phase = lowest_bit(phases)
        phases &= phases - 1
        mass = tables.mass[node, phase]
        old_sent, old_received = _events(tables, old, phase)
        new_sent, new_received = _events(tables, new, phase)
        sent, received = mass.sent + new_sent - old_sent, mass.received + new_received - old_received
        before, after = old_sent + old_received, new_sent + new_received
        others, squares = sent + received - after, mass.squares - before * (before - 1)
        gain = (after - before) * (squares + (after + before - 1) * others)
        change[STAR_MASS + phase // _POOLED] += gain
        busy |= int(sent + received > 0) << phase
        change[SENDING] += int(sent > 0) - int(mass.sent > 0)
        change[SENT_MASS] += (new_sent - old_sent) * (sent - new_sent)
        change[RECEIVED_MASS] += (new_received - old_received) * (received - new_received)
        if keep:
            mass.sent, mass.received, mass.squares = sent, received, squares + after * (after - 1)
    change[BUSY] += count_bits(busy) - count_bits(was)
    lived, lives = _lifetime(was), _lifetime(busy)
    for life in range(min(lived, lives), max(lived, lives)):
        change[LIFETIMES + life // _LIFE_STEP] += (2 * (lives > lived) - 1) / _LIFE_STEP
    if keep:
        tables.nodes[node].phases = busy


@step
def _lifetime(phases: int) -> int:
    return highest_bit(phases) - lowest_bit(phases) if phases else 0


@step
def add_tie(graph: Graph, tables: Tables, plan: int, a: int, b: int, sign: float, change: Doubles) -> None:
    product, repeats = degree_of(graph, a) * degree_of(graph, b), float(quick_log2(tables.plans[plan].events))
    change[DEGREE_PRODUCTS] += sign * product
    change[REPEAT_DEGREES] += sign * repeats * (degree_of(graph, a) + degree_of(graph, b))
    change[REPEAT_PRODUCTS] += sign * repeats * product
    if tables.nodes[a].community == tables.nodes[b].community:
        change[TIES_INSIDE] += sign
        change[EVENTS_INSIDE] += sign * tables.plans[plan].events
    seat = find(tables.earlier, a, b) if len(tables.earlier_events) else -1
    if seat >= 0:
        before = tables.earlier_events[tables.earlier.end[seat] >> 1]
        change[RETURNING_TIES] += sign
        change[RETURNING_EVENTS] += sign * min(tables.plans[plan].events, before)


@step
def add_strength(graph: Graph, node: int, events: int, squares: float, sign: float, change: Doubles) -> None:
    """A node has so many events, and such a sum of the squares of its ties' events."""
    change[STRENGTH_SQUARES] += sign * events * events
    if degree_of(graph, node) >= _FEWEST_PARTNERS:
        # It is shared between two bins, so that small changes count.
        level = 2 * float(quick_log2(degree_of(graph, node) * squares / (events * events)))
        level = min(max(level, 0.0), _DISPARITIES - 1.001)
        change[DISPARITY + int(level)] += sign * (int(level) + 1 - level)
        change[DISPARITY + int(level) + 1] += sign * (level - int(level))


@step
def add_lone(snapshots: int, sign: float, change: Doubles) -> None:
    while snapshots:
        change[COMPONENTS + lowest_bit(snapshots)] += sign
        snapshots &= snapshots - 1


@step
def _list_triangles(graph: Graph, tables: Tables, plan: int, a: int, b: int, x: int, y: int) -> int:
    """Fill `corners` with the triangles on a and b whose third node is not x or y. Return their number.

    Each pass is short and has few branches, so that its reads from memory overlap.
    """
    corners, likely, found = tables.corners, 0, 0
    for near in range(unsigned(graph.seats[a]), unsigned(graph.seats[a + 1])):
        corners[unsigned(likely)].near = near
        likely += may_be_tied(graph, b, signed(graph.neighbour[near]))
    for k in range(likely):
        near, corner = unsigned(corners[k].near), corners[unsigned(found)]
        third = signed(graph.neighbour[near])
        far = find(graph, b, third)
        corner.share = tables.nodes[unsigned(third)].share
        corner.second, corner.last = graph.end[near] >> 1, graph.end[far] >> 1
        found += (far >= 0) & (third != x) & (third != y)
    for corner in corners[:found]:
        second, last = tables.plans[unsigned(corner.second)], tables.plans[unsigned(corner.last)]
        corner.snapshots = tables.plans[plan].snapshots & second.snapshots & last.snapshots
    return found


@step
def add_triangles(
    graph: Graph, tables: Tables, plan: int, a: int, b: int, x: int, y: int, sign: float, change: Doubles
) -> int:
    """Count the triangles of a plan between a and b whose third node is not x or y. Return the work."""
    if degree_of(graph, a) > degree_of(graph, b):
        a, b = b, a
    found, shares = _list_triangles(graph, tables, plan, a, b, x, y), 0.0
    for corner in tables.corners[:found]:
        second, last, snapshots = signed(corner.second), signed(corner.last), corner.snapshots
        shares += corner.share
        if snapshots:
            change[CLOSED_TRIANGLES + lowest_bit(snapshots >> WINDOWS)] += sign
        p, q, r = tables.plans[plan].born, tables.plans[second].born, tables.plans[last].born
        delay = 2 * max(p, q, r) + min(p, q, r) - p - q - r
        change[CLOSURE_DELAYS + min(int(quick_log2(1 + 2 * delay)), _DELAYS - 1)] += sign
        windows = snapshots & _WINDOW_BITS
        while windows:
            change[ACTIVE_TRIANGLES + lowest_bit(windows)] += sign
            windows &= windows - 1
        phases = tables.plans[plan].phases & tables.plans[second].phases & tables.plans[last].phases
        while phases:
            phase = lowest_bit(phases)
            phases &= phases - 1
            j, k, m = (
                _weight(tables, plan, phase),
                _weight(tables, second, phase),
                _weight(tables, last, phase),
            )
            change[TRIANGLE_MASS + phase // _POOLED] += sign * j * k * m
            change[TRIANGLE_ROUNDS] += sign * min(j, k, m)
    change[TRIANGLES] += sign * found
    change[CLUSTERING] += sign * (shares + found * (tables.nodes[a].share + tables.nodes[b].share))
    return degree_of(graph, a) + 4 * found


def closure(graph: Graph, tables: Tables) -> Doubles:
    """[2, plan]: the triangles, and the clustering, that would be lost with each plan."""
    parts = np.zeros((2, len(tables.plans)))
    _closure(graph, tables, np.zeros(STATISTICS), parts[0], parts[1])
    return parts


@hot
def _closure(graph: Graph, tables: Tables, change: Doubles, triangles: Doubles, clustering: Doubles) -> None:
    for plan in range(len(tables.plans)):
        a, b = signed(graph.node[2 * plan]), signed(graph.node[2 * plan + 1])
        change[TRIANGLES] = change[CLUSTERING] = 0.0
        add_triangles(graph, tables, plan, a, b, a, b, 1.0, change)
        triangles[plan], clustering[plan] = change[TRIANGLES], change[CLUSTERING]
