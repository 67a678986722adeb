"""How a log is cut into snapshots, and which of them, and which nodes, are held out. No torch."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.labels import UNKNOWN, Labels, label_column
from tempoloom.models.scorers.trial import Split

MAX_WINDOWS = 100
MIN_SNAPSHOTS = 5
EVENTS_PER_WINDOW = 100
"""A smaller log gets fewer windows, so that they hold about this many."""

TRAIN, VALIDATION, TEST = range(3)
NODE_FOLDS = (TRAIN, TEST, TRAIN, VALIDATION, TRAIN)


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
    if task == "node":
        description += " Labels of 60% of the nodes train, those of another 20% validate and the rest test."
    first, second, third = np.split(np.arange(len(log)), np.searchsorted(step, [train, train + validation]))
    parts = Split(first, second, third, description)
    if task == "edge":
        _check_events(log, parts)
    elif task == "node":
        _check_nodes(log, parts)
    return parts


def node_folds(log: EdgeLog) -> Ints:
    """TRAIN, VALIDATION or TEST for each node. The same in every run, and blind to labels and events."""
    return np.array(NODE_FOLDS)[np.random.default_rng(0).permutation(log.node_count) % len(NODE_FOLDS)]


def training_nodes(log: EdgeLog) -> EdgeLog:
    """The log with no rows in its node table but those of the training nodes: to fit encoders on."""
    return log if log.nodes is None else replace(log, nodes=log.nodes.filter(node_folds(log) == TRAIN))


def event_labels(log: EdgeLog, parts: Split) -> Labels:
    """The classes of the whole training period, so that a share of it has the same ones."""
    return Labels.fit(log.take(slice(parts.validation[0])), "events")


def node_labels(log: EdgeLog) -> Labels:
    if label_column(log, "nodes") is None and (column := label_column(log, "events")):
        raise Unsuitable(
            f"The label {column!r} belongs to events. Use the task edge, or a label from a node table.",
            field="label",
        )
    return Labels.fit(training_nodes(log), "nodes")


def _check_events(log: EdgeLog, parts: Split) -> None:
    labels = event_labels(log, parts)
    label = labels.encode(log)
    for name, rows in (("validation", parts.validation), ("test", parts.test)):
        _require_two_classes(label[rows], f"The {name} period's events", labels)


def _check_nodes(log: EdgeLog, parts: Split) -> None:
    labels = node_labels(log)
    label, folds = labels.encode(log), node_folds(log)
    periods = (("training", parts.train), ("validation", parts.validation), ("test", parts.test))
    for fold, (name, rows) in enumerate(periods):
        _require_two_classes(label[_active(log, rows) & (folds == fold)], f"The {name} nodes", labels)


def _active(log: EdgeLog, rows: Ints) -> Bools:
    return np.bincount(np.concatenate([log.source[rows], log.target[rows]]), minlength=log.node_count) > 0


def _require_two_classes(label: Ints, holders: str, labels: Labels) -> None:
    if len(np.unique(label[label != UNKNOWN])) < 2:
        raise Unsuitable(
            f"{holders} show fewer than two classes of {labels.column!r}, so no score would mean anything. "
            "More labelled data is needed.",
            field="label",
        )
