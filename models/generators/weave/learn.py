"""Fitting: from a log to its pattern."""

from functools import partial

import numpy as np
from scipy import sparse

from tempoloom.models import progress
from tempoloom.models.generators.weave import clock, critic, order, polish, rhythm, rules, wire
from tempoloom.models.generators.weave.block import cut_block, without_loops
from tempoloom.models.generators.weave.communities import louvain
from tempoloom.models.generators.weave.crowds import gather
from tempoloom.models.generators.weave.pattern import Pattern, Side
from tempoloom.models.generators.weave.primitives import (
    Doubles,
    Index,
    Singles,
    grouped,
    in_parallel,
    run_numbers,
    run_starts,
    shuffle_groups,
    sort_runs,
)
from tempoloom.models.log import EdgeLog, Ints

TUNE = dict(exposure=0.008, lessons=40000, time=4.0, weight=1.0, label=1 / 50)


def learn(log: EdgeLog, rng: np.random.Generator) -> Pattern:
    progress.report("making plans", 0)
    real, node, side = _plans(log, rng)
    # The order of simultaneous events is an accident of the file, and must not be learned.
    real = real[shuffle_groups(run_numbers(run_starts(log.time)), rng)]
    spans = clock.time_scales(log.source, log.target, log.time)
    # A plan in epochs as short as a node's usual wait would be the tie's own timeline.
    repeats = np.bincount(real >> 1).max() >= 4
    epochs = clock.cut_epochs(log.time, 4 * int(spans[0]) * repeats)
    arcs = sort_runs(real, epochs)

    progress.report("forming crowds", 0.15)
    traits = _traits(arcs, (epochs[1:] + epochs[:-1])[run_numbers(epochs)] / 2, node, log.layout.directed)
    crowd = _crowds(traits, node, side)
    community, blurred = _communities(traits, node, log.node_count, rng)
    unknown = np.zeros(0, np.float32)
    pattern = Pattern(
        directed=np.array(log.layout.directed),
        once=np.array(rules.find_once(real, log.time)),
        time=clock.blur(log.time, rng),
        epochs=epochs,
        blocks=clock.cut_blocks(epochs),
        arcs=arcs,
        side=side,
        crowd=crowd,
        members=node[np.lexsort((node, crowd))][np.count_nonzero(crowd < 0) :],
        community=community,
        shape=np.zeros(0),
        short=np.array(spans[0]),
        spans=spans,
        rhythm=np.zeros(0),
        lags=unknown,
        critic=unknown,
    )
    progress.report("measuring the graph", 0.5)
    pattern = pattern._replace(shape=wire.measure(pattern, node), community=blurred)
    progress.report("training the critic", 0.6)
    teaching, *measuring = rng.spawn(len(pattern.blocks))
    tasks = [partial(_measure, pattern, real, log.time, node, k, own) for k, own in enumerate(measuring)]
    (lags, weights), *measured = in_parallel(
        [partial(_teach, pattern, real, log.time, node, teaching), *tasks]
    )
    block_spans, targets = zip(*measured, strict=True)
    return pattern._replace(spans=np.array(block_spans), rhythm=np.array(targets), lags=lags, critic=weights)


def _plans(log: EdgeLog, rng: np.random.Generator) -> tuple[Index, Index, Index]:
    """Each event's arc, and each end's node and side. Plans come in random order, with loops last."""
    ties, tie = np.unique(log.tie, return_inverse=True)
    low, high = np.divmod(ties, log.node_count)
    shuffled = shuffle_groups(low == high, rng)
    plan = np.empty_like(shuffled)
    plan[shuffled] = np.arange(len(ties))
    low, high, tied = low[shuffled], high[shuffled], log.source != log.target
    second = rules.second_side(log.source[tied], log.target[tied], log.node_count)
    flip = rng.random(len(ties)) < 0.5 if second is None else second[low]
    node = np.column_stack([np.where(flip, high, low), np.where(flip, low, high)]).ravel().astype(np.int32)
    side = np.tile(np.array([Side.FIRST, Side.FIRST if second is None else Side.SECOND], np.int8), len(ties))
    side[(low == high).repeat(2)] = Side.LOOP
    arcs = 2 * plan[tie]
    return (arcs + (node[arcs] != log.source) * log.layout.directed).astype(np.int32), node, side


