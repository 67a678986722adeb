"""Events that belong together: a message to many, a gathering, and a triangle that closes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Ints, run_starts
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.report.metrics.distribution import Distribution
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.properties.habits import FEWEST, SAMPLE, typical_size
from tempoloom.models.report.views.arrays import Runs, spaced
from tempoloom.models.report.views.graph import Graph
from tempoloom.models.report.views.view import View

WEDGES = 300_000
"""The most pairs of ties that one search for triangles looks at. More would lower the noise."""

RECIPIENTS = Number(
    "recipients",
    "Recipients per message",
    "The partners that the sender of a typical event reaches in that timestamp.",
    zero=1,
    floor=0.15,
    tolerance=0.35,
)
GATHERINGS = Number(
    "gatherings",
    "Triangles in one timestamp",
    "The share of events that are part of a triangle within their timestamp, as when three people meet.",
    unit="share",
    floor=0.03,
    tolerance=0.35,
    vacant="In neither log do three nodes meet at once.",
)
CLOSURE = Distribution(
    "closure_delay",
    "Closure delay",
    "The share of ties that close a triangle within this time of their nodes' latest common partner.",
    tolerance=0.15,
    vacant="Too few ties close a triangle.",
)


class Triangles(NamedTuple):
    """Each triangle on some ties of a graph, as the numbers of its three ties."""

    tie: Ints
    second: Ints
    third: Ints
    searched: int
    """How many ties were searched."""


def measure(log: View, real: View) -> Iterator[Measurement]:
    if min(len(log.events.time), len(real.events.time)) < FEWEST:
        yield from (
            m.skip(f"A log has fewer than {FEWEST} events.") for m in (RECIPIENTS, GATHERINGS, CLOSURE)
        )
        return
    source, target, moment = _whole_moments(log.events)
    count, sampled = len(moment), len(moment) < len(log.events.time)
    # A node becomes one node for each timestamp in which it acts.
    nodes, ends = np.unique(np.tile(moment, 2) << 32 | np.append(source, target), return_inverse=True)
    source, target = np.split(ends, 2)
    ties = _distinct(np.minimum(source, target), np.maximum(source, target), len(nodes))
    graph = Graph(*ties, len(nodes))
    reached = np.bincount(_distinct(source, target, len(nodes))[0]) if log.setting.directed else graph.degree
    yield RECIPIENTS.of(typical_size(reached[reached > 0]), estimate=sampled, among=count)
    found = triangles_on(graph)
    share = len(np.unique(found.tie)) / found.searched
    yield GATHERINGS.of(share, estimate=sampled or found.searched < len(graph), among=found.searched)

    born, found = log.by_tie.order[log.by_tie.offsets[:-1]], triangles_on(log.graph)
    opened = np.maximum(born[found.second], born[found.third])
    latest, closes = np.full(len(born), -1), opened < born[found.tie]
    np.maximum.at(latest, found.tie[closes], opened[closes])
    delays = log.events.time[born[latest >= 0]] - log.events.time[latest[latest >= 0]]
    measured = CLOSURE.of_durations(delays, log.setting)
    yield measured._replace(estimate=measured.estimate or found.searched < len(born), among=len(delays))


def _distinct(a: Ints, b: Ints, count: int) -> tuple[Ints, Ints]:
    pairs = np.sort(a * count + b)
    return np.divmod(pairs[run_starts(pairs)[:-1]], count)


def _whole_moments(events: Events) -> Events:
    """About `SAMPLE` events at most, in whole timestamps, which are numbered."""
    starts = run_starts(events.time)
    moments = spaced(len(starts) - 1, max((len(starts) - 1) * SAMPLE // len(events.time), 40))
    moment, rows = Runs(events.time, starts).places(moments)
    return Events(events.source[rows], events.target[rows], moment)


def triangles_on(graph: Graph) -> Triangles:
    """For evenly spaced ties, which must be sorted. Each is searched from its end of lower degree."""
    offsets, neighbours = graph.adjacency
    lesser = np.where(graph.degree[graph.low] <= graph.degree[graph.high], graph.low, graph.high)
    ties = spaced(len(graph), max(len(graph) * WEDGES // int(graph.degree[lesser].sum()), 100))
    which, places = Runs(neighbours, offsets).places(lesser[ties])
    tie, partner, keys = ties[which], neighbours[places], tie_keys(graph.low, graph.high)

    def find(a: Ints, b: Ints) -> Ints:
        key = tie_keys(a, b)
        place = np.searchsorted(keys, key).clip(max=len(keys) - 1)
        return np.where(keys[place] == key, place, -1)

    third = find(graph.low[tie] + graph.high[tie] - lesser[tie], partner)
    tie, partner, third = tie[third >= 0], partner[third >= 0], third[third >= 0]
    return Triangles(tie, find(lesser[tie], partner), third, len(ties))
