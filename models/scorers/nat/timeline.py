"""A log as NAT reads it, and its division into batches."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.labels import Features
from tempoloom.models.scorers.targets import training_nodes

LARGE = 250_000
"""With more nodes than this in training, there is one small hop, as in the paper's largest graphs."""


class Timeline(NamedTuple):
    """Nodes are numbered by first appearance, so that later events cannot move a node's place in a cache."""

    events: Events
    event_features: Floats
    node_features: Floats
    directed: bool

    @property
    def node_count(self) -> int:
        return len(self.node_features)


class Queries(NamedTuple):
    """Pairs to score, in time order. Each is asked at the time of one event, before that event is known."""

    event: Ints
    source: Ints
    target: Ints
    truth: Floats

    def take(self, rows: slice) -> "Queries":
        return Queries(self.event[rows], self.source[rows], self.target[rows], self.truth[rows])


@dataclass(frozen=True)
class Encoding:
    """What the real training events settle besides weights: scales of features and time, and cache sizes."""

    events: Features
    nodes: Features
    moment: float
    """A short wait between timestamps, in ticks."""
    span: float
    slots: tuple[int, int]
    """Of hops 1 and 2."""

    @classmethod
    def fit(cls, training: EdgeLog) -> Self:
        waits = np.diff(np.unique(training.time)).astype(np.float64)
        moment = float(np.quantile(waits, 0.05)) if len(waits) else 1.0
        span = max(float(waits.sum()), moment)
        large = len(np.union1d(training.source, training.target)) > LARGE
        slots = (16, 0) if large else (32, 16)
        nodes = Features.fit(training_nodes(training), "nodes")
        return cls(Features.fit(training, "events"), nodes, moment, span, slots)

    def timeline(self, log: EdgeLog) -> Timeline:
        ends = np.column_stack([log.source, log.target]).ravel()
        nodes, first, place = np.unique(ends, return_index=True, return_inverse=True)
        order = np.argsort(first)
        number = np.argsort(order)[place]
        events = Events(number[0::2].copy(), number[1::2].copy(), log.time.copy())
        node_features = self.nodes.encode(log)[nodes[order]]
        return Timeline(events, self.events.encode(log), node_features, log.layout.directed)


def batches(time: Ints, size: int) -> Ints:
    """Bounds of batches of at most `size` events. A timestamp is never cut: a larger one is a batch alone."""
    bounds = [0]
    while (start := bounds[-1]) + size < len(time):
        stop = np.searchsorted(time, time[start + size])
        bounds.append(int(stop if stop > start else np.searchsorted(time, time[start], side="right")))
    return np.unique([*bounds, len(time)])
