"""Scales above 1: several replicas are woven apart, and joined into one network."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Bools, Doubles, Index, Ints, offsets
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys

_LOOSE_TIES, _LOOSE_EVENTS, _LOOSE_TRIANGLES = 0.3, 0.1, 0.05
"""The largest shares of a replica's ties, events and triangles that joining may touch."""
_HUBS = 8
"""The busiest nodes of a side, which can grow. More would leave more of the ties between them behind."""


class Replica(NamedTuple):
    """One weaving of a summary."""

    node: Ints
    """Per end."""
    arcs: Index
    time: Ints
    loose: Ints | None
    """The plans that it can spare for joining, if there are other replicas."""
    classes: Ints
    """Per node of the summary."""
    second_class: Ints
    """Per plan, the class of the node at its second end."""


def loose_plans(arcs: Index, closure: Doubles, rng: np.random.Generator) -> Ints:
    """The plans that a replica can best spare: light ones in few triangles.

    `closure` is, per plan that is not a loop, the share of triangles and clustering that rests on it.
    """
    weight = np.bincount(arcs >> 1, minlength=len(closure))[: len(closure)]
    plans = rng.permutation(np.flatnonzero(weight))
    harm = closure[plans] / _LOOSE_TRIANGLES, weight[plans] / len(arcs) / _LOOSE_EVENTS
    order = np.argsort(harm[0] + harm[1], kind="stable")
    affordable = np.count_nonzero(np.maximum(np.cumsum(harm[0][order]), np.cumsum(harm[1][order])) <= 1)
    return plans[order[: max(min(affordable, round(_LOOSE_TIES * len(plans))), 2)]]


def join(replicas: list[Replica], merged: int, closed: bool, rng: np.random.Generator) -> Events:
    """Cross the replicas' loose ties, let the first `merged` share their hubs, and merge the events."""
    if len(replicas) == 1:
        node, arcs, time, *_ = replicas[0]
        return Events(node[arcs], node[arcs ^ 1], time)
    first_end = offsets(np.array([len(replica.node) for replica in replicas]))
    node = np.concatenate([replica.node for replica in replicas])
    loose = [np.asarray(replica.loose) for replica in replicas]
    likeness = np.hstack([_likeness(*pair) for pair in zip(replicas, loose, strict=True)])
    home = np.repeat(np.arange(len(replicas)), [len(plans) for plans in loose])
    ends = ((first_end[home] + 2 * np.concatenate(loose))[:, None] + np.arange(2)).ravel()
    node[ends] = _cross(node[ends], home, list(likeness), rng)
    if merged > 1:
        node = _merge_hubs(node, replicas[:merged], closed)
    arcs = np.concatenate([replica.arcs + np.int32(first_end[k]) for k, replica in enumerate(replicas)])
    time = np.concatenate([replica.time for replica in replicas])
    replicas.clear()
    arcs = arcs[np.argsort(time)]
    time.sort()
    return Events(node[arcs], node[arcs ^ 1], time)


def _likeness(replica: Replica, plans: Ints) -> Ints:
    """[key, plan]: when it begins, its events in each direction, and the class of its second end."""
    begins = np.full(len(replica.node) // 2, replica.time.max(initial=0))
    np.minimum.at(begins, replica.arcs >> 1, replica.time)
    sent = np.bincount(replica.arcs, minlength=len(replica.node))
    return np.array([begins[plans], sent[2 * plans], sent[2 * plans + 1], replica.second_class[plans]])


def _cross(node: Ints, replica: Ints, likeness: list[Ints], rng: np.random.Generator) -> Ints:
    """Let like plans of different replicas exchange their second ends. Return the new node of each end.

    `likeness` holds the keys to sort the plans by, the weightiest last.
    """
    order = np.lexsort([rng.random(len(replica)), *likeness])
    p, q = order[: len(order) // 2 * 2].reshape(-1, 2).T
    apart = replica[p] != replica[q]
    p, q = p[apart], q[apart]
    crossed = node.copy()
    crossed[2 * p + 1], crossed[2 * q + 1] = node[2 * q + 1], node[2 * p + 1]
    doubled = _doubled(crossed)
    undone = 2 * np.concatenate([p[doubled[p] | doubled[q]], q[doubled[p] | doubled[q]]]) + 1
    crossed[undone] = node[undone]
    return crossed


def _merge_hubs(node: Ints, replicas: list[Replica], closed: bool) -> Ints:
    """The node of each end once the replicas' busiest nodes, rank by rank and side by side, are one."""
    into, tied = np.arange(node.max() + 1), (node[::2] != node[1::2]).repeat(2)
    for side in [slice(None)] if closed else [slice(0, None, 2), slice(1, None, 2)]:
        hubs = [_busiest(replica, side) for replica in replicas]
        for each in hubs[1:]:
            into[each[: len(hubs[0])]] = hubs[0][: len(each)]
    merged = np.where(tied, into[node], node)
    # Of a tie between two hubs only the busier end moves, or it would be there once per replica.
    busy = np.bincount(merged)
    lesser = (busy[merged] << 32 | merged) < (busy[merged] << 32 | merged)[np.arange(len(node)) ^ 1]
    merged = np.where(_doubled(merged).repeat(2) & lesser, node, merged)
    wrong = _doubled(merged) | (merged[::2] == merged[1::2])
    return np.where(wrong.repeat(2), node, merged)


def _busiest(replica: Replica, side: slice) -> Ints:
    """The nodes of some ends that have the most events with others, the busiest first."""
    node = replica.node
    weight = np.bincount(replica.arcs >> 1, minlength=len(node) // 2) * (node[::2] != node[1::2])
    nodes, local = np.unique(node[side], return_inverse=True)
    events = np.bincount(local, weight.repeat(2)[side])
    return nodes[np.argsort(-events, kind="stable")[: min(_HUBS, np.count_nonzero(events))]]


def _doubled(node: Ints) -> Bools:
    """Per plan, whether another has the same two nodes."""
    _, pair, times = np.unique(tie_keys(node[::2], node[1::2]), return_inverse=True, return_counts=True)
    return times[pair] > 1
