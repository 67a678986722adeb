"""A cascade log as MS-HGAT sees it: a hypergraph per interval, and batches of prefixes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.mshgat.split import joins

INTERVALS = 8
MAX_LENGTH = 200
"""A longer cascade is decoded in pieces."""
MAX_CASCADES = 64
MAX_TOKENS = 1024
"""Of a batch, padding included."""
SPANS = 2 ** np.arange(12)
"""Recent activity is a user's share of the latest 1, 2, 4, ... joins."""


class Hypergraph(NamedTuple):
    """One interval: each cascade is a hyperedge of the users who joined it then."""

    users: Tensor
    """[active users] node numbers."""
    roots: Tensor
    """[hyperedges] the node that began each cascade, in this interval or before."""
    member: Tensor
    """[joins] an index into `users`."""
    edge: Tensor
    """[joins] an index into `roots`."""
    degree: Tensor
    """[active users, 1] hyperedges of each."""


class Batch(NamedTuple):
    """Pieces of cascades, padded on the right, and the joins to predict from them."""

    user: Tensor
    """[pieces, length]"""
    interval: Tensor
    """[pieces, length] when each joined. That many memories were complete by then."""
    cascade_memory: Tensor
    """[pieces, length] the cascade's latest hyperedge before that interval, from 1. 0 if there is none."""
    position: Tensor
    """[targets] the end of each target's prefix, in the flattened pieces."""
    targets: Ints
    """[targets] numbers of joins."""


def equal_cuts(time: Ints) -> Ints:
    """The times at which intervals of equally many events begin, after the first."""
    return time[len(time) * np.arange(1, INTERVALS) // INTERVALS]


class Timeline:
    """Arrays have an entry per join, in time order.

    Args:
        log: Users are sources and cascades are targets.
        cuts: The times at which a new interval begins.
        candidates: The node numbers of the users to rank, in rising order.
    """

    def __init__(self, log: EdgeLog, cuts: Ints, candidates: Ints, device: torch.device) -> None:
        self.device, self.rows = device, joins(log)
        self.user, self.cascade, time = log.source[self.rows], log.target[self.rows], log.time[self.rows]
        self.candidates, self.choice = self._tensor(candidates), np.searchsorted(candidates, self.user)
        self.earlier = np.searchsorted(time, time)  # joins at strictly earlier times
        _, self.interval = np.unique(np.searchsorted(np.sort(cuts), time, side="right"), return_inverse=True)

        self.order = np.argsort(self.cascade, kind="stable")  # cascade by cascade
        start = np.searchsorted(self.cascade[self.order], self.cascade[self.order])
        self.place = np.arange(len(time)) - start  # of order's entries in their cascades
        self.root = np.empty_like(self.user)
        self.root[self.order] = self.user[self.order[start]]

        self.cascade_memory = self._earlier_hyperedges(log.node_count)
        bounds = np.searchsorted(self.interval, np.arange(self.interval[-1] + 1))
        # Nothing follows the last interval, so nothing would read its memory.
        self.hypergraphs = [self._hypergraph(slice(*ends)) for ends in pairwise(bounds)]
        self._join_age = csr_array(
            (len(time) - np.arange(len(time)), (self.cascade, self.choice)),
            shape=(log.node_count, len(candidates)),
            dtype=np.int32,
        )
        self._by_user = np.sort(self.choice * len(time) + np.arange(len(time)))

    def batches(self, wanted: Bools) -> list[Batch]:
        """Pieces of like length, to predict the wanted joins. A root is never predicted."""
        targets = np.flatnonzero(wanted[self.order] & (self.place > 0))  # indices into order
        offset = (self.place[targets] - 1) % MAX_LENGTH
        starts, piece = np.unique(targets - 1 - offset, return_inverse=True)
        length = np.zeros(len(starts), dtype=np.int64)
        np.maximum.at(length, piece, offset + 1)
        return [self._batch(starts[group], length[group], wanted) for group in _groups(length)]

    def taken(self, targets: Ints) -> Tensor:
        """[targets, candidates] who is in the cascade already."""
        cascades, which = np.unique(self.cascade[targets], return_inverse=True)
        join_age = self._tensor(self._join_age[cascades].toarray()).index_select(0, self._tensor(which))
        return join_age > self._tensor(len(self.user) - targets).int()[:, None]

    def shares(self, targets: Ints) -> Floats:
        """[targets, spans] the share of the latest joins, of any cascade, that each target's user made."""
        base, stop = self.choice[targets, None] * len(self.user), self.earlier[targets, None]
        ends = (np.searchsorted(self._by_user, base + end) for end in (np.maximum(stop - SPANS, 0), stop))
        first, last = ends
        return np.asarray((last - first) / SPANS)

    def activity(self, targets: Ints, weights: Tensor) -> Tensor:
        """[targets, candidates] those shares for every user, summed with `weights` [targets, spans]."""
        lag = np.arange(1, SPANS[-1] + 1)
        join = self._tensor(self.earlier[targets])[:, None] - self._tensor(lag)
        credit = weights @ self._tensor((lag <= SPANS[:, None]) / SPANS[:, None]).to(weights) * (join >= 0)
        total = weights.new_zeros(len(targets), len(self.candidates))
        return total.scatter_add_(1, self._tensor(self.choice)[join.clamp(min=0)], credit)

    def _earlier_hyperedges(self, node_count: int) -> Ints:
        keys, edge = np.unique(self.interval * node_count + self.cascade, return_inverse=True)
        chain = np.argsort(keys % node_count, kind="stable")
        earlier = np.zeros(len(keys), dtype=np.int64)
        earlier[chain[1:]] = (chain[:-1] + 1) * (np.diff(keys[chain] % node_count) == 0)
        return earlier[edge]

    def _hypergraph(self, span: slice) -> Hypergraph:
        users, member, degree = np.unique(self.user[span], return_inverse=True, return_counts=True)
        _, first, edge = np.unique(self.cascade[span], return_index=True, return_inverse=True)
        return Hypergraph(*map(self._tensor, (users, self.root[span][first], member, edge, degree[:, None])))

    def _batch(self, starts: Ints, length: Ints, wanted: Bools) -> Batch:
        offset = np.arange(length.max())
        index = starts[:, None] + np.minimum(offset, length[:, None] - 1)
        join, following = self.order[index], self.order[index + 1]
        asked = (offset < length[:, None]) & wanted[following]
        tokens = (self._tensor(column[join]) for column in (self.user, self.interval, self.cascade_memory))
        user, interval, cascade_memory = tokens
        return Batch(user, interval, cascade_memory, self._tensor(np.flatnonzero(asked)), following[asked])

    def _tensor(self, values: Ints | Floats) -> Tensor:
        return torch.as_tensor(values, device=self.device)


def _groups(length: Ints) -> Iterator[Ints]:
    longest_first = np.argsort(-length, kind="stable")
    while len(longest_first):
        size = min(MAX_TOKENS // length[longest_first[0]], MAX_CASCADES)
        yield longest_first[:size]
        longest_first = longest_first[size:]
