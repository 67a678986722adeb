"""Other sizes: shrinking a summary, and joining several woven replicas into one network."""

import numpy as np

from tempoloom.models.generators.weave.constraints import pair_keys
from tempoloom.models.generators.weave.state import Side, Summary
from tempoloom.models.graph.arrays import (
    Bools,
    Doubles,
    Index,
    Ints,
    grouped,
    offsets,
    run_numbers,
    shuffle_groups,
)

_LOOSE_TIES, _LOOSE_EVENTS, _LOOSE_TRIANGLES = 0.3, 0.1, 0.05
"""The largest shares of a replica's ties, events and triangles that joining may touch."""


def shrink(summary: Summary, share: float, rng: np.random.Generator) -> Summary:
    """The summary of a share of the plans, events and nodes, over the same window."""
    if share == 1:
        return summary
    kept = _some_events(summary, share, rng)
    plans, plan = np.unique(summary.arcs[kept] >> 1, return_inverse=True)
    ends = (2 * plans[:, None] + np.arange(2)).ravel()
    epoch, before = run_numbers(summary.epochs), offsets(kept)
    # Each epoch keeps as many of its slots as of its events.
    slots = np.sort(shuffle_groups(epoch, rng)[kept])
    filled = np.diff(before[summary.blocks]) > 0
    shards = np.searchsorted(ends, summary.shards)
    smaller = summary._replace(
        time=summary.time[slots],
        epochs=np.unique(before[summary.epochs]),
        blocks=np.unique(before[summary.blocks]),
        arcs=(2 * plan + (summary.arcs[kept] & 1)).astype(np.int32),
        side=summary.side[ends],
        group=summary.group[ends],
        shards=np.unique(shards),
        structure=summary.structure[np.diff(shards) > 0] * share,
        spans=summary.spans[filled],
        timing=summary.timing[filled] * share,
    )
    return smaller._replace(members=_some_members(summary, smaller, share, rng))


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
    """Keep a share of each side's nodes, and stretch their seats over the ends that are left."""
    side = summary.side[grouped(summary.group + 1)][-len(summary.members) :]
    ends = grouped(smaller.group + 1)[np.count_nonzero(smaller.group < 0) :]
    kept, members = np.zeros(len(summary.community), np.bool_), np.empty(len(ends), np.int32)
    for kind in np.unique(smaller.side):
        seats, wanted = summary.members[side == kind], smaller.side[ends] == kind
        nodes, degree = np.unique(seats, return_counts=True)
        if kind != Side.LOOP or not kept[nodes].any():
            count = max(round(share * len(nodes)), 2 if kind == Side.FIRST and summary.closed else 1)
            kept[_spaced(nodes[shuffle_groups(degree, rng)], count, rng.uniform(0.25, 0.75))] = True
        members[wanted] = _spaced(seats[kept[seats]], int(wanted.sum()), 0.5)
    return members


def loose_plans(summary: Summary, arcs: Index, closure: Doubles, rng: np.random.Generator) -> Ints:
    """The plans that a replica can best spare: light ones in few triangles.

    `closure` is, per plan that is not a loop, the share of triangles and clustering that rests on it.
    """
    weight = np.bincount(arcs >> 1, minlength=len(closure))[: len(closure)]
    plans = rng.permutation(np.flatnonzero(weight))
    harm = closure[plans] / _LOOSE_TRIANGLES, weight[plans] / len(arcs) / _LOOSE_EVENTS
    order = np.argsort(harm[0] + harm[1], kind="stable")
    affordable = np.count_nonzero(np.maximum(np.cumsum(harm[0][order]), np.cumsum(harm[1][order])) <= 1)
    return plans[order[: max(min(affordable, round(_LOOSE_TIES * len(plans))), 2)]]


def cross(node: Index, replica: Ints, likeness: list[Ints], rng: np.random.Generator) -> Index:
    """Let like plans of different replicas exchange their second ends. Return the new node of each end.

    `likeness` holds the keys to sort the plans by, the weightiest last.
    """
    order = np.lexsort([rng.random(len(replica)), *likeness])
    p, q = order[: len(order) // 2 * 2].reshape(-1, 2).T
    apart = replica[p] != replica[q]
    p, q = p[apart], q[apart]
    crossed = node.copy()
    crossed[2 * p + 1], crossed[2 * q + 1] = node[2 * q + 1], node[2 * p + 1]
    _, pair, times = np.unique(pair_keys(crossed), return_inverse=True, return_counts=True)
    doubled = (times[pair[p]] > 1) | (times[pair[q]] > 1)
    undone = 2 * np.concatenate([p[doubled], q[doubled]]) + 1
    crossed[undone] = node[undone]
    return crossed
