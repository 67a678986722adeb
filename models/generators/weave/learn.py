"""Fitting: from a log to its pattern."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tempoloom.models import progress
from tempoloom.models.generators.weave import clock, critic, order, rhythm, rules, wire
from tempoloom.models.generators.weave.block import cut_block, without_loops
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
from tempoloom.models.report.graph import Graph

_EXPOSURE = 0.008
"""How much likelier than by chance two ends of a crowd may be to face one node. A node's place in a crowd
tells its partner no better than this."""
_OWN_EXPOSURE = 0.15
"""The same for having one node, so that the two crowds of a plan never name both of its nodes."""
_LESSONS = 40_000
_TIME, _WEIGHT, _WAY = 4.0, 1.4, 3.0
"""The scales of traits, against the logarithm of a count. Time is in lives of a node."""
_REALM_NODES = 80
_FEW_NODES = 64


def learn(log: EdgeLog, rng: np.random.Generator) -> Pattern:
    progress.report("making plans", 0)
    real, node, side = _plans(log, rng)
    # The order of simultaneous events is an accident of the file, and must not be learned.
    real = real[shuffle_groups(run_numbers(run_starts(log.time)), rng)]
    spans = clock.time_scales(log.source, log.target, log.time)
    # A plan in epochs as short as a node's usual wait would be the tie's own timeline.
    repeats = np.bincount(real >> 1).max() >= 4
    life = _life(real, node)
    years = clock.count_years(len(log), life)
    epochs = clock.cut_epochs(log.time, years, 4 * int(spans[0]) * repeats)
    arcs = sort_runs(real, epochs)

    progress.report("forming crowds", 0.15)
    traits = _traits(
        arcs, (epochs[1:] + epochs[:-1])[run_numbers(epochs)] / 2 / life, len(node), log.layout.directed
    )
    crowd = _crowds(traits, node, side)
    community, blurred = _communities(traits, node, log.node_count, rng)
    events = np.bincount(node, np.bincount(real >> 1).repeat(2) * (side != Side.LOOP))
    thresholds = np.quantile(events, np.arange(1, 8) / 8, method="lower").astype(np.int64)
    unknown = np.zeros(0, np.float32)
    pattern = Pattern(
        directed=np.array(log.layout.directed),
        once=np.array(rules.find_once(real, log.time)),
        time=clock.blur(log.time, rng),
        epochs=epochs,
        years=np.array(years),
        blocks=clock.cut_blocks(epochs),
        arcs=arcs,
        side=side,
        crowd=crowd,
        members=_members(crowd, node, side, len(log), rng),
        community=community,
        rank=np.searchsorted(thresholds, events).astype(np.int8),
        thresholds=thresholds,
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


def _life(arcs: Index, node: Index) -> float:
    """The slots from a node's first event to its last, on average over the ends of ties."""
    born, gone, slots = (
        np.full(node.max() + 1, len(arcs)),
        np.zeros(node.max() + 1, np.int64),
        np.arange(len(arcs)),
    )
    for nodes in (node[arcs], node[arcs ^ 1]):
        np.minimum.at(born, nodes, slots)
        np.maximum.at(gone, nodes, slots)
    return float(np.mean((gone - born)[node])) + 1


def _traits(arcs: Index, when: Doubles, ends: int, directed: bool) -> Singles:
    """[trait, end]: when a plan begins and stops, how heavy it is, and which ways it runs."""
    first, last = np.full(ends // 2, np.inf), np.zeros(ends // 2)
    np.minimum.at(first, arcs >> 1, when)
    np.maximum.at(last, arcs >> 1, when)
    sent = np.bincount(arcs, minlength=ends)
    flows = np.array([sent, sent[np.arange(ends) ^ 1]], np.float32)
    sizes = [*np.log1p(flows), *(_WAY * (flows > 0))] if directed else [_WEIGHT * np.log(flows.sum(axis=0))]
    return np.array([_TIME * first.repeat(2), _TIME * last.repeat(2), *sizes], np.float32)


def _crowds(traits: Singles, node: Index, side: Index) -> Index:
    realm = 3 * _realms(node)[node] + side
    realm[side == Side.LOOP] = np.tile([realm.max() + 1, -1], np.count_nonzero(side == Side.LOOP) // 2)
    crowd, count = np.full(len(node), -1, np.int32), 0
    ends = np.flatnonzero(realm >= 0)
    ends = ends[grouped(realm[ends])]
    for part in np.split(ends, run_starts(realm[ends])[1:-1]):
        crowd[part] = count + gather(
            traits[:, part], [node[part ^ 1], node[part]], [_EXPOSURE, _OWN_EXPOSURE]
        )
        count = crowd[part].max() + 1
    return crowd


def _members(crowd: Index, node: Index, side: Index, events: int, rng: np.random.Generator) -> Index:
    degree = np.bincount(node[side == Side.FIRST], minlength=node.max() + 1)
    # In a small graph that is nearly complete, the degrees alone tell which pairs are missing. So its
    # core's nodes trade places, and wiring gives each its activity back through the weights of its ties.
    if len(degree) <= _FEW_NODES and Side.SECOND not in side and events >= 2 * len(node):
        core, stand_in = np.flatnonzero(2 * degree >= len(degree)), np.arange(len(degree), dtype=np.int32)
        stand_in[core] = rng.permutation(core)
        node = np.where(side == Side.LOOP, node, stand_in[node])
    return node[np.lexsort((node, crowd))][np.count_nonzero(crowd < 0) :]


def _realms(node: Index) -> Ints:
    """Per node, a number for its component, if that is large enough to hide in. The others share one."""
    size = node.max() + 1
    graph = sparse.coo_array((np.ones(len(node) // 2, np.bool_), (node[::2], node[1::2])), shape=(size, size))
    component = connected_components(graph, directed=False)[1]
    sizes = np.bincount(component)
    small = sizes < _REALM_NODES
    if 0 < sizes[small].sum() < _REALM_NODES:
        small[np.argmax(sizes)] = True
    return np.where(small[component], 0, component + 1).astype(np.int64)


def _communities(
    traits: Singles, node: Index, node_count: int, rng: np.random.Generator
) -> tuple[Index, Index]:
    """The real communities, and the same labels shuffled among nodes of like degree and age."""
    low, high = np.sort(node.reshape(-1, 2)).astype(np.int64).T
    labels = rng.permutation(node_count).astype(np.int32)  # the numbers themselves follow the real nodes
    real = labels[Graph(low[low < high], high[low < high], node_count).communities]
    degree = np.bincount(node)
    age = np.bincount(node, (traits[0] + traits[1]) / 2) / degree
    friend, ends = np.empty(node_count, np.int32), rng.permutation(len(node))
    friend[node[ends]] = node[ends ^ 1]
    peers = gather(np.array([np.log(degree), age], np.float32), [friend], [2 * _EXPOSURE])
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
    return rhythm.measure(block, pattern.spans, bool(pattern.directed), pattern.closed, rng)


def _teach(
    pattern: Pattern, real: Index, time: Ints, node: Index, rng: np.random.Generator
) -> tuple[Singles, Singles]:
    """Train the critic on a few blocks, spread over the log."""
    count = len(pattern.blocks) - 1
    chosen = np.unique(np.linspace(0, count - 1, 4).round().astype(np.int64))
    blocks = [cut_block(real, time, node, pattern.epochs, *pattern.blocks[k : k + 2])[0] for k in chosen]
    lags = np.mean([order.usual_lags(block) for block in blocks], axis=0)
    return lags, critic.train(
        order.study(blocks, int(pattern.short), lags, int(pattern.once), _LESSONS, rng), rng
    )
