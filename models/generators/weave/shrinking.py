"""Scales below 1: the summary of a share of the plans, events and nodes.

Fewer nodes with the same degrees make a denser graph, in which chance alone closes more triangles than the
log has. So ties are merged and hubs are lowered, as far as it takes for wiring to reach the real clustering.
"""

from itertools import pairwise

import numpy as np

from tempoloom.models.generators.search.targets import Growth
from tempoloom.models.generators.weave.recombination.noise import resample
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS as TIMING
from tempoloom.models.generators.weave.state import Side, Summary
from tempoloom.models.generators.weave.wiring.targets.table import TARGETS as STRUCTURE
from tempoloom.models.generators.weave.wiring.wire import growth_of
from tempoloom.models.graph.arrays import (
    Bools,
    Index,
    Ints,
    grouped,
    offsets,
    run_numbers,
    shuffle_groups,
    sort_runs,
)

_DENSEST, _LOOSEST = 0.8, 1.3
"""The most density, and clustering by chance, against the real clustering. More keeps more of the degrees."""


def shrink(summary: Summary, share: float, hub_growth: float, rng: np.random.Generator) -> Summary:
    """The summary of a share of the plans, events and nodes, over the same period."""
    if share == 1:
        return summary
    kept = _some_events(summary, share, rng)
    degrees = [
        np.unique(summary.members[slice(*ends)], return_counts=True)[1] for ends in pairwise(summary.shards)
    ]
    clustering = [
        np.fmax(STRUCTURE.named(target)["clustering"] / len(degree), _by_chance(degree))
        if summary.closed
        else np.inf
        for target, degree in zip(summary.structure, degrees, strict=True)
    ]
    most_ties = [
        _DENSEST * each * (share * len(d)) ** 2 / 2 for each, d in zip(clustering, degrees, strict=True)
    ]
    plans, plan = np.unique(_merged(summary, kept, most_ties, rng), return_inverse=True)
    ends = (2 * plans[:, None] + np.arange(2)).ravel()
    epoch, before = run_numbers(summary.epochs), offsets(kept)
    # Each epoch keeps as many of its slots as of its events.
    slots = np.sort(shuffle_groups(epoch, rng)[kept])
    filled, epochs = np.diff(before[summary.blocks]) > 0, np.unique(before[summary.epochs])
    shards = np.searchsorted(ends, summary.shards)
    smaller = summary._replace(
        time=summary.time[slots],
        epochs=epochs,
        blocks=np.unique(before[summary.blocks]),
        arcs=sort_runs((2 * plan + (summary.arcs[kept] & 1)).astype(np.int32), epochs),
        side=summary.side[ends],
        group=summary.group[ends],
        shards=np.unique(shards),
        spans=summary.spans[filled],
        timing=TIMING.rescaled(summary.timing[filled], Growth(share)),
    )
    members, structure = _some_members(summary, smaller, share, rng), summary.structure.copy()
    side = smaller.side[grouped(smaller.group + 1)][-len(members) :]
    for k in np.flatnonzero(np.diff(shards)):
        own, top = slice(*shards[k : k + 2]), degrees[k].max() * share**hub_growth
        for kind in np.unique(side[own]):
            stubs = own.start + np.flatnonzero(side[own] == kind)
            members[stubs] = _lowered(members[stubs], top, _LOOSEST * clustering[k], rng)
        growth = growth_of(degrees[k], np.unique_counts(members[own]).counts, share)
        structure[k] = STRUCTURE.rescaled(structure[k], growth._replace(triangles=growth.wedges))
    return smaller._replace(members=members, structure=structure[np.diff(shards) > 0])


def _by_chance(degree: Ints) -> float:
    """The clustering of a random graph with these degrees (Newman, 2003)."""
    return float((degree @ (degree - 1.0)) ** 2 / degree.sum(dtype=np.float64) ** 3)


