"""NAT's split in time, and the nodes that are held out for the inductive test. No torch here."""

from zlib import crc32

import numpy as np

from tempoloom.models.graph.arrays import Bools
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.periods import by_events
from tempoloom.models.scorers.trial import Split

HELD_OUT_ONE_IN = 10


def split(log: EdgeLog, task: Task) -> Split:
    whole = by_events(log)
    if task == "anomaly":
        return whole
    train, validation, test, description = whole
    held = held_out(log, len(train))
    kept = ~touches(log, held)
    if held.any():
        description += " A tenth of the nodes are held out of training and validation."
    if kept[validation].any():
        validation = validation[kept[validation]]
    return Split(train[kept[train]], validation, test, description)


def held_out(log: EdgeLog, stop: int) -> Bools:
    """Nodes chosen by their ids, so that no later event has a say in what is trained on.

    None, if that would remove half of the first `stop` events, as one hub can.
    """
    held = np.array([crc32(name.encode()) % HELD_OUT_ONE_IN == 0 for name in log.ids])
    return held if touches(log, held)[:stop].mean() < 0.5 else np.zeros_like(held)


def touches(log: EdgeLog, nodes: Bools) -> Bools:
    return nodes[log.source] | nodes[log.target]
