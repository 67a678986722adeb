"""New degrees for the nodes with the most ties. No node comes or goes."""

import numpy as np

from tempoloom.models.generators.weave.recombination.outliers import allowance, secret_ends, turns
from tempoloom.models.generators.weave.recombination.tails import ceiling, draw_leeway, draw_tail
from tempoloom.models.generators.weave.state import Side
from tempoloom.models.generators.weave.summary.ties import Plans
from tempoloom.models.graph.arrays import Bools, Index, Ints, firsts, shuffle_groups
from tempoloom.models.graph.ties import tie_keys

_NEARBY = 200
"""An end changes nodes among so many that begin before and after it. More would blur when nodes live."""
_TRIES = 12
"""Rounds of finding a free pair for an end. More take longer, and meet the degrees of a dense log better."""
_PARTNER = 1.5
"""How much larger a node's new partner may be than one that it has. More ties hubs together, in triangles."""
_LIGHT = 0.75
"""The quantile of weight up to which ties move to meet a tail. More would undo the drawn activities."""


def cut_hubs(plans: Plans, time: Ints, rng: np.random.Generator) -> tuple[Plans, Ints]:
    """The plans and their events' times, once each node of outlying degree has the median one.

    Any more ties would still show in the wedges, through the degrees of its partners.
    """
    degree = np.bincount(plans.node, plans.side != Side.LOOP).astype(np.float64)
    wanted = degree.astype(np.int64)
    for ends in secret_ends(plans):
        nodes = np.unique(plans.node[ends])
        wanted[nodes[degree[nodes] > ceiling(degree[nodes], draw_leeway(rng))]] = np.median(degree[nodes])
    hub = wanted < degree
    if not hub.any():
        return plans, time
    kept = _staying(plans, wanted, rng)
    rows, stays = kept[plans.arcs >> 1], kept.repeat(2)
    arcs = (np.cumsum(stays, dtype=np.int32) - 1)[plans.arcs[rows]]
    plans = Plans(arcs, plans.node[stays], plans.side[stays], plans.component[stays])
    return _moved_ends(plans, hub, wanted, np.ones(kept.sum(), np.bool_), rng), time[rows]


def redraw_degrees(plans: Plans, rng: np.random.Generator) -> Plans:
    """The plans, with each side's largest degrees drawn from its tail."""
    wanted = np.bincount(plans.node, plans.side != Side.LOOP).astype(np.int64)
    top, weight = np.zeros(len(wanted), np.bool_), np.bincount(plans.arcs >> 1)
    for ends in secret_ends(plans):
        degree = np.bincount(plans.node[ends])
        tail = np.rint(draw_tail(degree.astype(np.float64), rng)).clip(1)
        largest = shuffle_groups(degree, rng)[::-1][: len(tail)]
        top[largest], wanted[largest] = True, tail
    return _moved_ends(plans, top, wanted, weight <= np.quantile(weight, _LIGHT), rng)


def _staying(plans: Plans, wanted: Ints, rng: np.random.Generator) -> Bools:
    """Per plan, whether it stays in the log. A surplus tie does not, unless it is a node's last.

    Where most events are the first of their arc, repeats cannot make up for lost ones, so some more stay.
    """
    tied = np.flatnonzero(plans.side != Side.LOOP)
    holder, kept = plans.node[tied], np.ones(len(plans.node) // 2, np.bool_)
    turn = turns(holder, rng)
    kept[tied[turn >= wanted[holder]] >> 1] = False
    kept[tied[(turn == 0) & (np.bincount(holder, kept[tied >> 1]) == 0)[holder]] >> 1] = True
    sent = np.bincount(plans.arcs, minlength=len(plans.node))[tied]
    if 2 * np.count_nonzero(sent) > sent.sum():
        kept[rng.permutation(np.flatnonzero(~kept))[: allowance(len(kept))]] = True
    return kept


def _moved_ends(plans: Plans, top: Bools, wanted: Ints, movable: Bools, rng: np.random.Generator) -> Plans:
    """The `top` nodes give or take ends of `movable` plans. The other node begins a tie at that time."""
    born, node = np.unique(plans.arcs >> 1, return_index=True)[1], plans.node.copy()
    sends = np.bincount(plans.arcs, minlength=len(node)) > 0
    ways = np.array([sends, sends[np.arange(len(node)) ^ 1]])
    has = np.array([np.bincount(node, way) > 0 for way in ways])
    before = np.bincount(node)
    for ends in secret_ends(plans):
        degree = np.bincount(node[ends], minlength=len(top))
        ends = ends[movable[ends >> 1]]
        ends = ends[np.argsort(plans.component[ends] * len(plans.arcs) + born[ends >> 1])]
        for _ in range(_TRIES):
            moving, host = (ends[each] for each in _offers(node[ends], top, degree, wanted, rng))
            if not len(moving):
                break
            pairs = tie_keys(node[host], node[moving ^ 1])
            allowed = (plans.component[host] == plans.component[moving]) & (node[host] != node[moving ^ 1])
            taken = np.sort(tie_keys(node[::2], node[1::2]))
            allowed &= np.searchsorted(taken, pairs) == np.searchsorted(taken, pairs, side="right")
            allowed &= firsts(pairs) & firsts(moving >> 1)
            allowed &= (ways[:, moving] <= has[:, node[host]]).all(axis=0)  # a listener stays silent
            allowed &= before[node[moving ^ 1]] <= _PARTNER * before[node[host ^ 1]]
            moving, taker = moving[allowed], node[host[allowed]]
            degree += np.bincount(taker, minlength=len(top)) - np.bincount(node[moving], minlength=len(top))
            node[moving] = taker
    return plans._replace(node=node)


def _offers(
    holder: Index, top: Bools, degree: Ints, wanted: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Ends whose moves would give the `top` nodes their degrees, and for each an end of its taker."""
    own, others, excess = np.flatnonzero(top[holder]), np.flatnonzero(~top[holder]), degree - wanted
    own = own[(turns(holder[own], rng) < np.abs(excess[holder[own]])) & (len(others) > 0)]
    near = np.searchsorted(others, own) + rng.integers(-_NEARBY, _NEARBY, len(own))
    other = others[(len(others) - 1 - np.abs(len(others) - 1 - np.abs(near))) % max(len(others), 1)]
    gives = excess[holder[own]] > 0
    spared = gives | (turns(holder[other], rng) < degree[holder[other]] - 1)  # no node loses its last tie
    return np.where(gives, own, other)[spared], np.where(gives, other, own)[spared]