def _merged(summary: Summary, kept: Bools, most: list[float], rng: np.random.Generator) -> Ints:
    """Per kept event, its plan, where a shard's plans beyond its `most` have joined their neighbours."""
    plans, plan = np.unique(summary.arcs[kept] >> 1, return_inverse=True)
    host = np.arange(len(plans))
    if np.bincount(summary.arcs).max() > 1:  # else a merged plan would repeat an arc
        for (start, stop), ties in zip(
            pairwise(np.searchsorted(2 * plans, summary.shards)), most, strict=True
        ):
            host[
                start + 1 + rng.permutation(max(stop - start - 1, 0))[: int(max(stop - start - ties, 0))]
            ] = 0
    return np.asarray(plans[np.maximum.accumulate(host)][plan], np.int64)


def _lowered(members: Index, top: float, clustering: float, rng: np.random.Generator) -> Index:
    """The members once no node has more than `top` stubs, or so many that chance gives more clustering."""
    nodes, node, real = np.unique(members, return_inverse=True, return_counts=True)
    degree, cap = real, min(top, real.max())
    while cap > 1.5 * real.mean():
        weight = real.astype(np.float64)
        for _ in range(20):
            weight = np.minimum(weight * real.sum() / weight.sum(), cap)
        degree = 1 + resample(0 * real, weight - 1 + 1e-9, np.array([real.sum() - len(real)]), rng)
        if _by_chance(degree) <= clustering:
            break
        cap *= 0.9
    order = shuffle_groups(node, rng)
    rank = np.arange(len(node)) - offsets(real)[node[order]]
    lowered = members.copy()
    lowered[order[rank >= degree[node[order]]]] = rng.permutation(nodes.repeat(np.maximum(degree - real, 0)))
    return lowered


def _spaced(order: Ints, count: int, shift: float) -> Ints:
    """Items at even steps through an order, which keeps their distribution better than a random draw."""
    return order[((np.arange(count) + shift) * len(order) / count).astype(np.int64)]


def _some_events(summary: Summary, share: float, rng: np.random.Generator) -> Bools:
    weight = np.bincount(summary.arcs >> 1)
    kept = np.zeros(len(summary.arcs), np.bool_)
    for loops in (False, True):
        plans = np.flatnonzero((summary.side[::2] == Side.LOOP) == loops)
        wanted = max(round(share * weight[plans].sum()), not kept.any() and len(plans) > 0)
        if not wanted:
            continue
        by_weight = plans[shuffle_groups(weight[plans], rng)]
        count = max(round(share * len(plans)), 1)
        draws = [_spaced(by_weight, count, shift) for shift in (np.arange(16) + rng.random()) / 16]
        # Heavy plans make the total uneven: take the lightest draw that is enough, and thin it.
        enough = [draw for draw in [*draws, by_weight[-count:]] if weight[draw].sum() >= wanted]
        chosen = min(enough or [plans], key=lambda draw: weight[draw].sum())
        events = rng.permutation(np.flatnonzero(np.isin(summary.arcs >> 1, chosen)))
        spare = np.ones(len(events), np.bool_)
        spare[np.unique(summary.arcs[events] >> 1, return_index=True)[1]] = False
        kept[events[grouped(spare)][:wanted]] = True
    return kept


def _some_members(summary: Summary, smaller: Summary, share: float, rng: np.random.Generator) -> Index:
    """Keep a share of each side's nodes, and stretch their stubs over the ends that are left."""
    side = summary.side[grouped(summary.group + 1)][-len(summary.members) :]
    ends = grouped(smaller.group + 1)[np.count_nonzero(smaller.group < 0) :]
    kept, members = np.zeros(len(summary.community), np.bool_), np.empty(len(ends), np.int32)
    for kind in np.unique(smaller.side):
        stubs, wanted = summary.members[side == kind], smaller.side[ends] == kind
        nodes, degree = np.unique(stubs, return_counts=True)
        if kind != Side.LOOP or not kept[nodes].any():
            count = max(round(share * len(nodes)), 2 if kind == Side.FIRST and summary.closed else 1)
            kept[_spaced(nodes[shuffle_groups(degree, rng)], count, rng.uniform(0.25, 0.75))] = True
        members[wanted] = _spaced(stubs[kept[stubs]], int(wanted.sum()), 0.5)
        if kind == Side.FIRST and summary.closed and not np.ptp(members[wanted]):  # a tie takes two
            members[np.argmax(wanted)] = np.setdiff1d(nodes, members[wanted])[0]
    return members
