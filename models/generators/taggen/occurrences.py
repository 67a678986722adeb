"""The occurrence graph that walks run on.

Time is cut into epochs of about equal event count, and an occurrence is a node in an epoch. The events of one
tie in one epoch form a burst, which joins two occurrences and keeps its raw times and directions. A visit is
one end of a burst: visits 2b and 2b + 1 are the ends of burst b, so `visit ^ 1` is the far end.
"""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints, run_numbers, run_starts
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys

EPOCHS = 12
EVENTS_PER_EPOCH = 40
"""A log too short to give EPOCHS this many events each has fewer epochs."""
WINDOW = 1
"""The most epochs that one hop of a walk may span."""
SENDS, RECEIVES = 1, 2
NONE = -1
"""In place of a visit: padding, or no candidate."""


class Bursts(NamedTuple):
    """Events in groups, which are numbered in the order of their first events."""

    offsets: Ints  # [bursts + 1] into the arrays below
    time: Ints  # [events] ascending within a burst
    outward: Bools  # [events] whether the burst's first end is the source
    ends: Ints  # [bursts, 2] nodes, the lower first
    epoch: Ints  # [bursts]


class Graph(NamedTuple):
    node: Ints  # [visits]
    occurrence: Ints  # [visits]
    epoch: Ints  # [visits]
    plays: Ints  # [visits] the roles that the node has in this burst
    can_play: Ints  # [visits] the roles that the node has anywhere
    timeline: Ints  # [visits] sorted by node, then time
    place: Ints  # [visits] in the timeline
    offsets: Ints  # [occurrences + 1] into the timeline


def epochs_of(time: Ints) -> Ints:
    """Each event's epoch. Simultaneous events share one, and no epoch is empty."""
    share = np.searchsorted(time, time) * min(EPOCHS, len(time) // EVENTS_PER_EPOCH) // len(time)
    return np.cumsum(np.diff(share, prepend=0) > 0)


def number_ties(a: Ints, b: Ints) -> Ints:
    """Number pairs of nodes from 0, whichever way round they are given."""
    return np.unique(tie_keys(a, b), return_inverse=True)[1]


def bursts_of(source: Ints, target: Ints, time: Ints, epoch: Ints) -> Bursts:
    low, high = np.minimum(source, target), np.maximum(source, target)
    key = number_ties(low, high) * EPOCHS + epoch
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    order = np.argsort(first[group], kind="stable")
    offsets = run_starts(first[group][order])
    heads = order[offsets[:-1]]
    ends = np.column_stack([low[heads], high[heads]])
    return Bursts(offsets, time[order], (source == low)[order], ends, epoch[heads])


def events_of(bursts: Bursts, ends: Ints) -> Events:
    """The bursts' events, each burst between the two nodes given. They are not yet in time order."""
    first, second = np.repeat(ends, np.diff(bursts.offsets), axis=0).T
    source, target = np.where(bursts.outward, first, second), np.where(bursts.outward, second, first)
    return Events(source, target, bursts.time)


def roles_of(source: Ints, target: Ints, directed: bool) -> Ints:
    """Per node, SENDS, RECEIVES or both. Edits keep to these, and so to the sides of a two-sided log."""
    roles = np.zeros(max(source.max(), target.max()) + 1, np.int64)
    roles[source] |= SENDS
    roles[target] |= RECEIVES
    if not directed and (roles == SENDS | RECEIVES).any():
        roles[:] = SENDS | RECEIVES
    return roles


def sent_by(bursts: Bursts) -> Ints:
    """Per visit, how many of the burst's events its node sent."""
    outward = np.add.reduceat(bursts.outward.astype(np.int64), bursts.offsets[:-1])
    return np.column_stack([outward, np.diff(bursts.offsets) - outward]).ravel()


def graph_of(bursts: Bursts, roles: Ints) -> Graph:
    node, epoch = bursts.ends.ravel(), np.repeat(bursts.epoch, 2)
    timeline = np.argsort(node, kind="stable")
    place = np.argsort(timeline)
    offsets = run_starts((node * EPOCHS + epoch)[timeline])
    sends = sent_by(bursts) > 0
    return Graph(
        node=node,
        occurrence=run_numbers(offsets)[place],
        epoch=epoch,
        plays=SENDS * sends + RECEIVES * sends[np.arange(len(node)) ^ 1],
        can_play=roles[node],
        timeline=timeline,
        place=place,
        offsets=offsets,
    )


class Real(NamedTuple):
    """The log as TagGen sees it. Self-loops lead nowhere, so they are kept apart from the graph."""

    bursts: Bursts
    loops: Bursts
    graph: Graph
    roles: Ints

    @classmethod
    def of(cls, events: Events, directed: bool) -> Self:
        source, target, time = events
        epoch, roles = epochs_of(time), roles_of(source, target, directed)
        bursts, loops = (
            bursts_of(source[rows], target[rows], time[rows], epoch[rows])
            for rows in (source != target, source == target)
        )
        return cls(bursts, loops, graph_of(bursts, roles), roles)
