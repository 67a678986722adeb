"""All that a summary says of the real nodes. Each part is blurred, so that no join gives a tie back."""

import numpy as np

from tempoloom.models.generators.weave.state import Side
from tempoloom.models.generators.weave.summary.partition import partition
from tempoloom.models.generators.weave.summary.ties import Plans, loop_kinds
from tempoloom.models.graph.arrays import Index, Ints, Singles, grouped, run_starts, shuffle_groups
from tempoloom.models.graph.communities import louvain

_EXPOSURE = 0.008
"""How much likelier than by chance two ends of a group may be to face one node.

A node's place in a group tells its partner no better than this.
"""
_OWN_EXPOSURE = 0.15
"""The same for having one node, so that the two groups of a plan do not name both of its nodes."""
_RANKS = 8


def form_groups(plans: Plans, traits: Singles) -> Index:
    """Per end. No group spans two sides or two components."""
    node, loops = plans.node, plans.side == Side.LOOP
    kind = np.where(
        loops, 2 * plans.component.max() + 2 + loop_kinds(plans).repeat(2), 2 * plans.component + plans.side
    )
    ends = np.flatnonzero(~loops | (np.arange(len(node)) % 2 == 0))
    ends = ends[grouped(kind[ends])]
    group, count = np.full(len(node), -1, np.int32), 0
    for part in np.split(ends, run_starts(kind[ends])[1:-1]):
        group[part] = count + partition(
            traits.take(part, axis=1), [node[part ^ 1], node[part]], [_EXPOSURE, _OWN_EXPOSURE]
        )
        count = group[part].max() + 1
    return group


def list_members(plans: Plans, group: Index) -> Index:
    """The node of each end that is in a group, sorted by group and then by node."""
    return plans.node[np.lexsort((plans.node, group))][np.count_nonzero(group < 0) :]


def rank_nodes(plans: Plans, real: Plans, rng: np.random.Generator) -> tuple[Index, Ints]:
    """Each node's rank of activity, and the real thresholds between ranks."""
    events, real_events = (
        np.bincount(each.node, np.bincount(each.arcs >> 1).repeat(2) * (each.side != Side.LOOP))
        for each in (plans, real)
    )
    thresholds = np.quantile(real_events, np.arange(1, _RANKS) / _RANKS, method="lower").astype(np.int64)
    events[shuffle_groups(events.astype(np.int64), rng)] = np.sort(real_events)
    # An exact rank could single out the one plan in a group that is light, or heavy, enough for it.
    error = rng.choice([-1, 0, 1], len(events), p=[0.15, 0.7, 0.15])
    return np.clip(np.searchsorted(thresholds, events) + error, 0, _RANKS - 1).astype(np.int32), thresholds


def find_communities(plans: Plans, rng: np.random.Generator) -> Index:
    """The real ones, which are measured and never stored. Their labels are random."""
    count = int(plans.node.max()) + 1
    low, high = np.sort(plans.node.reshape(-1, 2)).astype(np.int64).T
    labels = rng.permutation(count).astype(np.int32)
    # Passing contacts cross groups freely, so a tie counts for more the more it is used.
    return labels[louvain(low, high, count, np.sqrt(np.bincount(plans.arcs >> 1)))]


def shuffle_communities(plans: Plans, traits: Singles, real: Index, rng: np.random.Generator) -> Index:
    """Deal the labels out again among nodes of like component, degree and age."""
    node, ends = plans.node, rng.permutation(len(plans.node))
    degree, friend, component = np.bincount(node), np.empty_like(real), np.empty(len(real))
    friend[node[ends]], component[node] = node[ends ^ 1], plans.component
    age = np.bincount(node, (traits[0] + traits[1]) / 2) / degree
    peers = partition(np.array([np.log(degree), age, 100 * component], np.float32), [friend], [2 * _EXPOSURE])
    shuffled = np.empty_like(real)
    shuffled[shuffle_groups(peers, rng)] = real[grouped(peers)]
    return shuffled
