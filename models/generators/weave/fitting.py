"""Fitting: from a log to its summary."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.weave import clock, constraints
from tempoloom.models.generators.weave.block import Block, cut_block, with_hours, without_loops
from tempoloom.models.generators.weave.calendar import find_day, find_grid, find_period
from tempoloom.models.generators.weave.ordering import choice_model, sequence
from tempoloom.models.generators.weave.ordering.candidates import usual_lags
from tempoloom.models.generators.weave.recombination import histories, noise, outliers, timestamps
from tempoloom.models.generators.weave.refinement import statistics
from tempoloom.models.generators.weave.refinement.habits import hands, leanings, mean_log_gap
from tempoloom.models.generators.weave.state import Side, Summary
from tempoloom.models.generators.weave.summary import nodes
from tempoloom.models.generators.weave.summary.ties import (
    Plans,
    epoch_times,
    group_components,
    make_plans,
    renumber,
    traits,
    usual_life,
)
from tempoloom.models.generators.weave.wiring.wire import measure
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, Singles, run_numbers
from tempoloom.models.graph.events import Events, node_gaps, time_scales
from tempoloom.models.log import EdgeLog
from tempoloom.models.parallel import in_parallel

_TRAINING_CHOICES = 40_000
_STUDIED_BLOCKS = 4


def summarise(log: EdgeLog, rng: np.random.Generator, secret: bool = True) -> Summary:
    """Recombined ties, nodes and timestamps, with the real log's statistics as targets.

    A log that is not `secret` keeps its outliers.
    """
    progress.report("making plans", 0)
    real, directed = make_plans(log, rng), log.layout.directed
    once = constraints.find_once(real.arcs, log.time)
    real_time = log.time
    if secret:
        real, real_time = outliers.trim_events(outliers.trim_degrees(real, rng), log.time, rng)
    events = Events(
        real.node[real.arcs].astype(np.int64), real.node[real.arcs ^ 1].astype(np.int64), real_time
    )
    gaps = node_gaps(events)
    spans = np.array(time_scales(gaps) or (1, 1))
    short, life = int(spans[statistics.SHORT]), usual_life(real)

    progress.report("drawing timestamps", 0.1)
    grid = find_grid(events)
    day = find_day(real_time, grid.step, log.layout.clock)
    time = timestamps.redraw(_without(events, outliers.subjects(real)), grid, day, short, rng)
    time = time.clip(log.time[0], log.time[-1])
    lifetimes = clock.count_lifetimes(len(log), life)
    # The plan of a tie that recurs, in epochs as short as a node's usual wait, would be a timeline.
    recurs = np.bincount(real.arcs >> 1).max() >= 4
    epochs = clock.cut_epochs(time, lifetimes, 5 * short if recurs else 0)

    progress.report("recombining ties and nodes", 0.2)
    order, epoch = noise.shifted((real.arcs >> 1).astype(np.int64), epochs, rng), np.empty(len(log), np.int64)
    epoch[order] = run_numbers(epochs)
    real, when = renumber(real, epoch, rng), epoch_times(epochs, life)
    stratum = np.where(real.side == Side.LOOP, 0, 1 + real.component)[::2]
    plans = real._replace(arcs=histories.recombine_ties(real.arcs[order], epochs, stratum, when, rng))
    described = traits(plans, epochs, when, directed)
    weight = np.bincount(real.arcs >> 1)
    plans = plans._replace(node=histories.recombine_nodes(plans, weight, epochs, described, when, rng))

    progress.report("grouping ends", 0.4)
    group, community = nodes.form_groups(plans, described), nodes.find_communities(real, rng)
    rank, thresholds = nodes.rank_nodes(plans, real, rng)
    summary = Summary(
        directed=np.array(directed),
        once=np.array(once),
        time=time,
        epochs=epochs,
        lifetimes=np.array(lifetimes),
        blocks=clock.cut_blocks(epochs),
        arcs=plans.arcs,
        shards=group_components(plans),
        side=plans.side,
        group=group,
        members=nodes.list_members(plans, group),
        community=nodes.shuffle_communities(plans, described, community, rng),
        rank=rank,
        thresholds=thresholds,
        short=np.array(short),
        mean_gap=np.array(mean_log_gap(gaps, short)),
        step=np.array(grid.step),
        day=np.array(day),
        period=np.array(find_period(real.arcs >> 1, real_time, grid.step)),
    )

    progress.report("measuring the log and training the choice model", 0.5)
    hours = np.angle(leanings(events.source, events.target, hands(real_time, day)))
    block = partial(_real_block, summary, real, real_time, hours)
    training, *measuring = rng.spawn(len(summary.blocks))
    graph = summary._replace(arcs=real.arcs, community=community)
    tasks: list[Callable[[], Any]] = [partial(measure, graph, real.node, plans.node)]
    tasks += [partial(_train, summary, block, training)]
    tasks += [partial(_measure, summary, block, k, spans, own) for k, own in enumerate(measuring)]
    structure, (lags, weights), *measured = in_parallel(tasks)
    block_spans, timing = map(np.array, zip(*measured, strict=True))
    return summary._replace(
        structure=structure, spans=block_spans, timing=timing, lags=lags, choice_model=weights
    )


def _without(events: Events, hidden: Bools) -> Events:
    """The events with each hidden node's partner in its place."""
    source = np.where(hidden[events.source], events.target, events.source)
    return Events(source, np.where(hidden[events.target], source, events.target), events.time)


def _real_block(summary: Summary, plans: Plans, time: Ints, hours: Doubles, k: int) -> Block:
    start, stop = summary.blocks[k : k + 2]
    block, ends = cut_block(plans.arcs, time, plans.node, summary.epochs, start, stop)
    return with_hours(block, hours[plans.node[ends]], time[start], int(summary.day))


def _measure(
    summary: Summary, real: Callable[[int], Block], k: int, spans: Ints, rng: np.random.Generator
) -> tuple[Ints, Doubles]:
    block, _ = without_loops(real(k))
    if not len(block.arcs):
        return spans, np.zeros(statistics.STATISTICS)
    return statistics.measure(block, statistics.setting_of(summary, spans), rng)


def _train(
    summary: Summary, real: Callable[[int], Block], rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """Train the choice model on a few blocks, spread over the log. Return the lags and its weights."""
    blocks = [real(k) for k in np.unique(np.linspace(0, len(summary.blocks) - 2, _STUDIED_BLOCKS, dtype=int))]
    lags = np.mean([usual_lags(block) for block in blocks], axis=0)
    choices = sequence.collect_choices(
        blocks, int(summary.short), lags, int(summary.once), _TRAINING_CHOICES, rng
    )
    return lags, choice_model.train(choices, rng)
