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
ONE_ENDED = Number(
    "one_ended",
    "Rows with a blank end",
    "Rows without a source or without a target. Figures on ties, gaps and motifs leave them out.",
    unit="share",
    floor=0.05,
    vacant="Neither log has such a row.",
)
LARGEST = Number(
    "largest_component", "Largest component", "Nodes in the largest connected part.", sizing="count"
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    yield EVENTS.of(len(log.whole.time))
    yield NODES.of(log.node_count)
    yield TIES.of(len(log.graph))
    rows, blank = len(log.whole.time), log.log.blank_end
    one_ended = 0 if blank is None else np.count_nonzero(blank)
    yield LOOPS.of((rows - one_ended - len(log.events.time)) / rows)
    yield ONE_ENDED.of(one_ended / rows)
    yield LARGEST.of(np.bincount(log.graph.components()).max())
