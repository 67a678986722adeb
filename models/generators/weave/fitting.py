"""Fitting: from a log to its summary."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.weave import clock, constraints
from tempoloom.models.generators.weave.block import Block, cut_block, without_loops
from tempoloom.models.generators.weave.ordering import choice_model, sequence
from tempoloom.models.generators.weave.ordering.candidates import usual_lags
from tempoloom.models.generators.weave.refinement import statistics
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.generators.weave.summary import nodes
from tempoloom.models.generators.weave.summary.ties import (
    Plans,
    group_components,
    make_plans,
    renumber,
    traits,
    usual_life,
)
from tempoloom.models.generators.weave.wiring import annealing
from tempoloom.models.graph.arrays import Doubles, Ints, Singles, sort_runs
from tempoloom.models.graph.events import Events, node_gaps, time_scales
from tempoloom.models.log import EdgeLog
from tempoloom.models.parallel import in_parallel

_TRAINING_CHOICES = 40_000
_STUDIED_BLOCKS = 4


def summarise(log: EdgeLog, rng: np.random.Generator) -> Summary:
    progress.report("making plans", 0)
    plans = make_plans(log, rng)
    spans = np.array(time_scales(node_gaps(Events(log.source, log.target, log.time))) or (1, 1))
    life = usual_life(plans)
    lifetimes = clock.count_lifetimes(len(log), life)
    # The plan of a tie that recurs, in epochs as short as a node's usual wait, would be its real timeline.
    recurs = np.bincount(plans.arcs >> 1).max() >= 4
    epochs = clock.cut_epochs(log.time, lifetimes, 5 * int(spans[statistics.SHORT]) if recurs else 0)
    plans = renumber(plans, epochs, rng)

    progress.report("forming groups", 0.2)
    described = traits(plans, epochs, life, log.layout.directed)
    group, community = nodes.form_groups(plans, described), nodes.find_communities(plans, rng)
    rank, thresholds = nodes.rank_nodes(plans, rng)
    summary = Summary(
        directed=np.array(log.layout.directed),
        once=np.array(constraints.find_once(plans.arcs, log.time)),
        time=clock.blur(log.time, rng),
        epochs=epochs,
        lifetimes=np.array(lifetimes),
        blocks=clock.cut_blocks(epochs),
        arcs=sort_runs(plans.arcs, epochs),
        shards=group_components(plans),
        side=plans.side,
        group=group,
        members=nodes.list_members(plans, group, rng),
        community=nodes.shuffle_communities(plans, described, community, rng),
        rank=rank,
        thresholds=thresholds,
        short=np.array(spans[statistics.SHORT]),
    )

    progress.report("measuring the graph", 0.5)
    shape = annealing.measure(summary._replace(community=community), plans.node)
    progress.report("training the choice model", 0.6)
    real = partial(_real_block, summary, plans, log.time)
    training, *measuring = rng.spawn(len(summary.blocks))
    tasks: list[Callable[[], Any]] = [partial(_train, summary, real, training)]
    tasks += [partial(_measure, summary, real, k, spans, own) for k, own in enumerate(measuring)]
    (lags, weights), *measured = in_parallel(tasks)
    block_spans, targets = map(np.array, zip(*measured, strict=True))
    return summary._replace(
        structure=shape, spans=block_spans, timing=targets, lags=lags, choice_model=weights
    )


def _real_block(summary: Summary, plans: Plans, time: Ints, k: int) -> Block:
    return cut_block(plans.arcs, time, plans.node, summary.epochs, *summary.blocks[k : k + 2])[0]


def _measure(
    summary: Summary, real: Callable[[int], Block], k: int, spans: Ints, rng: np.random.Generator
) -> tuple[Ints, Doubles]:
    block, _ = without_loops(real(k))
    if not len(block.arcs):
        return spans, np.zeros(statistics.STATISTICS)
    return statistics.measure(block, spans, bool(summary.directed), summary.closed, rng)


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
