"""Who ties with whom: communities, like degrees, and both directions."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.graph import Graph
from tempoloom.models.report.views.view import View

MODULARITY = Number(
    "modularity", "Modularity", "How sharply the graph divides into communities, from 0 to 1.", floor=0.2
)
ASSORTATIVITY = Number(
    "assortativity",
    "Assortativity",
    "The correlation of degrees across ties. Below 0, hubs tie with small nodes.",
    floor=0.2,
)
RECIPROCITY = Number(
    "reciprocity",
    "Reciprocity",
    "The share of sender and receiver pairs that also occur the other way round.",
    unit="share",
    floor=0.2,
    vacant="In neither log does a tie run both ways.",
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    graph = log.graph
    if len(graph) == 0:
        yield from (metric.skip("A log has no ties.") for metric in (MODULARITY, ASSORTATIVITY, RECIPROCITY))
        return
    yield MODULARITY.of(modularity(graph))

    ends = graph.degree[np.stack([graph.low, graph.high])]
    centred = ends - ends.mean()
    if centred.any():
        yield ASSORTATIVITY.of((centred[0] * centred[1]).mean() / (centred**2).mean())
    else:
        yield ASSORTATIVITY.skip("In one log, all nodes have the same degree.")

    if log.setting.directed:
        upward = (log.events.source < log.events.target)[log.by_tie.order].astype(np.int64)
        upward_count = np.add.reduceat(upward, log.by_tie.offsets[:-1])
        mutual = np.count_nonzero((upward_count > 0) & (upward_count < log.by_tie.sizes))
        yield RECIPROCITY.of(2 * mutual / (len(graph) + mutual))
    else:
        yield RECIPROCITY.skip("Events have no direction.")


def modularity(graph: Graph) -> float:
    community = graph.communities
    inside = (community[graph.low] == community[graph.high]).mean()
    return float(inside - ((np.bincount(community, graph.degree) / (2 * len(graph))) ** 2).sum())
