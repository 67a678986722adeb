"""How much of the real log another one holds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.report.copying import moments, traces
from tempoloom.models.report.copying.matching import Behaviour, by_activity, by_growth
from tempoloom.models.report.views.alignment import Pairing
from tempoloom.models.report.views.arrays import Hashes, mix, share_found, spaced
from tempoloom.models.report.views.view import View, windows

QUERIES = 6_000
"""The most nodes that one figure matches by behaviour."""
EVENTS = 500_000
"""The most events that are looked up."""


class Found(NamedTuple):
    share: float
    among: int
    estimate: bool = False


class Original:
    """The real log, indexed for finding its pieces."""

    def __init__(self, real: View) -> None:
        self.view = real
        self.events = np.sort(traces.ties(*real.whole))
        self.ties = np.sort(traces.ties(real.graph.low, real.graph.high))
        self.tick = (real.time_scales or (1, 1))[0]
        self.timelines = traces.timelines(real, self.tick)
        self.shapes = traces.shapes(real.graph)
        self.behaviours = (by_activity(real), by_growth(real)) if len(real.graph) else None

    def overlap(self, other: View, pairing: Pairing) -> dict[str, Found]:
        """The figures that can be measured, by name."""
        return {name: found for name, found in self._figures(other, pairing) if found.among}

    def _figures(self, other: View, pairing: Pairing) -> Iterator[tuple[str, Found]]:
        graph, origin, namesake = other.graph, pairing.origin, pairing.namesake
        if origin is not None:
            yield "events_copied", self._events(other.whole, origin)
            ties = traces.ties(origin[graph.low], origin[graph.high])
            yield "ties_copied", Found(share_found(ties, self.ties), len(ties))
        if namesake is not None:
            yield "verbatim", self._events(other.whole, namesake)
        theirs = np.sort(traces.timelines(other, self.tick))
        yield "timelines_copied", Found(share_found(self.timelines, theirs), len(self.timelines))
        yield "shapes_copied", Found(share_found(self.shapes, traces.shapes(graph)), len(self.shapes))
        if self.behaviours is None or len(graph) == 0:
            return

        events, twin = moments.match(self.view, other)
        guesses = traces.ties(twin[events.source], twin[events.target], events.time)
        yield "events_matched", _matched(guesses, self.events, len(other.events.time))

        (activity, growth), their_activity = self.behaviours, by_activity(other)
        rows = spaced(len(graph), len(graph) if other.node_count <= QUERIES else QUERIES // 2)
        low, high = graph.low[rows], graph.high[rows]
        twin = activity.twins(their_activity, np.concatenate([low, high]))
        yield "ties_matched", _matched(traces.ties(twin[low], twin[high]), self.ties, len(graph))

        origin = origin if pairing.one_to_one else None
        by_times = _recognise(activity, their_activity, origin)
        for name, found in _recognise(growth, by_growth(other), origin).items():
            yield name, max(found, by_times[name])

    def _events(self, events: Events, origin: Ints) -> Found:
        source, target, time = (column[:: len(column) // EVENTS + 1] for column in events)
        share = share_found(traces.ties(origin[source], origin[target], time), self.events)
        return Found(share, len(time), len(time) < len(events.time))

    def forced_matches(self) -> float:
        """The share of one half of the sources' events that match the other half's.

        People who share a calendar, as with rents on the first of the month, match without being copies.
        """
        view, events = self.view, self.view.events
        heads = mix(events.source) % 2 == 0
        if heads.all() or not heads.any():
            return 0.0
        ours, theirs = (
            replace(view, whole=Events(*(each[rows] for each in events))) for rows in (heads, ~heads)
        )
        asked, twin = moments.match(ours, theirs)
        guesses = traces.ties(twin[asked.source], twin[asked.target], asked.time)
        return share_found(guesses, np.sort(traces.ties(*ours.events)))

    def forced_mirrors(self, other: View) -> float:
        """The share of real nodes that would have a lookalike in a real log of the other one's size."""
        others = int(np.count_nonzero(other.graph.degree))
        asked = ((real, real.tied[spaced(len(real.tied), QUERIES)]) for real in self.behaviours or ())
        return max((real.mirrored_by_chance(nodes, others) for real, nodes in asked), default=0)

    def forced_events(self, shuffle: View) -> float:
        """The share of events that are real in a log that knows only who is active in each window.

        A shuffle overstates it, since each of its events keeps one real node at the real time.
        """
        source, target, time = shuffle.whole
        rng = np.random.default_rng(self.view.signature + 1)
        time = np.concatenate([rng.permutation(time[window]) for window in windows(np.arange(len(time)))])
        return self._events(Events(source, target, time), np.arange(shuffle.node_count)).share

    def forced_ties(self) -> float:
        """The share of the real ties that a graph with the same degrees would have by chance.

        Nodes are classed by degree, and a tie comes back as often as its two classes are tied. In a star or
        a dense graph this nears 1, which a shuffle understates, since it does not keep degrees.
        """
        graph = self.view.graph
        if len(graph) == 0:
            return 0.0
        kind = 2 * np.log2(np.maximum(graph.degree, 0.5) * 2).astype(np.int64)
        if self.view.setting.bipartite:
            kind[np.bincount(self.view.events.target, minlength=len(kind)) > 0] += 1
        members = np.bincount(kind)
        count = len(members)
        tied = np.bincount(kind[graph.low] * count + kind[graph.high], minlength=count**2).reshape(count, -1)
        tied = tied + tied.T
        pairs = np.outer(members, members) - np.diag(members)
        return float((tied / np.maximum(pairs, 1) * tied).sum() / tied.sum())


def _matched(guesses: Hashes, real: Hashes, total: int) -> Found:
    """Many nodes may be taken for one real node, and a guess that repeats is no further evidence."""
    return Found(share_found(guesses, real), len(np.unique(guesses)), len(guesses) < total)


def _recognise(real: Behaviour, other: Behaviour, origin: Ints | None) -> dict[str, Found]:
    nodes = real.tied[spaced(len(real.tied), QUERIES)]
    nearest, distance = other.nearest(real.points[nodes])
    hits = {"nodes_mirrored": 2 * distance < real.isolation(nodes)}
    if origin is not None:
        hits["nodes_singled_out"] = (origin[nearest] == nodes) & other.unmistakable(origin)[nearest]
    sampled = len(nodes) < len(real.tied)
    return {name: Found(float(hit.mean()), len(nodes), sampled) for name, hit in hits.items()}
