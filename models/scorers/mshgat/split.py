"""Which events are joins, and the strict cut in time that parts them. No torch."""

import numpy as np

from tempoloom.models.errors import TooLarge, Unsuitable
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.trial import Split

MAX_NODES = 100_000
"""Every prediction ranks every user."""


def joins(log: EdgeLog) -> Ints:
    """The rows in which a user (source) enters a cascade (target) for the first time."""
    return np.sort(np.unique(log.target * log.node_count + log.source, return_index=True)[1])


def split(log: EdgeLog, task: Task) -> Split:
    """The first 80% of the joins train, the next 10% validate and the last 10% test."""
    if np.isin(log.source, log.target).any():
        raise Unsuitable(
            "Cascade prediction needs users as sources and cascades as targets, but some ids are in both "
            "columns. If the columns do hold users and cascades, read the log as bipartite.",
            field="bipartite",
        )
    if log.node_count > MAX_NODES:
        raise TooLarge(
            f"MS-HGAT takes up to {MAX_NODES:,} users and cascades together, and the log has "
            f"{log.node_count:,}."
        )
    rows = joins(log)
    cuts = np.searchsorted(log.time, log.time[rows[[len(rows) * 8 // 10, len(rows) * 9 // 10]]])
    train, validation, test = np.split(np.arange(len(log)), cuts)
    followers = np.delete(rows, np.unique(log.target[rows], return_index=True)[1])
    counts = np.bincount(np.searchsorted(cuts, followers, side="right"), minlength=3)
    for name, count in zip(("training", "validation", "test"), counts, strict=True):
        if count == 0:
            raise Unsuitable(
                f"Nobody joins a cascade after its first user in the {name} period, so there is nothing to "
                "predict. The log needs longer cascades, spread over more different times."
            )
    description = (
        "By the time of each event, whenever its cascade began: 80% for training, 10% for validation and "
        "10% for testing."
    )
    return Split(train, validation, test, description)
