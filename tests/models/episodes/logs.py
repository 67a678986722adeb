"""Payment logs with schemes of known shapes among ordinary payments."""

import networkx as nx
import numpy as np
import polars as pl

SHAPES = {
    "cycle": lambda k: [(i, (i + 1) % k) for i in range(k)],
    "fan": lambda k: [(i + 1, 0) for i in range(k)],
    "scatter and gather": lambda k: [(0, i + 2) for i in range(k)] + [(i + 2, 1) for i in range(k)],
    "many to many": lambda k: [(i, j + 2) for i in range(2) for j in range(k)],
}
ODD = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 1), (3, 4), (4, 0), (4, 5), (5, 2), (5, 6), (6, 3), (1, 6)]
FEE = 0.96


def payments(shapes, accounts=600, events=3000, seed=0):
    """Each hop of a scheme passes on FEE of the one before, 1 to 5 minutes later."""
    rng = np.random.default_rng(seed)
    rows = [
        (*rng.choice(accounts, 2, replace=False), time, rng.lognormal(5, 1), False, -1)
        for time in rng.integers(10**6, size=events)
    ]
    for number, shape in enumerate(shapes):
        nodes, amount = rng.permutation(accounts), rng.lognormal(5, 0.5)
        times = rng.integers(990_000) + np.cumsum(rng.integers(60, 300, len(shape)))
        rows += [
            (nodes[u], nodes[v], times[i], amount * FEE**i, True, 700 + number)
            for i, (u, v) in enumerate(shape)
        ]
    frame = pl.DataFrame(rows, ["source", "target", "time", "amount", "is_fraud", "alert_id"], orient="row")
    return frame.with_columns(pl.col("amount").round(2)).sort("time")


def schemes():
    return [make(size) for make in SHAPES.values() for size in (4, 5, 6, 5)]


def alerts(frame):
    return frame.filter("is_fraud").partition_by("alert_id")


def graph(arcs):
    return nx.DiGraph(
        arcs.select("source", "target").rows() if isinstance(arcs, pl.DataFrame) else list(arcs)
    )


def kind_of(arcs):
    """By networkx's isomorphism test."""
    ours = graph(arcs)
    sizes = range(2, len(ours) + 1)
    senders, receivers = map(set, zip(*ours.edges, strict=True))
    if min(len(senders), len(receivers)) > 1 and ours.size() == len(senders - receivers) * len(receivers):
        return "many to many"
    kinds = (name for name, make in SHAPES.items() for k in sizes if nx.is_isomorphic(ours, graph(make(k))))
    return next(kinds, None)
