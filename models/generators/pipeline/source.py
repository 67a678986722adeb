"""The start of the pipeline: a method's cycles, gathered into the drafts of chunks."""

from collections.abc import Iterator
from math import ceil
from typing import Self

import numpy as np
import polars as pl

from tempoloom.models import progress
from tempoloom.models.generators.method import State, WiresClasses, implementation
from tempoloom.models.generators.numbering import Numbering
from tempoloom.models.generators.pipeline.draft import Draft, Run
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog


class Source:
    """`origin` has the real namesake of each node that the method was fitted on, or -1."""

    def __init__(self, run: Run, state: State, origin: Ints) -> None:
        self.run, self.origin = run, origin
        self._cycles, self._left = _cycles(run, state), run.plan.cycles
        self._places = Numbering()
        """Of the method's nodes, among the run's."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Draft:
        """A chunk in which the log would be silent is passed over."""
        while self._left > 0:
            cycles = min(self._left, self.run.plan.chunk_cycles)
            self._left -= cycles
            events, classes = self._take(ceil(cycles))
            if len(events.time):
                return Draft.of(self._registered(events, classes), self.run.about.layout, cycles)
        raise StopIteration

    def _take(self, count: int) -> tuple[Events, Ints | None]:
        parts = []
        for done in range(count):
            with progress.span(done / count, (done + 1) / count):
                events, classes = next(self._cycles)
            parts.append(events)
        return events if count == 1 else Events(*map(np.concatenate, zip(*parts, strict=True))), classes

    def _registered(self, events: Events, classes: Ints | None) -> Events:
        nodes, fitted = self.run.nodes, len(self.origin)
        new = np.sort(self._places.unseen(np.concatenate(events[:2])))
        origin = np.where(self.run.about.holds_log | (new < fitted), self.origin[new % fitted], -1)
        self._places.number[new] = nodes.add(
            origin, 0 * new - 1 if classes is None else classes[new % len(classes)]
        )
        return Events(self._places[events.source], self._places[events.target], events.time)


def _cycles(run: Run, state: State) -> Iterator[tuple[Events, Ints | None]]:
    """The method's events and, if it has wired them for a contact matrix, the classes of its nodes."""
    about, period, rng = run.about, run.plan.period, run.for_events
    method, nodes = implementation(about.options.method), about.attributes.nodes
    options = run.options.model_copy(update={"scale": run.plan.base_scale})
    labels_nodes = about.episodes and about.episodes.label.table == "nodes"
    if labels_nodes or not (nodes.classed and isinstance(method, WiresClasses)):
        return ((events, None) for events in method.sample(state, options, period, rng))

    def classify(events: Events, count: int, effort: float, rng: np.random.Generator) -> NodeClasses:
        ids = pl.int_range(count, eager=True).cast(pl.String)
        return nodes.classify(EdgeLog(*events, ids, about.layout), effort, rng)

    return method.sample_in_classes(state, options, period, classify, rng)
