"""NAT's split in time, and the nodes that are held out for the inductive test. No torch here."""

from zlib import crc32

import numpy as np

from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Bools
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.trial import Split

MIN_EVENTS = 100
HELD_OUT_ONE_IN = 10


def split(log: EdgeLog, task: Task) -> Split:
    first, second = cuts(log)
    rows = np.arange(len(log))
    description = "By time, at 70% and 85% of the events, and never inside a timestamp."
    if task == "anomaly":
        return Split(rows[:first], rows[first:second], rows[second:], description)
    held = held_out(log, first)
    kept = ~touches(log, held)
    if held.any():
        description += " A tenth of the nodes are held out of training and validation."
    validation = rows[first:second]
    if kept[validation].any():
        validation = validation[kept[validation]]
    return Split(rows[:first][kept[:first]], validation, rows[second:], description)


def held_out(log: EdgeLog, stop: int) -> Bools:
    """Nodes chosen by their ids, so that no later event has a say in what is trained on.

    None, if that would remove half of the first `stop` events, as one hub can.
    """
    held = np.array([crc32(name.encode()) % HELD_OUT_ONE_IN == 0 for name in log.ids])
    return held if touches(log, held)[:stop].mean() < 0.5 else np.zeros_like(held)


def touches(log: EdgeLog, nodes: Bools) -> Bools:
    return nodes[log.source] | nodes[log.target]


def cuts(log: EdgeLog) -> tuple[int, int]:
    """Where validation and test begin: the changes of timestamp nearest to 70% and 85% of the events."""
    if len(log) < MIN_EVENTS:
        raise Unsuitable(f"NAT needs at least {MIN_EVENTS} events, and the log has {len(log)}.")
    changes = np.flatnonzero(np.diff(log.time)) + 1
    if len(changes) < 2:
        raise Unsuitable(
            "NAT needs at least 3 different times, to train, validate and test on, and the log has "
            f"{len(changes) + 1}.",
            field="time",
        )
    first = np.abs(changes[:-1] - 0.70 * len(log)).argmin()
    later = changes[first + 1 :]
    return int(changes[first]), int(later[np.abs(later - 0.85 * len(log)).argmin()])
