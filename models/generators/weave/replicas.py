"""Scales above 1: several replicas are woven apart, and joined into one network."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.joining import crossing_ties, growing_hubs
from tempoloom.models.graph.arrays import Bools, Index, Ints, offsets
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys


class Replica(NamedTuple):
    """One weaving of a summary."""

    node: Ints
    """Per end."""
    arcs: Index
    time: Ints
    classes: Ints
    """Per node of the summary."""
    second_class: Ints
    """Per plan, the class of the node at its second end."""


def join(replicas: list[Replica], sharing: int, closed: bool, rng: np.random.Generator) -> Events:
    """Cross some ties between the replicas, let so many in a row share their hubs, and merge the events."""
    if len(replicas) == 1:
        node, arcs, time, *_ = replicas[0]
        return Events(node[arcs], node[arcs ^ 1], time)
    first_end = offsets(np.array([len(replica.node) for replica in replicas]))
    node = np.concatenate([replica.node for replica in replicas])
    loose, hubs = zip(*(_loose_and_hubs(replica, sharing > 1, rng) for replica in replicas), strict=True)
    likeness = np.hstack([_likeness(*pair) for pair in zip(replicas, loose, strict=True)])
    home = np.repeat(np.arange(len(replicas)), [len(plans) for plans in loose])
    ends = ((first_end[home] + 2 * np.concatenate(loose))[:, None] + np.arange(2)).ravel()
    node[ends] = _cross(node[ends], home, list(likeness), rng)
    if sharing > 1:
        node = _merge_hubs(node, hubs, sharing, closed)
    arcs = np.concatenate([replica.arcs + np.int32(first_end[k]) for k, replica in enumerate(replicas)])
    time = np.concatenate([replica.time for replica in replicas])
    replicas.clear()
    arcs = arcs[np.argsort(time)]
    time.sort()
    return Events(node[arcs], node[arcs ^ 1], time)


def _loose_and_hubs(replica: Replica, hubs_grow: bool, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The plans that may cross, and the nodes that grow. A hub's ties stay, or two could become one."""
    plans, weight = np.unique(replica.arcs >> 1, return_counts=True)
    nodes, ends = np.unique(replica.node.reshape(-1, 2)[plans], return_inverse=True)
    a, b = ends.reshape(-1, 2).T
    hubs = growing_hubs(a, b, weight) if hubs_grow else a[:0]
    return plans[crossing_ties(a, b, weight, ~(np.isin(a, hubs) | np.isin(b, hubs)), rng)], nodes[hubs]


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


def _merge_hubs(node: Ints, hubs: Sequence[Ints], sharing: int, closed: bool) -> Ints:
    """The node of each end once the hubs of `sharing` replicas, rank by rank and side by side, are one."""
    into, tied = np.arange(node.max() + 1), (node[::2] != node[1::2]).repeat(2)
    second = np.zeros(len(into), np.bool_)
    second[node[1::2][tied[::2]]] = not closed
    first: dict[tuple[int, bool, int], int] = {}
    for replica, own in enumerate(hubs):
        for side in (False, True):
            for rank, hub in enumerate(own[second[own] == side].tolist()):
                into[hub] = first.setdefault((replica // sharing, side, rank), hub)
    return np.where(tied, into[node], node)


def _doubled(node: Ints) -> Bools:
    """Per plan, whether another has the same two nodes."""
    _, pair, times = np.unique(tie_keys(node[::2], node[1::2]), return_inverse=True, return_counts=True)
    return times[pair] > 1
