"""The start of the pipeline: a method's cycles, gathered into the drafts of chunks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from tempoloom.models import progress
from tempoloom.models.generators.catalogue import folded
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.method import Cycle, State, WiresClasses, implementation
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
        self._cycles = _cycles(run, state)
        self._places = Numbering()
        """Of the method's nodes, among the run's."""

    def draft(self, cycles: int) -> Draft | None:
        """Of the next chunk, or None if the log would be silent in it."""
        events, classes, kinds = self._take(cycles)
        if not len(events.time):
            return None
        return replace(
            Draft.of(self._registered(events, classes), self.run.about.layout, cycles), kinds=kinds
        )

    def _take(self, count: int) -> Cycle:
        parts = []
        for done in range(count):
            with progress.span(done / count, (done + 1) / count):
                parts.append(next(self._cycles))
        if count == 1:
            return parts[0]
        events, classes, kinds = zip(*parts, strict=True)
        joined = Events(*map(np.concatenate, zip(*events, strict=True)))
        return Cycle(joined, classes[0], None if kinds[0] is None else np.concatenate(kinds))

    def _registered(self, events: Events, classes: Ints | None) -> Events:
        nodes, fitted = self.run.nodes, len(self.origin)
        catalogue = self.run.about.catalogue
        if catalogue.nodes and not self.run.about.kinds:  # histories count in strides of their own
            source, target = folded(np.array(events[:2]), fitted, catalogue.nodes)
            events = Events(source, target, events.time)
        new = np.sort(self._places.unseen(np.concatenate(events[:2])))
        origin = np.where(self.run.about.holds_log | (new < fitted), self.origin[new % fitted], -1)
        wired_for = 0 * new - 1 if classes is None else classes[new % len(classes)]
        self._places.number[new] = nodes.add(origin, wired_for, catalogue.entries(new))
        return Events(self._places[events.source], self._places[events.target], events.time)


def _cycles(run: Run, state: State) -> Iterator[Cycle]:
    """The method's events, with a table's histories or wired for a contact matrix."""
    about, period, rng = run.about, run.plan.period, run.for_events
    method, nodes = implementation(about.options.method), about.attributes.nodes
    options = run.options.model_copy(update={"scale": run.plan.base_scale})
    period = period and period._replace(stop=period.start + sum(run.plan.chunks()) * period.cycle)
    if about.kinds:
        from tempoloom.models.generators.histories.sampling import Cycles  # loads numba

        return Cycles(state, method, options, period, rng)
    labels_nodes = about.episodes and about.episodes.label.table == "nodes"
    if labels_nodes or not (nodes.classed and isinstance(method, WiresClasses)):
        return map(Cycle, method.sample(state, options, period, rng))
    return method.sample_in_classes(state, options, period, partial(_classify, about), rng)


def _classify(
    about: Description, events: Events, count: int, effort: float, rng: np.random.Generator
) -> NodeClasses:
    ids = pl.int_range(count, eager=True).cast(pl.String)
    return about.attributes.nodes.classify(EdgeLog(*events, ids, about.layout), effort, rng)
