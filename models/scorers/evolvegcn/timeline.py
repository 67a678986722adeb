"""A log as EvolveGCN sees it: a graph per snapshot, and what each tie has done so far."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.evolvegcn.split import Grid
from tempoloom.models.scorers.sparse import Adjacency

MAX_DEGREE = 256
HALF_LIVES = np.array([1, 4, 16, np.inf])
"""In snapshots, of the counts that sum up a tie's past."""


class Snapshot(NamedTuple):
    """A row per active node, and a last one that stands for every absent node."""

    active: Ints
    """Node numbers, in rising order."""
    nodes: Tensor
    """[rows] the same, with the log's node count for the last row."""
    degree: Tensor
    """[rows] the number of distinct neighbours, up to MAX_DEGREE."""
    adjacency: Adjacency

    @classmethod
    def of(cls, source: Ints, target: Ints, node_count: int, device: torch.device) -> Self:
        active, receiver = np.unique(np.concatenate([source, target]), return_inverse=True)
        sender, size = np.roll(receiver, len(source)), len(active) + 1
        neighbours = np.bincount(np.unique(receiver * size + sender) // size, minlength=size)
        return cls(
            active,
            torch.as_tensor(np.append(active, node_count), device=device),
            torch.as_tensor(neighbours.clip(max=MAX_DEGREE), device=device),
            Adjacency.of(receiver, sender, size, device),
        )

    def rows(self, nodes: Ints) -> Ints:
        return _places(self.active, nodes)


class Ties:
    """Ordered pairs, keyed source * node_count + target. Each event counts both ways, unless bipartite."""

    def __init__(self, log: EdgeLog, step: Ints) -> None:
        keys = log.source * log.node_count + log.target
        if not log.layout.bipartite:
            keys, step = np.concatenate([keys, log.target * log.node_count + log.source]), np.tile(step, 2)
        self._keys, tie = np.unique(keys, return_inverse=True)
        self._counts = csr_array((np.ones(len(tie)), (tie, step)))  # [ties, snapshots]
        self._by_step = self._counts.tocsc()
        self._first = self._counts.indices[self._counts.indptr[:-1]]

    def at(self, step: int) -> Ints:
        """The pairs that met in this snapshot, in rising order."""
        start, stop = self._by_step.indptr[step : step + 2]
        return np.asarray(self._keys[self._by_step.indices[start:stop]])

    def until(self, step: int) -> Ints:
        """The pairs that met in this snapshot or before, in rising order."""
        return np.asarray(self._keys[self._first <= step])

    def history(self, keys: Ints, step: int) -> Floats:
        """[pairs, half-lives] log(1 + events up to this snapshot), with older events counting less."""
        age = step - np.arange(self._counts.shape[1])[:, None]
        weight = (age >= 0) * 0.5 ** (np.abs(age) / HALF_LIVES)
        tie = _places(self._keys, keys)
        found = tie < len(self._keys)
        history = np.zeros((len(keys), len(HALF_LIVES)))
        history[found] = np.log1p(self._counts[tie[found]] @ weight)
        return history


class Timeline:
    def __init__(self, log: EdgeLog, grid: Grid, device: torch.device) -> None:
        self.log, self.device = log, device
        self.step = grid.steps(log.time)
        bounds = np.searchsorted(self.step, np.arange(self.step[-1] + 2))
        self.events = [slice(start, stop) for start, stop in pairwise(bounds)]

    def steps_of(self, rows: Ints) -> range:
        """The snapshots that a part of the split covers."""
        return range(self.step[rows[0]], self.step[rows[-1]] + 1)

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        log = self.log
        return [
            Snapshot.of(log.source[rows], log.target[rows], log.node_count, self.device)
            for rows in self.events
        ]

    @cached_property
    def ties(self) -> Ties:
        return Ties(self.log, self.step)

    @cached_property
    def sides(self) -> tuple[Ints, Ints]:
        """The nodes that can be a source, and those that can be a target."""
        if self.log.layout.bipartite:
            return np.unique(self.log.source), np.unique(self.log.target)
        return np.arange(self.log.node_count), np.arange(self.log.node_count)


def among(rising: Ints, wanted: Ints) -> Bools:
    return _places(rising, wanted) < len(rising)


def _places(rising: Ints, wanted: Ints) -> Ints:
    """The index of each wanted value, or len(rising) if it is not there."""
    place = np.searchsorted(rising, wanted)
    return np.where(rising.take(place, mode="clip") == wanted, place, len(rising))
