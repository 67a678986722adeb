"""The table of scorers, and the checks that a job passes before it queues. Nothing here imports torch."""

from importlib import import_module
from typing import NamedTuple, cast

from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions, Scorer, Task
from tempoloom.models.scorers.targets import require_two_classes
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


def split(log: EdgeLog, options: EvaluateOptions) -> Split:
    """The scorer's split, with training cut down to `train_share`. What cannot run is refused."""
    task = task_of(options)
    whole: Split = import_module(f"{SCORERS[options.scorer].package}.split").split(log, task)
    require_two_classes(log, whole, task)
    if options.train_share == 1:
        return whole
    time = log.time[whole.train]  # no timestamp is cut
    train = whole.train[time >= time[-max(round(options.train_share * len(time)), 1)]]
    if len(train) < MIN_TRAINING_EVENTS:
        raise Unsuitable(
            f"A train_share of {options.train_share:g} leaves {len(train)} events to train on. Raise it.",
            field="train_share",
        )
    note = f"Training keeps the latest {options.train_share * 100:g}% of its events."
    return whole._replace(train=train, description=f"{whole.description} {note}")
