"""Other sizes: shrinking a pattern, and joining several woven districts into one network."""

import numpy as np

from tempoloom.models.generators.weave.constraints import pair_keys
from tempoloom.models.generators.weave.state import Pattern, Side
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
"""The largest shares of a district's ties, events and triangles that joining may touch."""


def shrink(pattern: Pattern, share: float, rng: np.random.Generator) -> Pattern:
    """The pattern of a share of the plans, events and nodes, over the same period."""
    if share == 1:
        return pattern
    kept = _some_events(pattern, share, rng)
    plans, plan = np.unique(pattern.arcs[kept] >> 1, return_inverse=True)
    ends = (2 * plans[:, None] + np.arange(2)).ravel()
    epoch, before = run_numbers(pattern.epochs), offsets(kept)
    # Each epoch keeps as many of its slots as of its events.
    slots = np.sort(shuffle_groups(epoch, rng)[kept])
    filled = np.diff(before[pattern.blocks]) > 0
    provinces = np.searchsorted(ends, pattern.provinces)
    smaller = pattern._replace(
        time=pattern.time[slots],
        epochs=np.unique(before[pattern.epochs]),
        blocks=np.unique(before[pattern.blocks]),
        arcs=(2 * plan + (pattern.arcs[kept] & 1)).astype(np.int32),
        side=pattern.side[ends],
        crowd=pattern.crowd[ends],
        provinces=np.unique(provinces),
        shape=pattern.shape[np.diff(provinces) > 0] * share,
        spans=pattern.spans[filled],
        rhythm=pattern.rhythm[filled] * share,
    )
    return smaller._replace(members=_some_members(pattern, smaller, share, rng))


def _spaced(order: Ints, count: int, shift: float) -> Ints:
    """Items at even steps through an order, which keeps their distribution better than a random draw."""
    return order[((np.arange(count) + shift) * len(order) / count).astype(np.int64)]


def _some_events(pattern: Pattern, share: float, rng: np.random.Generator) -> Bools:
    weight = np.bincount(pattern.arcs >> 1)
    kept = np.zeros(len(pattern.arcs), np.bool_)
    for loops in (False, True):
        plans = np.flatnonzero((pattern.side[::2] == Side.LOOP) == loops)
        wanted = max(round(share * weight[plans].sum()), not kept.any() and len(plans) > 0)
        if not wanted:
            continue
        by_weight = plans[shuffle_groups(weight[plans], rng)]
        count = max(round(share * len(plans)), 1)
        draws = [_spaced(by_weight, count, shift) for shift in (np.arange(16) + rng.random()) / 16]
        # Heavy plans make the total uneven: take the lightest draw that is enough, and thin it.
        enough = [draw for draw in [*draws, by_weight[-count:]] if weight[draw].sum() >= wanted]
        chosen = min(enough or [plans], key=lambda draw: weight[draw].sum())
        events = rng.permutation(np.flatnonzero(np.isin(pattern.arcs >> 1, chosen)))
        spare = np.ones(len(events), np.bool_)
        spare[np.unique(pattern.arcs[events] >> 1, return_index=True)[1]] = False
        kept[events[grouped(spare)][:wanted]] = True
    return kept


def _some_members(pattern: Pattern, smaller: Pattern, share: float, rng: np.random.Generator) -> Index:
    """Keep a share of each side's nodes, and stretch their seats over the ends that are left."""
    side = pattern.side[grouped(pattern.crowd + 1)][-len(pattern.members) :]
    ends = grouped(smaller.crowd + 1)[np.count_nonzero(smaller.crowd < 0) :]
    kept, members = np.zeros(len(pattern.community), np.bool_), np.empty(len(ends), np.int32)
    for kind in np.unique(smaller.side):
        seats, wanted = pattern.members[side == kind], smaller.side[ends] == kind
        nodes, degree = np.unique(seats, return_counts=True)
        if kind != Side.LOOP or not kept[nodes].any():
            count = max(round(share * len(nodes)), 2 if kind == Side.FIRST and pattern.closed else 1)
            kept[_spaced(nodes[shuffle_groups(degree, rng)], count, rng.uniform(0.25, 0.75))] = True
        members[wanted] = _spaced(seats[kept[seats]], int(wanted.sum()), 0.5)
    return members


def loose_plans(pattern: Pattern, arcs: Index, closure: Doubles, rng: np.random.Generator) -> Ints:
    """The plans that a district can best spare: light ones in few triangles.

    `closure` is, per plan that is not a loop, the share of triangles and clustering that rests on it.
    """
    weight = np.bincount(arcs >> 1, minlength=len(closure))[: len(closure)]
    plans = rng.permutation(np.flatnonzero(weight))
    harm = closure[plans] / _LOOSE_TRIANGLES, weight[plans] / len(arcs) / _LOOSE_EVENTS
    order = np.argsort(harm[0] + harm[1], kind="stable")
    affordable = np.count_nonzero(np.maximum(np.cumsum(harm[0][order]), np.cumsum(harm[1][order])) <= 1)
    return plans[order[: max(min(affordable, round(_LOOSE_TIES * len(plans))), 2)]]


def cross(node: Index, district: Ints, likeness: list[Ints], rng: np.random.Generator) -> Index:
    """Let like plans of different districts exchange their second ends. Give the new node of each end.

    `likeness` holds the keys to sort the plans by, the weightiest last.
    """
    order = np.lexsort([rng.random(len(district)), *likeness])
    p, q = order[: len(order) // 2 * 2].reshape(-1, 2).T
    apart = district[p] != district[q]
    p, q = p[apart], q[apart]
    crossed = node.copy()
    crossed[2 * p + 1], crossed[2 * q + 1] = node[2 * q + 1], node[2 * p + 1]
    _, pair, times = np.unique(pair_keys(crossed), return_inverse=True, return_counts=True)
    doubled = (times[pair[p]] > 1) | (times[pair[q]] > 1)
    undone = 2 * np.concatenate([p[doubled], q[doubled]]) + 1
    crossed[undone] = node[undone]
    return crossed
