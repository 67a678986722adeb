"""The six statistics of TagGen (Zhou et al., KDD 2020), on growing and on windowed snapshots."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Ints, run_starts
from tempoloom.models.report.metrics.kinds import Measurement, Series, Sizing
from tempoloom.models.report.views.graph import Graph
from tempoloom.models.report.views.view import View

SNAPSHOTS = 20
MOST_STEPS = 40
"""A log with no more distinct times than this gets a snapshot at each, as in the paper."""


class Statistic(NamedTuple):
    title: str
    reading: str
    sizing: Sizing
    floor: float = 0
    vacant: str = "Neither log has a tie."


STATISTICS = {
    "mean_degree": Statistic("Mean degree", "Partners per node.", "free"),
    "wedges": Statistic("Wedges", "Pairs of ties at one node.", "count", 10, "No node has two partners."),
    "claws": Statistic(
        "Claws", "Triples of ties at one node. Hubs dominate.", "count", 10, "No node has three partners."
    ),
    "largest_component": Statistic("Largest component", "Nodes in the largest connected part.", "count"),
    "components": Statistic("Components", "The number of separate parts.", "count", 10),
    "power_law": Statistic(
        "Power-law exponent",
        "Fitted to the degrees. Lower means a heavier tail.",
        "free",
        vacant="In one log, the nodes of every snapshot have the same degree.",
    ),
}


def measure(log: View, real: View) -> Iterator[Measurement]:
    stops = [*np.searchsorted(log.events.time, cuts(real.whole.time)[:-1], "right"), len(log.events.time)]
    tie = np.empty(len(log.events.time), np.int64)
    tie[log.by_tie.order] = log.by_tie.keys()
    low, high = log.graph.low, log.graph.high
    so_far = np.zeros(len(log.graph), np.bool_)
    degree, component = np.zeros(log.node_count, np.int64), np.arange(log.node_count)
    growing: list[dict[str, float]] = []
    windows: list[dict[str, float]] = []
    for start, stop in zip([0, *stops], stops, strict=False):
        mask = np.zeros_like(so_far)
        mask[tie[start:stop]] = True
        active = np.flatnonzero(mask)
        new = active[~so_far[active]]
        so_far[new] = True
        degree += Graph(low[new], high[new], log.node_count).degree
        # Only the new ties can join components, so the earlier ones need not be searched again.
        component = Graph(component[low[new]], component[high[new]], component.max() + 1).components()[
            component
        ]
        growing.append(statistics(degree, component))
        window = Graph.among_tied(low[active], high[active], log.node_count)
        windows.append(statistics(window.degree, window.components()))

    for kind, suffix, rows in (("growing", "growing", growing), ("window", "per window", windows)):
        for name, (title, reading, sizing, floor, vacant) in STATISTICS.items():
            metric = Series(
                f"{kind}_{name}", f"{title}, {suffix}", reading, sizing=sizing, floor=floor, vacant=vacant
            )
            if kind == "window" and len(stops) == 1:
                yield metric.skip("The real log has only one snapshot.")
            else:
                yield metric.of(np.array([row[name] for row in rows], np.float64))


def cuts(time: Ints) -> Ints:
    """The last time of each snapshot. Between them lie about equally many real events."""
    moments = time[run_starts(time)[:-1]]
    if len(moments) <= MOST_STEPS:
        return moments
    return np.unique(time[np.arange(1, SNAPSHOTS + 1) * (len(time) - 1) // SNAPSHOTS])


def statistics(degrees: Ints, component: Ints) -> dict[str, float]:
    """From each node's degree and component. Nodes without a tie count as nodes and as components."""
    nodes = np.bincount(degrees, minlength=1)  # per degree
    sizes = np.bincount(component)
    degree = np.arange(len(nodes), dtype=np.float64)
    least = max(int((nodes > 0).argmax()), 1)
    spread = (nodes[least:] * np.log(degree[least:] / least)).sum()
    return {
        "mean_degree": degrees.sum() / max(nodes.sum(), 1),
        "wedges": (nodes * degree * (degree - 1)).sum() / 2,
        "claws": (nodes * degree * (degree - 1) * (degree - 2)).sum() / 6,
        "largest_component": sizes.max(initial=0),
        "components": len(sizes),
        "power_law": 1 + nodes[least:].sum() / spread if spread else np.nan,
    }
