"""Targets that are a short list, such as the steps of a process, and so act as kinds of events.

Columns may depend on which of them a row has. No id is stored: each is known by how sources use it.
"""

from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.rows import Classes, Feature, Rows
from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import SHORT_LIST

NAME = "listed target"
Figure = Annotated[float, Field(ge=-100, le=100)]


class ShortList(Frozen):
    profiles: tuple[tuple[Figure, Figure, Figure, Figure, Figure], ...] = Field(
        min_length=1, max_length=SHORT_LIST
    )
    """Of each target that enough sources use."""
    size: int = Field(gt=0, le=SHORT_LIST)
    """With the others."""

    @classmethod
    def fit(cls, log: EdgeLog, events: Rows) -> Self | None:
        """The list, if the log has one. It is made known to `events`."""
        if len(events.people.sides) > 1:
            return None
        targets, profiles = _profiles(log)
        shared = events.people.take(log.has("target")).shared(log.target[log.has("target")], log.node_count)[
            targets
        ]
        if shared.sum() < 2 or len(targets) > SHORT_LIST:
            return None
        order = np.flatnonzero(shared)[np.argsort(-profiles[shared, 0])]
        place = np.zeros(log.node_count, np.int64)
        place[targets[order]] = 1 + np.arange(len(order))
        found = cls(profiles=profiles[order].round(2).tolist(), size=len(targets))
        found._show(place, log, events)
        return found

    def recognise(self, network: EdgeLog, events: Rows, memory: Memory) -> None:
        """Tell `events` which of the list each target is most like. Each is taken equally often."""
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        targets, profiles = _profiles(network)
        cost = cdist(profiles, np.array(self.profiles), "cityblock")
        place, copies = np.zeros(network.node_count, np.int64), max(round(len(targets) / self.size), 1)
        if copies > SHORT_LIST:  # too many to match exactly, and enough for chance to even out
            place[targets] = 1 + cost.argmin(axis=1)
        else:
            rows, columns = linear_sum_assignment(np.tile(cost, copies))
            place[targets[rows]] = 1 + columns % len(self.profiles)
        place[targets] = memory.settle(NAME, memory.nodes(network)[targets], pl.Series(place[targets]))
        self._show(place, network, events)

    def _show(self, place: Ints, log: EdgeLog, events: Rows) -> None:
        classes = Classes(place[log.target] * log.has("target"), len(self.profiles) + 1)
        events.add(NAME, Feature(lambda: classes, is_category=True))


def _profiles(log: EdgeLog) -> tuple[Ints, Doubles]:
    """The targets. For each: its size, and how early, how first, how alone and how often a source has it."""
    time, rank = pl.col("time"), pl.col("time").rank().over("source")
    frame = pl.DataFrame({"source": log.source, "target": log.target, "time": log.time}).filter(
        log.has("target")
    )
    frame = frame.with_columns(
        progress=(rank - 0.5) / pl.len().over("source"),
        first=time == time.min().over("source"),
        alone=pl.len().over("source", "time") == 1,
        new=pl.struct("source", "target").is_first_distinct(),
    )
    found = (
        frame.group_by("target").agg(pl.len(), pl.mean("progress", "first", "alone", "new")).sort("target")
    )
    size = pl.col("len").log() - pl.col("len").mean().log()
    return found["target"].to_numpy(), found.drop("target").with_columns(size / 3).to_numpy().astype(
        np.float64
    )
