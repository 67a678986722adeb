"""Rows with one blank end. Generators make them as loops, and this says which end of each loop is blank."""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.rows import Share, roles
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import BlankEnd, EdgeLog

ROLES = 4


class BlankEnds(Frozen):
    shares: tuple[tuple[Share, Share, Share], ...] = Field(min_length=ROLES, max_length=ROLES)
    """Of each `BlankEnd` among the loops of nodes that otherwise only send, only receive, and so on."""

    @classmethod
    def fit(cls, log: EdgeLog) -> Self | None:
        if log.blank_end is None or not log.blank_end.any():
            return None
        loops, role = _loops(log)
        counts = np.zeros((ROLES, len(BlankEnd)))
        np.add.at(counts, (role, log.blank_end[loops]), 1)
        counts[~counts.any(axis=1)] = counts.sum(axis=0)
        return cls(shares=(counts / counts.sum(axis=1, keepdims=True)).round(3).tolist())

    def draw(self, network: EdgeLog, memory: Memory, rng: np.random.Generator) -> NDArray[np.int8]:
        """A `BlankEnd` per event. In a bipartite log a node keeps to one side."""
        loops, role = _loops(network)
        bounds = np.cumsum(self.shares, axis=1)
        if network.layout.bipartite:
            bounds[1:3] = [0, 0, 1], [0, 1, 1]
            level = rng.random(network.node_count)[network.source[loops]]
        else:
            level = rng.random(len(loops))
        blank = np.zeros(len(network), np.int8)
        blank[loops] = ((level * bounds[role, -1])[:, None] >= bounds[role, :-1]).sum(axis=1)
        if network.layout.bipartite and memory.kept:
            receives = pl.Series(replace(network, blank_end=blank).nodes_at("target"))
            receives = memory.settle("side", memory.node, receives).gather(network.source[loops])
            blank[loops] = np.where(receives, BlankEnd.SOURCE, BlankEnd.TARGET)
        return blank


def _loops(log: EdgeLog) -> tuple[Ints, Ints]:
    """The loops, and the role that each one's node has in the other events."""
    is_loop = log.source == log.target
    return np.flatnonzero(is_loop), roles(log.take(~is_loop))[log.source[is_loop]]
