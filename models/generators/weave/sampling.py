"""Sampling: from a summary to a network, replica by replica and cycle by cycle."""

from collections.abc import Callable, Iterator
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
from tempoloom.models.generators.weave.wiring.wire import wire
from tempoloom.models.graph.events import Events
from tempoloom.models.parallel import in_parallel

_FULL_EFFORT_EVENTS = 400_000
"""Up to this size a second or two more is hardly felt, and is spent on closeness."""
_ROUGH_EFFORT = 0.1
"""Of the wiring on which classes are chosen. It only has to show each node's activity and community."""


def draw(
    summary: Summary,
    scale: float,
    hub_growth: float,
    period: Period | None,
    effort: Effort,
    rng: np.random.Generator,
    classify: Classify | None = None,
) -> Iterator[Cycle]:
    """The events of each cycle, and the classes of the replicas' nodes side by side."""
    count, cycles = ceil(scale), 1 if period is None else ceil(period.cycles)
    afforded = _FULL_EFFORT_EVENTS / (scale * len(summary.arcs))

    def effort_in(cycle: int) -> Effort:
        """It falls so fast that all cycles together get about as much as one large one."""
        return effort.shared(min(1, afforded) * min(1, max(afforded / 2, 1) / (cycle + 1)) ** 2 / count)

    runs = [
        _replica(
            summary, scale / count, hub_growth * (count == 1), period, (k, count), effort_in, classify, own
        )
        for k, own in enumerate(rng.spawn(count))
    ]
    for _ in range(cycles):
        replicas = []
        for replica in in_parallel([partial(next, run) for run in runs]):
            replicas.append(replica)
            progress.report("weaving replicas", len(replicas) / count)
        classes = np.concatenate([replica.classes for replica in replicas])
        yield Cycle(join(replicas, sharing_hubs(count, scale, hub_growth), summary.closed, rng), classes)


def _replica(
    whole: Summary,
    share: float,
    hub_growth: float,
    period: Period | None,
    place_among: tuple[int, int],
    effort_in: Callable[[int], Effort],
    classify: Classify | None,
    rng: np.random.Generator,
) -> Iterator[Replica]:
    """One replica's cycles, without end. Each gets the work that `effort_in` gives."""
    (k, count), nodes = place_among, len(whole.community)
    summary = first = shrink(whole, share, hub_growth, rng)
    classes, class_of, effort = None, np.zeros(nodes, np.int64), effort_in(0)
    if classify:
        with progress.span(0, 0):
            rough, node = wire(first, effort.shared(_ROUGH_EFFORT), rng)
        source, target = node[[rough.arcs, rough.arcs ^ 1]].astype(np.int64)
        classes = classify(Events(source, target, first.time), nodes, effort.extra, rng)
        class_of = classes.of_node
    population, hours = continuation.first_population(first), rng.uniform(0, 2 * np.pi, nodes)
    cycle, earlier, turnover = 0, None, None
    while True:
        generation, founder = np.divmod(population.identity, nodes)
        summary = summary._replace(community=whole.community[founder])
        with progress.span(0, 0.4):
            summary, node = wire(summary, effort, rng, earlier, classes)
        node, arcs = constraints.settle(summary, node, rng)
        time = first.time
        if period is not None:
            time = calendar.move(whole, time, period.start + cycle * period.cycle, cycle > 0, rng)
        with progress.span(0.4, 1):
            arcs, time = place(summary._replace(arcs=arcs), node, hours[founder], time, effort, rng)
        number = (generation * count + k) * nodes + founder
        yield Replica(number[node], arcs, time, class_of, class_of[node[1::2]])

        cycle += 1
        effort = effort_in(cycle)
        turnover = turnover or continuation.find_turnover(summary, node)
        population, earlier = continuation.next_population(
            summary, node, class_of, population, turnover, cycle, rng
        )
        summary = continuation.vary_plans(first, rng)
