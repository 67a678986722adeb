"""Sampling: from a summary to a network, replica by replica and cycle by cycle."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.joining import sharing_hubs
from tempoloom.models.generators.method import Classify, Cycle, Period
from tempoloom.models.generators.weave import calendar, constraints, continuation
from tempoloom.models.generators.weave.effort import Effort
from tempoloom.models.generators.weave.placement import place
from tempoloom.models.generators.weave.replicas import Replica, join
from tempoloom.models.generators.weave.shrinking import shrink
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.generators.weave.wiring.shards import Earlier
from tempoloom.models.generators.weave.wiring.wire import wire
from tempoloom.models.graph.arrays import Index
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.graph.events import Events
from tempoloom.models.parallel import in_parallel

_FULL_EFFORT_EVENTS = 400_000
"""Up to this size a second or two more is hardly felt, and is spent on closeness."""
_ROUGH_EFFORT = 0.1
"""Of the wiring on which classes are chosen. It only has to show each node's activity and community."""


@dataclass
class Cycles(Iterator[Cycle]):
    """The events of each cycle without end, and the classes of the replicas' nodes side by side."""

    summary: Summary
    scale: float
    hub_growth: float
    period: Period | None
    effort: Effort
    rng: np.random.Generator
    classify: Classify | None = None
    done: int = 0

    def __post_init__(self) -> None:
        self.count = ceil(self.scale)
        self._weavers = [_Weaver(self, place, own) for place, own in enumerate(self.rng.spawn(self.count))]

    def __next__(self) -> Cycle:
        afforded = _FULL_EFFORT_EVENTS / (self.scale * len(self.summary.arcs))
        # The effort falls so fast that all cycles together get about as much as one large one.
        share = min(1, afforded) * min(1, max(afforded / 2, 1) / (self.done + 1)) ** 2 / self.count
        replicas = []
        for replica in in_parallel(
            [partial(each.weave, self.effort.shared(share)) for each in self._weavers]
        ):
            replicas.append(replica)
            progress.report("weaving replicas", len(replicas) / self.count)
        self.done += 1
        sharing = sharing_hubs(self.count, self.scale, self.hub_growth)
        classes = np.concatenate([replica.classes for replica in replicas])
        return Cycle(join(replicas, sharing, self.summary.closed, self.rng), classes)


class _Weaver:
    """Makes one replica of each cycle."""

    def __init__(self, cycles: Cycles, place: int, rng: np.random.Generator) -> None:
        self.cycles, self.place, self.rng = cycles, place, rng
        self.nodes = len(cycles.summary.community)
        self.classes: NodeClasses | None = None
        self.class_of = np.zeros(self.nodes, np.int64)
        self.turnover: continuation.Turnover | None = None
        self.last: tuple[Summary, Index] | None = None
        """The plans and the wiring of the cycle before."""

    def weave(self, effort: Effort) -> Replica:
        whole, period, done, rng = self.cycles.summary, self.cycles.period, self.cycles.done, self.rng
        summary, earlier = self._continued(*self.last) if self.last else (self._begun(effort), None)
        generation, founder = np.divmod(self.population.identity, self.nodes)
        summary = summary._replace(community=whole.community[founder])
        with progress.span(0, 0.4):
            summary, node = wire(summary, effort, rng, earlier, self.classes)
        node, arcs = constraints.settle(summary, node, rng)
        self.last, time = (summary, node), self.first.time
        if period is not None:
            time = calendar.move(whole, time, period.start + done * period.cycle, done > 0, rng)
        with progress.span(0.4, 1):
            arcs, time = place(summary._replace(arcs=arcs), node, self.hours[founder], time, effort, rng)
        number = (generation * self.cycles.count + self.place) * self.nodes + founder
        return Replica(number[node], arcs, time, self.class_of, self.class_of[node[1::2]])

    def _begun(self, effort: Effort) -> Summary:
        """Choose what all cycles have in common. Return the first one's plans."""
        cycles, rng = self.cycles, self.rng
        hub_growth = cycles.hub_growth * (cycles.count == 1)
        first = self.first = shrink(cycles.summary, cycles.scale / cycles.count, hub_growth, rng)
        if cycles.classify:
            with progress.span(0, 0):
                rough, node = wire(first, effort.shared(_ROUGH_EFFORT), rng)
            source, target = node[[rough.arcs, rough.arcs ^ 1]].astype(np.int64)
            self.classes = cycles.classify(Events(source, target, first.time), self.nodes, effort.extra, rng)
            self.class_of = self.classes.of_node
        self.population = continuation.first_population(first)
        self.hours = rng.uniform(0, 2 * np.pi, self.nodes)
        return first

    def _continued(self, summary: Summary, node: Index) -> tuple[Summary, Earlier]:
        """Turn the population over. Return the next cycle's plans, and the ties that it may take up."""
        self.turnover = self.turnover or continuation.find_turnover(summary, node)
        self.population, earlier = continuation.next_population(
            summary, node, self.class_of, self.population, self.turnover, self.cycles.done, self.rng
        )
        return continuation.vary_plans(self.first, self.rng), earlier
