"""Sampling: from a summary to a network, replica by replica and cycle by cycle."""

from collections.abc import Iterator
from functools import partial
from math import ceil

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.method import Period
from tempoloom.models.generators.weave import calendar, constraints, continuation
from tempoloom.models.generators.weave.placement import place
from tempoloom.models.generators.weave.replicas import Replica, join, loose_plans
from tempoloom.models.generators.weave.shrinking import shrink
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.generators.weave.wiring import annealing
from tempoloom.models.graph.events import Events
from tempoloom.models.parallel import in_parallel

_FULL_EFFORT_EVENTS = 400_000
"""Up to this size a second or two more is hardly felt, and is spent on closeness."""


def draw(
    summary: Summary, scale: float, hub_growth: float, period: Period | None, rng: np.random.Generator
) -> Events:
    count, cycles = ceil(scale), 1 if period is None else ceil(period.cycles)
    effort = min(1, _FULL_EFFORT_EVENTS / (scale * len(summary.arcs) * cycles)) / count
    runs = [
        _replica(summary, scale / count, hub_growth * (count == 1), period, (k, count), effort, own)
        for k, own in enumerate(rng.spawn(count))
    ]
    parts = []
    for cycle in range(cycles):
        with progress.span(cycle / cycles, (cycle + 1) / cycles):
            replicas = []
            for replica in in_parallel([partial(next, run) for run in runs]):
                replicas.append(replica)
                progress.report("weaving replicas", len(replicas) / count)
            parts.append(join(replicas, round(count * scale ** (hub_growth - 1)), summary.closed, rng))
    events = parts[0] if cycles == 1 else Events(*map(np.concatenate, zip(*parts, strict=True)))
    stop = None if period is None else np.searchsorted(events.time, period.stop)
    return Events(*(column[:stop] for column in events))


def _replica(
    whole: Summary,
    share: float,
    hub_growth: float,
    period: Period | None,
    place_among: tuple[int, int],
    effort: float,
    rng: np.random.Generator,
) -> Iterator[Replica]:
    """One replica's cycles, without end. `effort` is the share of the extra work that each one gets."""
    (k, count), nodes = place_among, len(whole.community)
    summary = first = shrink(whole, share, hub_growth, rng)
    cast, hours = continuation.first_cast(first), rng.uniform(0, 2 * np.pi, nodes)
    cycle, earlier, turnover = 0, None, None
    while True:
        with progress.span(0, 0.4):
            node, arcs = constraints.settle(summary, annealing.wire(summary, effort, rng, earlier), rng)
        time = first.time
        if period is not None:
            time = calendar.move(whole, time, period.start + cycle * period.cycle, cycle > 0, rng)
        with progress.span(0.4, 1):
            arcs, time = place(
                summary._replace(arcs=arcs), node, hours[cast.identity % nodes], time, effort, rng
            )
        loose = loose_plans(arcs, annealing.closure(summary, node), rng) if count > 1 else None
        # Each replica has the summary's nodes to itself, and then its share of the numbers after them all.
        number = np.where(cast.identity < nodes, k * nodes + cast.identity, count * cast.identity + k)
        yield Replica(number[node], arcs, time, loose)

        cycle += 1
        turnover = turnover or continuation.find_turnover(summary, node)
        cast, earlier = continuation.next_cast(summary, node, cast, turnover, cycle, rng)
        summary = continuation.vary_plans(first, rng)._replace(community=cast.community)
