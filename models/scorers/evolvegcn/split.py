"""How a log is cut into snapshots, and which of them are held out. No torch."""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.trial import Split

MAX_WINDOWS = 100
MIN_SNAPSHOTS = 5
EVENTS_PER_WINDOW = 100
"""A smaller log gets fewer windows. More events per window give richer graphs, and fewer steps."""


class Grid(NamedTuple):
    """Windows of equal width. A snapshot is a window that holds an event."""

    origin: int
    width: int

    @classmethod
    def of(cls, log: EdgeLog) -> Self:
        windows = min(max(len(log) // EVENTS_PER_WINDOW, 2 * MIN_SNAPSHOTS), MAX_WINDOWS)
        first, last = int(log.time[0]), int(log.time[-1])
        return cls(first, (last - first) // windows + 1).narrowed(log.time, windows // 2)

    def narrowed(self, time: Ints, snapshots: int) -> Self:
        """Halve the width until there are that many snapshots, which a long silence would prevent."""
        grid, moments = self, np.unique(time)
        while grid.steps(moments)[-1] + 1 < min(snapshots, len(moments)):
            grid = grid._replace(width=grid.width // 2)
        return grid

    def steps(self, time: Ints) -> Ints:
        """Each event's snapshot, counted from 0."""
        window = (time - self.origin) // self.width
        return np.cumsum(np.diff(window, prepend=window[0]) > 0)


def split(log: EdgeLog, task: Task) -> Split:
    """The first 70% of the snapshots train, the next 10% validate and the last 20% test."""
    step = Grid.of(log).steps(log.time)
    count = int(step[-1]) + 1
    if count < MIN_SNAPSHOTS:
        raise Unsuitable(
            f"EvolveGCN needs events at {MIN_SNAPSHOTS} or more different times, and the log has {count}.",
            field="time",
        )
    test = round(0.2 * count)
    validation = max(round(0.1 * count), 1)
    train = count - validation - test
    description = (
        f"By time, in snapshots of equal width: {train} for training, {validation} for validation and "
        f"{test} for testing."
    )
    first, second, third = np.split(np.arange(len(log)), np.searchsorted(step, [train, train + validation]))
    return Split(first, second, third, description)
