"""Scales below 1: the summary of a share of the plans, events and nodes.

Fewer nodes with the same degrees make a denser graph, in which chance alone closes more triangles than the
log has. So ties are merged and hubs are lowered, as far as it takes for wiring to reach the real clustering.
The hard rules come first: there are enough ties for a timestamp's events, and enough nodes for the ties.
"""

from itertools import pairwise
from math import ceil, sqrt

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
    firsts,
    grouped,
    offsets,
    run_numbers,
    run_starts,
    shuffle_groups,
    sort_runs,
)

_DENSEST, _LOOSEST = 0.8, 1.3
"""The most density, and clustering by chance, against the real clustering. More keeps more of the degrees."""


def shrink(summary: Summary, share: float, hub_growth: float, rng: np.random.Generator) -> Summary:
    """The summary of a share of the plans, events and nodes, over the same period."""
    if share == 1:
        return summary
    sizes = np.diff(run_starts(summary.time))
    fewest = 1 + ceil(share * (sizes @ sizes) / sizes.sum()) if summary.once else 1
    kept, side = _some_events(summary, share, fewest, rng), summary.member_sides
    degrees, clustering, most_ties = [], [], []
    for target, (start, stop) in zip(summary.structure, pairwise(summary.shards), strict=True):
        _, first, degree = np.unique(summary.members[start:stop], return_index=True, return_counts=True)
        if summary.closed:
            real = np.fmax(STRUCTURE.named(target)["clustering"] / len(degree), _by_chance(degree))
            most = _DENSEST * real * (share * len(degree)) ** 2 / 2
        else:
            real, most = np.inf, np.prod(share * np.bincount(side[start + first]))
        degrees.append(degree)
        clustering.append(real)
        most_ties.append(max(most, fewest))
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
    side = smaller.member_sides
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


def _some_events(summary: Summary, share: float, fewest: int, rng: np.random.Generator) -> Bools:
    """Per event, whether it is kept: a share of ties' and of loops', each on at least `fewest` plans."""
    weight = np.bincount(summary.arcs >> 1)
    middle = (
        np.bincount(summary.arcs >> 1, run_numbers(summary.epochs) + rng.random(len(summary.arcs))) / weight
    )
    kept = np.zeros(len(summary.arcs), np.bool_)
    for loops in (False, True):
        plans = np.flatnonzero((summary.side[::2] == Side.LOOP) == loops)
        wanted = max(round(share * weight[plans].sum()), not kept.any() and len(plans) > 0)
        if not wanted:
            continue
        by_weight = plans[shuffle_groups(weight[plans], rng)]
        heaviest = 1 + np.searchsorted(weight[by_weight[::-1]].cumsum(), wanted)
        count = min(max(round(share * len(plans)), fewest, int(heaviest)), len(plans))
        # Like weights are put in order of time, so that a draw is spread evenly over that too.
        order = plans[np.lexsort((middle[plans], np.rint(2 * np.log2(weight[plans]))))]
        draws = [_spaced(order, count, shift) for shift in (np.arange(16) + rng.random()) / 16]
        # Heavy plans make the total uneven: take the lightest draw that is enough, and thin it.
        enough = [draw for draw in [*draws, by_weight[-count:]] if weight[draw].sum() >= wanted]
        chosen = min(enough, key=lambda draw: weight[draw].sum())
        events = rng.permutation(np.flatnonzero(np.isin(summary.arcs >> 1, chosen)))
        kept[events[grouped(~firsts(summary.arcs[events] >> 1))][:wanted]] = True
    return kept


def _some_members(summary: Summary, smaller: Summary, share: float, rng: np.random.Generator) -> Index:
    """Keep a share of each side's nodes, and spread their stubs over the ends that are left."""
    side, new_side = summary.member_sides, smaller.member_sides
    kept, members = np.zeros(len(summary.community), np.bool_), np.empty(len(new_side), np.int32)
    fewest = _fewest_nodes(summary, np.bincount(smaller.side[::2], minlength=len(Side)))
    for kind in np.unique(new_side):
        stubs, ends = summary.members[side == kind], np.flatnonzero(new_side == kind)
        nodes, degree = np.unique(stubs, return_counts=True)
        if kind != Side.LOOP or not kept[nodes].any():
            count = max(round(share * len(nodes)), fewest[kind])
            kept[_spaced(nodes[shuffle_groups(degree, rng)], count, rng.uniform(0.25, 0.75))] = True
        members[ends] = _spaced(stubs[kept[stubs]], len(ends), 0.5)
        # Nodes with few stubs may have been passed over.
        spare, unused = ends[~firsts(members[ends])], np.setdiff1d(nodes, members[ends])
        lacking = min(fewest[kind] - (len(ends) - len(spare)), len(unused))
        if lacking > 0:
            members[rng.choice(spare, lacking, replace=False)] = rng.choice(unused, lacking, replace=False)
    return members


def _fewest_nodes(summary: Summary, plans: Ints) -> list[int]:
    """Per side, the nodes that give each plan a pair of its own. `plans` counts them by first side."""
    ties, loops = int(plans[Side.FIRST]), int(plans[Side.LOOP])
    if summary.closed:
        return [ceil(0.5 + sqrt(0.25 + 2 * ties)), 0, loops]
    first, second = (
        len(np.unique(summary.members[summary.member_sides == k])) for k in (Side.FIRST, Side.SECOND)
    )
    # The sides keep their proportion, as far as whole nodes allow.
    lesser = max(ceil(sqrt(ties * min(first, second) / max(first, second))), 1)
    return [lesser, ceil(ties / lesser), loops] if first < second else [ceil(ties / lesser), lesser, loops]
