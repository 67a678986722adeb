"""The table of scorers, and the checks that a job passes before it queues. Nothing here imports torch."""

from importlib import import_module
from typing import NamedTuple, cast

import numpy as np

from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.log import EdgeLog, Ints
from tempoloom.models.options import EvaluateOptions, Scorer, Task
from tempoloom.models.scorers.trial import Implementation, Split

MIN_TRAINING_EVENTS = 10


class Entry(NamedTuple):
    title: str
    package: str
    """Its module `score` is an `Implementation`, and its light module `split` has `split(log, task)`."""
    tasks: tuple[Task, ...]
    """The first is the default."""


SCORERS: dict[Scorer, Entry] = {
    "nat": Entry("NAT", "tempoloom.models.scorers.nat", ("link", "anomaly")),
    "evolvegcn-h": Entry("EvolveGCN-H", "tempoloom.models.scorers.evolvegcn", ("link", "edge", "node")),
    "evolvegcn-o": Entry("EvolveGCN-O", "tempoloom.models.scorers.evolvegcn", ("link", "edge", "node")),
    "ms-hgat": Entry("MS-HGAT", "tempoloom.models.scorers.mshgat", ("cascade",)),
}

TASKS: dict[Task, str] = {
    "link": "link prediction",
    "edge": "edge classification",
    "node": "node classification",
    "anomaly": "anomaly detection",
    "cascade": "cascade prediction",
}


def implementation(scorer: Scorer) -> Implementation:
    return cast(Implementation, import_module(f"{SCORERS[scorer].package}.score"))


def task_of(options: EvaluateOptions) -> Task:
    entry = SCORERS[options.scorer]
    task = options.task or entry.tasks[0]
    if task not in entry.tasks:
        able = " or ".join(name for name, other in SCORERS.items() if task in other.tasks)
        raise BadOption(f"{entry.title} does not do {TASKS[task]}. Use the scorer {able}.", field="task")
    return task


def check(log: EdgeLog, options: EvaluateOptions) -> None:
    """Refuse an evaluation that cannot run, with the reason."""
    split(log, options)


def split(log: EdgeLog, options: EvaluateOptions) -> Split:
    """The scorer's split of the log, with training cut down to `train_share`."""
    task = task_of(options)
    whole: Split = import_module(f"{SCORERS[options.scorer].package}.split").split(log, task)
    if options.train_share == 1:
        return whole
    train = _latest(log, whole.train, options.train_share, by_cascade=task == "cascade")
    if len(train) < MIN_TRAINING_EVENTS:
        raise Unsuitable(
            f"A train_share of {options.train_share:g} leaves {len(train)} events to train on. Raise it.",
            field="train_share",
        )
    unit = "cascades" if task == "cascade" else "events"
    note = f"Training keeps the latest {options.train_share * 100:g}% of its {unit}."
    return whole._replace(train=train, description=f"{whole.description} {note}")


def _latest(log: EdgeLog, rows: Ints, share: float, *, by_cascade: bool) -> Ints:
    """The last share of the rows. A timestamp, or a cascade, is kept or left out whole."""
    time = log.time[rows]
    starts = time
    if by_cascade:
        _, first, cascade = np.unique(log.target[rows], return_index=True, return_inverse=True)
        starts, time = np.sort(time[first]), time[first][cascade]
    return rows[time >= starts[-max(round(share * len(starts)), 1)]]
