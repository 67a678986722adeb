"""How much there is."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.view import View

EVENTS = Number("events", "Events", "Rows of the log.", sizing="bound")
NODES = Number("nodes", "Nodes", "Nodes with at least one event.", sizing="count")
TIES = Number("ties", "Ties", "Pairs of nodes with an event, in either direction.", sizing="count")
LOOPS = Number(
    "self_loops",
    "Self-loops",
    "Events from a node to itself. Figures on ties, gaps and motifs leave them out.",
    unit="share",
    floor=0.05,
    vacant="Neither log has a self-loop.",
)
LARGEST = Number(
    "largest_component", "Largest component", "Nodes in the largest connected part.", sizing="count"
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    yield EVENTS.of(len(log.whole.time))
    yield NODES.of(log.node_count)
    yield TIES.of(len(log.graph))
    yield LOOPS.of(1 - len(log.events.time) / len(log.whole.time))
    yield LARGEST.of(np.bincount(log.graph.components()).max())
