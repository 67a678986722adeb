"""Top-coding: a tie or a node that stands far above all others is cut down before anything is measured.

No exchange could hide it, as it has no neighbours, and it would show in every sum.
"""

import numpy as np

from tempoloom.models.generators.weave.state import Side
from tempoloom.models.generators.weave.summary.ties import Plans
from tempoloom.models.graph.arrays import Bools, Ints, grouped, run_numbers, run_starts, shuffle_groups

_PEERS = 5
"""A size may show if so many have it. More would cut down the hubs of ordinary logs."""
_TAIL = 40
"""The largest sizes, from which the slope of the tail is read."""
_LEEWAY = 1.15
"""How much further than expected the largest size may lie above its peers, in logarithms."""
_WINDOWS = 60
_SUBJECT = 0.2
"""A node with this share of the ties, such as the owner of a mailbox, is what the log is about."""
_NEARBY = 200


def ceiling(sizes: Ints) -> float:
    """The largest size that a Pareto tail through the others accounts for, by Hill's estimator."""
    logs = np.log(-np.sort(-sizes[sizes > 0])[:_TAIL])
    if len(logs) < 2 * _PEERS:
        return np.inf
    slope = np.mean((-np.diff(logs) * np.arange(1, len(logs)))[_PEERS - 1 :])
    return float(np.exp(logs[_PEERS - 1] + _LEEWAY * slope * np.sum(1 / np.arange(1, _PEERS))) + 1)


def subjects(plans: Plans) -> Bools:
    """Per node, whether it holds so many of the ties that its presence is no secret."""
    tied = plans.side != Side.LOOP
    return np.asarray(np.bincount(plans.node, tied) >= _SUBJECT * tied.sum() / 2)


def trim_degrees(plans: Plans, rng: np.random.Generator) -> Plans:
    """Hand the ties that an outlying node has too many to nodes that begin ties at about the same time."""
    born = np.full(len(plans.node) // 2, len(plans.arcs))
    np.minimum.at(born, plans.arcs >> 1, np.arange(len(plans.arcs)))
    node, ordinary = plans.node.copy(), ~subjects(plans)[plans.node] & (plans.side != Side.LOOP)
    for side in (Side.FIRST, Side.SECOND):
        ends = np.flatnonzero(ordinary & (plans.side == side))
        degree = np.bincount(node[ends])
        most = ceiling(degree)
        if degree.max(initial=0) <= most:
            continue
        place = plans.component[ends] * len(plans.arcs) + born[ends >> 1]
        hosts = np.flatnonzero(degree[node[ends]] <= most)
        hosts = hosts[np.argsort(place[hosts])]
        surplus = np.flatnonzero(_beyond(node[ends].astype(np.int64), most, rng))
        near = np.searchsorted(place[hosts], place[surplus]) + rng.integers(-_NEARBY, _NEARBY, len(surplus))
        moving, host = ends[surplus], ends[hosts[np.abs(near) % len(hosts)]]
        allowed = (plans.component[host] == plans.component[moving]) & (node[host] != node[moving ^ 1])
        node[moving[allowed]] = node[host[allowed]]
    return plans._replace(node=node)


def trim_events(plans: Plans, time: Ints, rng: np.random.Generator) -> tuple[Plans, Ints]:
    """Move the events that a tie or a node has too many, in all or at one time, into gaps of other ties."""
    arcs, count = plans.arcs.astype(np.int64), len(time)
    window, stamp = np.arange(count) * _WINDOWS // count, run_numbers(run_starts(time))
    ends = np.concatenate([plans.node[arcs], plans.node[arcs ^ 1]]).astype(np.int64)
    ordinary = ~subjects(plans)[ends]
    surplus = _outlying(arcs >> 1, 0 * window, rng) | _outlying(arcs >> 1, window, rng)
    for when in (0 * window, window, stamp):
        surplus[
            np.flatnonzero(ordinary)[_outlying(ends[ordinary], np.tile(when, 2)[ordinary], rng)] % count
        ] = True
    if not surplus.any():
        return plans, time
    trimmed = np.isin(arcs >> 1, arcs[surplus] >> 1)
    surplus[np.unique(arcs, return_index=True)[1]] = False
    # A new event goes halfway between two of an arc, on the grid, so it breaks no rule of the log.
    order, step = grouped(arcs), max(np.gcd.reduce(np.diff(time)), 1)
    half = np.diff(time[order]) // (2 * step) * step
    gaps = np.flatnonzero((np.diff(arcs[order]) == 0) & (half > 0) & ~trimmed[order[1:]])
    moved = rng.permutation(np.flatnonzero(surplus))[: len(gaps)]
    gaps, time = rng.choice(gaps, len(moved), replace=False), time.copy()
    arcs[moved], time[moved] = arcs[order[gaps]], time[order[gaps]] + half[gaps]
    order = np.argsort(time, kind="stable")
    return plans._replace(arcs=arcs[order].astype(np.int32)), time[order]


def _outlying(owner: Ints, when: Ints, rng: np.random.Generator) -> Bools:
    """Per item, whether it is more than the owners' peaks allow one owner at one time."""
    surplus = np.zeros(len(owner), np.bool_)
    keys = owner << 32 | when
    ordered = np.sort(keys)
    starts = run_starts(ordered)
    cells, sizes = ordered[starts[:-1]], np.diff(starts)
    most = ceiling(np.maximum.reduceat(sizes, run_starts(cells >> 32)[:-1]))
    if (sizes > most).any():
        items = np.flatnonzero(np.isin(keys, cells[sizes > most]))
        surplus[items] = _beyond(np.searchsorted(cells, keys[items]), most, rng)
    return surplus


def _beyond(key: Ints, most: float, rng: np.random.Generator) -> Bools:
    """Per item, whether it is left over when each key keeps `most` of its items at random."""
    order = shuffle_groups(key, rng)
    starts, beyond = run_starts(key[order]), np.empty(len(key), np.bool_)
    beyond[order] = np.arange(len(key)) - starts[run_numbers(starts)] + 1 > most
    return beyond
