"""How ties and events are spread over nodes, and events over ties."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.report.metrics.distribution import Distribution
from tempoloom.models.report.metrics.kinds import Measurement
from tempoloom.models.report.views.view import View

DEGREE = Distribution(
    "degree",
    "Degree",
    "The share of nodes with at least this many partners. The right end shows the hubs.",
    x_title="partners",
    tail=True,
)
STRENGTH = Distribution(
    "strength", "Strength", "The share of nodes with at least this many events.", x_title="events", tail=True
)
SENT = Distribution(
    "sent", "Events sent", "The share of nodes that send at least this many.", x_title="events", tail=True
)
RECEIVED = Distribution(
    "received",
    "Events received",
    "The share of nodes that receive at least this many.",
    x_title="events",
    tail=True,
)
WEIGHT = Distribution(
    "tie_weight",
    "Tie weight",
    "The share of ties with at least this many events.",
    x_title="events",
    tail=True,
    vacant="There are too few ties.",
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    yield DEGREE.of_sample(log.graph.degree)
    yield STRENGTH.of_sample(log.by_node.sizes)
    yield WEIGHT.of_sample(log.by_tie.sizes)
    for metric, nodes in ((SENT, log.events.source), (RECEIVED, log.events.target)):
        if log.setting.directed:
            yield metric.of_sample(np.bincount(nodes, minlength=log.node_count))
        else:
            yield metric.skip("Events have no direction.")
