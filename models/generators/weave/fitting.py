"""Fitting: from a log to its summary."""

from collections.abc import Callable
from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.weave import clock, constraints
from tempoloom.models.generators.weave.block import Block, cut_block, with_hours, without_loops
from tempoloom.models.generators.weave.calendar import Grid, find_day, find_grid, find_period
from tempoloom.models.generators.weave.ordering import choice_model, sequence
from tempoloom.models.generators.weave.ordering.candidates import usual_lags
from tempoloom.models.generators.weave.recombination import histories, noise, timestamps
from tempoloom.models.generators.weave.recombination.outliers import join_rare_loops, subjects
from tempoloom.models.generators.weave.recombination.top_degrees import cut_hubs, redraw_degrees
from tempoloom.models.generators.weave.recombination.trains import redraw_events
from tempoloom.models.generators.weave.refinement import changes
from tempoloom.models.generators.weave.refinement.setting import SHORT, setting_of
from tempoloom.models.generators.weave.refinement.targets.habits import mean_log_gap
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS
from tempoloom.models.generators.weave.state import Once, Side, Summary
from tempoloom.models.generators.weave.summary import nodes
from tempoloom.models.generators.weave.summary.ties import (
    Plans,
    epoch_times,
    group_components,
    loop_kinds,
    make_plans,
    renumber,
    traits,
    usual_life,
)
from tempoloom.models.generators.weave.wiring.shards import cut_shards
from tempoloom.models.generators.weave.wiring.wire import measure, retarget
from tempoloom.models.graph.arrays import Bools, Doubles, Index, Ints, Singles, run_numbers
from tempoloom.models.graph.events import Events, node_gaps, time_scales
from tempoloom.models.log import EdgeLog
from tempoloom.models.parallel import in_parallel

_TRAINING_CHOICES = 40_000
_STUDIED_BLOCKS = 4


def summarise(log: EdgeLog, rng: np.random.Generator, secret: bool = True) -> Summary:
    """Recombined ties, nodes and timestamps, with the real log's statistics as targets.

    A log that is not `secret` keeps its largest records and its timestamps.
    """
    progress.report("making plans", 0)
    real, directed = make_plans(log, rng), log.layout.directed
    once = constraints.find_once(real.arcs, log.time)
    grid = find_grid(Events(log.source, log.target, log.time))
    real, real_time = hide_largest(real, log, grid, once, rng) if secret else (real, log.time)
    events = Events(
        real.node[real.arcs].astype(np.int64), real.node[real.arcs ^ 1].astype(np.int64), real_time
    )
    gaps = node_gaps(events)
    spans = np.array(time_scales(gaps) or (1, 1))
    short, life = int(spans[SHORT]), usual_life(real)

    progress.report("drawing timestamps", 0.1)
    day = find_day(real_time, grid.step, log.layout.clock)
    time = timestamps.redraw(_without(events, subjects(real)), grid, day, short, rng) if secret else real_time
    time = time.clip(log.time[0], log.time[-1])
    lifetimes = clock.count_lifetimes(len(time), life)
    # The plan of a tie that recurs, in epochs as short as a node's usual wait, would be a timeline.
    recurs = np.bincount(real.arcs >> 1).max() >= 4
    epochs = clock.cut_epochs(time, lifetimes, 5 * short if recurs else 0)

    progress.report("recombining ties and nodes, and measuring the log", 0.3)
    order, epoch = (
        noise.shifted((real.arcs >> 1).astype(np.int64), epochs, rng),
        np.empty(len(time), np.int64),
    )
    epoch[order] = run_numbers(epochs)
    real, when = renumber(real, epoch, rng), epoch_times(epochs, life)
    # The real log is measured as a summary of itself, with no groups or ranks.
    itself = Summary(
        directed=np.array(directed),
        once=np.array(once),
        time=time,
        epochs=epochs,
        lifetimes=np.array(lifetimes),
        blocks=clock.cut_blocks(epochs),
        arcs=real.arcs,
        shards=group_components(real),
        side=real.side,
        group=np.zeros_like(real.node),
        members=real.node,
        community=nodes.find_communities(real, rng),
        rank=np.zeros(real.node.max() + 1, np.int32),
        thresholds=np.zeros(0, np.int64),
        short=np.array(short),
        mean_gap=np.array(mean_log_gap(gaps, short)),
        step=np.array(grid.step),
        day=np.array(day),
        period=np.array(find_period(real.arcs >> 1, real_time, grid.step)),
    )
    hours = np.angle(clock.mean_resultants(events.source, events.target, clock.times_of_day(real_time, day)))
    block = partial(_real_block, itself, real, real_time, hours)
    recombining, training, *measuring = rng.spawn(1 + len(itself.blocks))
    tasks: list[Callable[[], Any]] = [
        partial(_recombine, itself, real, order, when, recombining),
        partial(_train, itself, block, training),
        lambda: [measure(shard, itself.closed) for shard in cut_shards(itself, real.node)],
        *(partial(_measure, itself, block, k, spans, own) for k, own in enumerate(measuring)),
    ]
    (summary, node), (lags, weights), structure, *measured = in_parallel(tasks)
    block_spans, timing = map(np.array, zip(*measured, strict=True))
    structure = retarget(structure, summary, real.node, node)
    recombined: Summary = summary._replace(
        structure=structure, spans=block_spans, timing=timing, lags=lags, choice_model=weights
    )
    return recombined


def hide_largest(
    plans: Plans, log: EdgeLog, grid: Grid, once: Once, rng: np.random.Generator
) -> tuple[Plans, Ints]:
    """The log's plans and times, with the sizes of its largest records drawn anew.

    No exchange could hide those, as they have no neighbours, and they would show in every target.
    """
    short, long = time_scales(node_gaps(Events(log.source, log.target, log.time))) or (1, 1)
    plans, time = cut_hubs(join_rare_loops(plans, rng), log.time, rng)
    plans, time = redraw_events(plans, time, len(log), grid, isqrt(short * long), rng)
    block = constraints.separate(Block(plans.arcs, time, plans.node, np.array([0, len(time)])), once)
    return redraw_degrees(plans._replace(arcs=block.arcs), rng), block.time


def _recombine(
    itself: Summary, real: Plans, order: Ints, when: Doubles, rng: np.random.Generator
) -> tuple[Summary, Index]:
    """The summary with no real tie or node left in it, and the new node of each end.

    `order` has the real events, epoch by epoch, and `when` each epoch's time.
    """
    epochs = itself.epochs
    stratum = np.where(real.side[::2] == Side.LOOP, loop_kinds(real), len(Side) + real.component[::2])
    plans = real._replace(arcs=histories.recombine_ties(real.arcs[order], epochs, stratum, when, rng))
    described = traits(plans, epochs, when, bool(itself.directed))
    weight = np.bincount(real.arcs >> 1)
    plans = plans._replace(node=histories.recombine_nodes(plans, weight, epochs, described, when, rng))
    group = nodes.form_groups(plans, described)
    rank, thresholds = nodes.rank_nodes(plans, real, rng)
    summary = itself._replace(
        arcs=plans.arcs,
        group=group,
        members=nodes.list_members(plans, group),
        community=nodes.shuffle_communities(plans, described, itself.community, rng),
        rank=rank,
        thresholds=thresholds,
    )
    return summary, plans.node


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
        return spans, np.zeros(TARGETS.width)
    return changes.measure(block, setting_of(summary, spans), rng)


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
