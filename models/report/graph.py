"""A simple undirected graph, with its components and communities."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.log import Ints
from tempoloom.models.report.arrays import gather

SWEEPS = 12


class Adjacency(NamedTuple):
    offsets: Ints
    neighbours: Ints


@dataclass(frozen=True, eq=False)
class Graph:
    low: Ints
    high: Ints
    node_count: int

    def __len__(self) -> int:
        return len(self.low)

    @cached_property
    def degree(self) -> Ints:
        return np.bincount(np.concatenate([self.low, self.high]), minlength=self.node_count)

    @cached_property
    def adjacency(self) -> Adjacency:
        return _adjacency(self.low, self.high, self.node_count)[0]

    def component_sizes(self) -> Ints:
        """A node without a tie is a component of its own."""
        size = np.ones(self.node_count, np.int64)
        _unite(self.low, self.high, np.arange(self.node_count), size)
        return size[size > 0]

    @cached_property
    def communities(self) -> Ints:
        """Each node's community, numbered from 0, by the Louvain method (Blondel et al., 2008)."""
        membership = np.arange(self.node_count)
        low, high, weight, strength = self.low, self.high, np.ones(len(self), np.int64), self.degree
        while len(low):
            adjacency, tie = _adjacency(low, high, len(strength))
            community = np.arange(len(strength))
            _move_nodes(adjacency, weight[tie], strength, community, 2 * len(self))
            kept, community = np.unique(community, return_inverse=True)
            count = len(kept)
            if count == len(strength):
                break
            membership = community[membership]
            strength = np.bincount(community, strength).astype(np.int64)
            a, b = community[low], community[high]
            between = a != b
            keys = (np.minimum(a, b) * count + np.maximum(a, b))[between]
            keys, merged = np.unique(keys, return_inverse=True)
            low, high = np.divmod(keys, count)
            weight = np.bincount(merged, weight[between]).astype(np.int64)
        return membership


def _adjacency(low: Ints, high: Ints, count: int) -> tuple[Adjacency, Ints]:
    """Also gives the tie behind each entry."""
    ends = np.column_stack([low, high]).ravel()
    order, offsets = gather(ends, count)
    return Adjacency(offsets, ends[order ^ 1]), order >> 1


@kernel
def _unite(low: Ints, high: Ints, parent: Ints, size: Ints) -> None:
    """Union-find. A root ends with its component's size, and every other node with 0."""
    for tie in range(len(low)):
        a, b = low[tie], high[tie]
        while parent[a] != a:
            a = parent[a]
        while parent[b] != b:
            b = parent[b]
        if a != b:
            if size[a] < size[b]:
                a, b = b, a
            parent[b] = a
            size[a] += size[b]
            size[b] = 0


@kernel
def _move_nodes(graph: Adjacency, weight: Ints, strength: Ints, community: Ints, total: int) -> None:
    """Move each node to the neighbouring community that raises modularity most, until few move."""
    offsets, neighbours = graph
    mass = strength.copy()
    pull = np.zeros(len(strength), np.int64)  # the weight from the current node to each community
    for _ in range(SWEEPS):
        moved = 0
        for node in range(len(strength)):
            for entry in range(offsets[node], offsets[node + 1]):
                pull[community[neighbours[entry]]] += weight[entry]
            best = community[node]
            mass[best] -= strength[node]
            best_gain = pull[best] * total - mass[best] * strength[node]
            for entry in range(offsets[node], offsets[node + 1]):
                other = community[neighbours[entry]]
                gain = pull[other] * total - mass[other] * strength[node]
                if pull[other] and gain > best_gain:
                    best, best_gain = other, gain
                pull[other] = 0
            moved += best != community[node]
            community[node] = best
            mass[best] += strength[node]
        if moved * 500 <= len(strength):
            break
