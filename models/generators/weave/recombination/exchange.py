"""A nearest-neighbour bootstrap (Lall and Sharma, 1996): histories in a like state exchange their futures.

An *owner* has *items* spread over the epochs: a tie has events, and a node has the ends of ties. A *cell*
is one owner's items in one epoch.
"""

import numpy as np
from scipy.spatial import KDTree

from tempoloom.models.graph.arrays import (
    Doubles,
    Ints,
    extremes,
    grouped,
    run_numbers,
    run_starts,
    shuffle_groups,
    split_by,
)

_NEIGHBOURS = 8
"""The largest group that passes futures round. Larger groups hide more, and join less alike histories."""
_DORMANT, _MOST_DORMANT = 4, 1000
"""Idle owners that take part, per active one and in all. More hide better, and part ties from nodes."""
_MEMORY = 0.5
"""The share of an owner's recent activity that is left after an epoch."""
_ANY = 3.0
"""What having a mark at all counts for, against a factor of e in its amount."""
_APART = 1e6
"""The distance between two strata, which no trait comes near."""


def exchange_futures(
    owner: Ints, epoch: Ints, marks: Doubles, stratum: Ints, when: Doubles, rng: np.random.Generator
) -> Ints:
    """Per item, its owner after like owners of one stratum have passed their futures round at every epoch.

    `marks` is [mark, item]: amounts whose sums describe a history. `stratum` is per owner. `when` is each
    epoch's time, on the scale of the logarithm of an amount. Every owner keeps its first cell.
    """
    keys, cell = np.unique(owner * len(when) + epoch, return_inverse=True)
    cell_owner, cell_epoch = np.divmod(keys, len(when))
    sums = np.column_stack([np.bincount(cell, mark, len(keys)) for mark in marks])
    future = np.column_stack([np.bincount(owner, mark, len(stratum)) for mark in marks])
    first, last = extremes(cell_owner, cell_epoch)

    # `heir` says which chain lives each real owner's future. The arrays after it are per chain.
    heir, past = np.arange(len(stratum)), np.zeros_like(future)
    recent, seen = np.zeros(len(stratum)), np.zeros(len(stratum), np.int64)
    chain, alive = np.empty(len(keys), np.int64), np.zeros(0, np.int64)
    for now, cells in enumerate(split_by(cell_epoch, len(when))):
        active = cell_owner[cells]
        chain[cells] = acting = heir[active]
        past[acting] += sums[cells]
        future[active] -= sums[cells]
        recent[acting] = recent[acting] * _MEMORY ** (now - seen[acting]) + sums[cells].sum(axis=1)
        seen[acting] = now
        alive = np.concatenate([alive, active[first[active] == now]])
        alive = alive[last[alive] > now]
        dormant = min(_DORMANT * len(cells), _MOST_DORMANT)
        real = alive[(seen[heir[alive]] == now) | (len(alive) * rng.random(len(alive)) < dormant)]
        chains = heir[real]
        idle = now - seen[chains]
        traits = [np.log1p(past[chains]), np.log1p(future[real]), np.log1p(recent[chains] * _MEMORY**idle)]
        traits += [_ANY * (past[chains] > 0), _ANY * (future[real] > 0)]
        traits += [np.log1p(idle), when[first[chains]], when[last[real]]]
        heir[real] = chains[pass_round(np.column_stack(traits), stratum[real], rng)]
    return np.asarray(chain[cell])


def pass_round(traits: Doubles, stratum: Ints, rng: np.random.Generator) -> Ints:
    """A permutation that takes each row of [row, trait] to a like one of its stratum, if there is any."""
    if len(traits) < 2:
        return np.arange(len(traits))
    tree = KDTree(_points(traits, stratum, rng), leafsize=_NEIGHBOURS, compact_nodes=True)
    edges = np.array([0, len(traits)])
    while np.diff(edges).max() > _NEIGHBOURS:  # the tree halves its rows in the same way
        edges = np.union1d(edges, (edges[1:] + edges[:-1]) // 2)
    leaf = np.empty(len(traits), np.int64)
    leaf[tree.indices] = run_numbers(edges)
    order = shuffle_groups(leaf, rng)
    order = order[grouped(stratum[order])]
    starts = run_starts(stratum[order] * len(edges) + leaf[order])
    following = np.arange(1, len(order) + 1)
    following[starts[1:] - 1] = starts[:-1]
    permutation = np.empty_like(order)
    permutation[order] = order[following]
    return permutation


def match(traits: Doubles, stratum: Ints, wanted: Ints, offered: Ints, rng: np.random.Generator) -> Ints:
    """For each wanted row of [row, trait], a like offered row. Each stratum offers as many as it wants."""
    found, waiting = np.empty(len(wanted), np.int64), np.arange(len(wanted))
    while len(waiting):
        # Both sets are halved at the same medians, so that rows which share a leaf are alike.
        rows = np.concatenate([wanted[waiting], offered])
        order = KDTree(_points(traits[rows], stratum[rows], rng), leafsize=2).indices
        order = order[grouped(stratum[rows[order]])]
        wants, same = order < len(waiting), np.diff(stratum[rows[order]]) == 0
        pairs = np.flatnonzero((wants[1:] != wants[:-1]) & same)
        pairs = pairs[(pairs - np.maximum.accumulate(pairs * (np.diff(pairs, prepend=-2) > 1))) % 2 == 0]
        takers, given = np.sort([order[pairs], order[pairs + 1]], axis=0)
        found[waiting[takers]] = rows[given]
        waiting, offered = np.delete(waiting, takers), np.delete(offered, given - len(waiting))
        if len(pairs) < len(waiting) // 8:  # only unlike rows are left
            found[waiting[grouped(stratum[wanted[waiting]])]] = offered[grouped(stratum[offered])]
            break
    return found


def _points(traits: Doubles, stratum: Ints, rng: np.random.Generator) -> Doubles:
    """Traits with the strata far apart, and with a little noise, so that equal rows are parted at random."""
    points = np.column_stack([traits, _APART * stratum])
    return np.asarray(points + 0.01 * rng.random(points.shape))
