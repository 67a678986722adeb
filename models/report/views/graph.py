"""A simple undirected graph, with its components and communities."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.communities import louvain
from tempoloom.models.report.views.arrays import gather


class Adjacency(NamedTuple):
    offsets: Ints
    neighbours: Ints


@dataclass(frozen=True, eq=False)
class Graph:
    low: Ints
    high: Ints
    node_count: int

    @classmethod
    def among_tied(cls, low: Ints, high: Ints, node_count: int) -> Self:
        """The graph of some ties, without the nodes that they leave idle."""
        tied, number = np.zeros(node_count, np.bool_), np.empty(node_count, np.int64)
        tied[low] = tied[high] = True
        nodes = np.flatnonzero(tied)
        number[nodes] = np.arange(len(nodes))
        return cls(number[low], number[high], len(nodes))

    def __len__(self) -> int:
        return len(self.low)

    @cached_property
    def degree(self) -> Ints:
        return np.bincount(np.concatenate([self.low, self.high]), minlength=self.node_count)

    @cached_property
    def adjacency(self) -> Adjacency:
        ends = np.column_stack([self.low, self.high]).ravel()
        order, offsets = gather(ends, self.node_count)
        return Adjacency(offsets, ends[order ^ 1])

    def components(self) -> Ints:
        """Each node's component. A node without a tie is a component of its own."""
        ties = coo_array((np.ones(len(self)), (self.low, self.high)), (self.node_count, self.node_count))
        return np.asarray(connected_components(ties, directed=False)[1], np.int64)

    @cached_property
    def communities(self) -> Ints:
        return louvain(self.low, self.high, self.node_count)