def _traits(arcs: Index, middle: Doubles, node: Index, directed: bool) -> Singles:
    """[trait, end]: when a plan begins and stops, how heavy it is, and which way it runs."""
    first, last = np.full(len(node) // 2, np.inf), np.zeros(len(node) // 2)
    np.minimum.at(first, arcs >> 1, middle)
    np.maximum.at(last, arcs >> 1, middle)
    first, last = first.repeat(2), last.repeat(2)
    born, gone = np.full(node.max() + 1, np.inf), np.zeros(node.max() + 1)
    np.minimum.at(born, node, first)
    np.maximum.at(gone, node, last)
    unit = max(float(np.mean((gone - born)[node])), 1.0) / TUNE["time"]  # a part of a node's usual life
    sent = np.bincount(arcs, minlength=len(node))
    received = sent[np.arange(len(node)) ^ 1]
    ways = [(sent > 0) * directed, (received > 0) * directed]
    return np.array([first / unit, last / unit, TUNE["weight"] * np.log(sent + received), *ways], np.float32)


def _crowds(traits: Singles, node: Index, side: Index) -> Index:
    crowd = np.full(len(node), -1, np.int32)
    for kind in Side:
        ends = np.flatnonzero(side == kind)[:: 2 if kind == Side.LOOP else 1]
        if len(ends):
            crowd[ends] = crowd.max() + 1 + gather(traits[:, ends], node[ends], TUNE["exposure"])
    return crowd


def _communities(
    traits: Singles, node: Index, node_count: int, rng: np.random.Generator
) -> tuple[Index, Index]:
    """The real communities, and the same labels shuffled among nodes of like degree and age."""
    ends = np.flatnonzero(node != node[np.arange(len(node)) ^ 1])
    graph = sparse.csr_array((np.ones(len(ends)), (node[ends], node[ends ^ 1])), shape=(node_count,) * 2)
    real = rng.permutation(node_count).astype(np.int32)[louvain(graph, rng)]
    degree = np.bincount(node)
    age = np.bincount(node, (traits[0] + traits[1]) / 2) / degree
    peers = gather(np.array([np.log(degree), age], np.float32), np.arange(node_count), TUNE["label"])
    blurred = np.empty_like(real)
    blurred[shuffle_groups(peers, rng)] = real[grouped(peers)]
    return real, blurred


def _measure(
    pattern: Pattern, real: Index, time: Ints, node: Index, k: int, rng: np.random.Generator
) -> tuple[Ints, Doubles]:
    block, _ = cut_block(real, time, node, pattern.epochs, *pattern.blocks[k : k + 2])
    block, _ = without_loops(block)
    if not len(block.arcs):
        return pattern.spans, np.zeros(rhythm.STATISTICS)
    return polish.measure(block, pattern.spans, bool(pattern.directed), pattern.closed, rng)


def _teach(
    pattern: Pattern, real: Index, time: Ints, node: Index, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """Train the critic on a few blocks, spread over the log."""
    count = len(pattern.blocks) - 1
    chosen = np.unique(np.linspace(0, count - 1, 4).round().astype(np.int64))
    blocks = [cut_block(real, time, node, pattern.epochs, *pattern.blocks[k : k + 2])[0] for k in chosen]
    lags = np.mean([order.usual_lags(block) for block in blocks], axis=0)
    return lags, critic.train(
        order.study(blocks, int(pattern.short), lags, int(pattern.once), TUNE["lessons"], rng), rng
    )
