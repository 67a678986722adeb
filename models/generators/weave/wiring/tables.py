"""What the statistics of a wiring are found from: tables of its plans and of its nodes.

A *snapshot* is the graph of one window, or of all up to the end of one.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.generators.search.graph import Graph, new_graph
from tempoloom.models.generators.weave.bits import count_bits
from tempoloom.models.generators.weave.clock import EPOCHS, WINDOWS
from tempoloom.models.generators.weave.wiring.shards import Shard
from tempoloom.models.graph.arrays import Doubles, Index, Ints, Record, Records, Singles, extremes, run_starts

SNAPSHOTS = 2 * WINDOWS
"""The windows alone come first."""
WINDOW_BITS = (1 << WINDOWS) - 1
NO_END = -1
"""An end of the last row of the plans, which has no events."""
SPARE_PLANS = 2
"""The rows before that one, in which changed plans are drafted."""
STRENGTHS = 4
"""A tie of strength k is in the heaviest 2⁻ᵏ of all. More would tell of the very heaviest."""
_TABLED_NODES = 2_000_000
"""With more nodes than this, groups are so narrow in time that snapshots need no tables."""

_PLAN = np.dtype(
    [
        *(("snapshots", "i8"), ("epochs", "i8"), ("sent", "f4", 2)),
        *(("first", "i4"), ("events", "i4"), ("born", "i4"), ("strength", "i4")),
    ]
)
_NODE = np.dtype(
    [
        *(("lone", "i8"), ("core", "i8"), ("epochs", "i8"), ("squares", "f8")),
        *(("community", "i4"), ("share", "f4"), ("events", "i4"), ("rank", "i4")),
        ("strong", "i4", STRENGTHS),
    ]
)
_ACTIVITY = np.dtype([("sent", "f4"), ("received", "f4"), ("pairs", "f4")])


class Tables(NamedTuple):
    graph: Graph
    plans: Records
    """Bit sets of the snapshots and epochs that a plan is active in, and where its `counts` start.

    It has the events `sent` by each end, and a `strength` that no trade changes.
    """
    counts: Singles
    """[active epoch of a plan, end]: events sent. Without directions, each end sends half."""
    nodes: Records
    """As in `Node`, and its community, its real rank and the `share` of its clustering per triangle.

    `strong` counts its ties above each strength. `core` has a bit per snapshot: see targets/components.py.
    """
    degrees: Index
    """[node, snapshot]"""
    activity: Records
    """[node, epoch]: its events, and Σ w (w - 1) over its ties' events."""
    thresholds: Ints
    logs: Doubles
    """Per degree."""
    earlier: Graph
    """The ties of the cycle before."""
    earlier_events: Ints
    """Per tie of that graph."""


def new_tables(shard: Shard, graph: Graph) -> Tables:
    """Those of the nodes stay empty until `count` fills them."""
    arcs, window = shard.arcs, shard.window
    keys = np.sort(((arcs >> 1) * EPOCHS + shard.epoch % EPOCHS) << 1 | arcs & 1)
    runs = run_starts(keys >> 1)
    events = np.diff(runs)
    backward = np.add.reduceat(keys & 1, runs[:-1]) if shard.directed else events / 2
    counts = np.column_stack([events - backward, backward]).astype(np.float32)
    plan, epoch = np.divmod(keys[runs[:-1]] >> 1, EPOCHS)
    first = run_starts(plan)[:-1]
    plans = np.zeros(len(first), _PLAN)
    plans["first"], plans["events"] = first, np.add.reduceat(events, first)
    plans["sent"] = np.add.reduceat(counts, first)
    plans["born"] = extremes(arcs >> 1, shard.epoch)[0]
    as_heavy = np.bincount(plans["events"])[::-1].cumsum()[::-1][plans["events"]]
    plans["strength"] = np.log2(len(plans) / as_heavy).clip(max=STRENGTHS)
    tabled = len(shard.community) <= _TABLED_NODES
    if tabled:
        np.bitwise_or.at(plans["snapshots"], arcs >> 1, 1 << window | (-1 << window & WINDOW_BITS) << WINDOWS)
        plans["epochs"] = np.bitwise_or.reduceat(1 << epoch, first)
    degree = np.diff(graph.stubs)
    nodes = np.zeros(len(degree), _NODE)
    nodes["community"], nodes["rank"] = shard.community, shard.rank
    nodes["share"] = 2 / np.maximum(degree * (degree - 1), 1)
    spare = np.zeros(SPARE_PLANS + 1, _PLAN)
    spare["first"] = len(counts) + EPOCHS * np.arange(len(spare))
    return Tables(
        graph=graph,
        plans=np.append(plans, spare),
        counts=np.pad(counts, [(0, EPOCHS * SPARE_PLANS), (0, 0)]),
        nodes=nodes,
        degrees=np.zeros((len(degree), SNAPSHOTS * tabled), np.int32),
        activity=np.zeros((len(degree), EPOCHS * tabled), _ACTIVITY),
        thresholds=shard.thresholds,
        logs=np.log(np.maximum(np.arange(degree.max() + 2), 1)),
        earlier=new_graph(shard.earlier.pairs.ravel().astype(np.int32), nodes=len(degree)),
        earlier_events=shard.earlier.events,
    )


def real_plans(tables: Tables) -> Records:
    """Without the spare rows."""
    return tables.plans[: len(tables.graph.node) // 2]


@step
def row_of(plan: Record, epoch: int) -> int:
    """Of the counts, for an epoch in which a plan is active."""
    return unsigned(plan.first + count_bits(plan.epochs & ((1 << epoch) - 1)))


@step
def events_of(plans: Records, counts: Singles, end: int, epoch: int) -> tuple[float, float]:
    """What an end sends and receives in an epoch."""
    plan = plans[end >> 1]
    if not plan.epochs >> epoch & 1:
        return 0.0, 0.0
    row = row_of(plan, epoch)
    return np.float64(counts[row, end & 1]), np.float64(counts[row, ~end & 1])
