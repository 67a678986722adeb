"""The table of scorers, and the checks that a job passes before it queues. Nothing here imports torch."""

from collections.abc import Mapping
from importlib import import_module
from typing import NamedTuple, cast

from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions, Scorer, Task
from tempoloom.models.scorers.targets import NODE_SPLIT, Target
from tempoloom.models.scorers.trial import Implementation, Split

MIN_TRAINING_EVENTS = 10


class Entry(NamedTuple):
    title: str
    package: str
    """Its module `score` is an `Implementation`, and its light module `split` has `split(log, task)`."""
    tasks: tuple[Task, ...]
    """The first is the default."""
    additions: Mapping[Task, str] = {}
    """Inputs that its paper's model lacks. An evaluation also trains without them."""


_EVOLVEGCN: dict[Task, str] = {
    "link": "how often and how lately the pair has met",
    "edge": "the pair's history and the earlier labels of its nodes",
    "node": "the known labels of other nodes",
}
SCORERS: dict[Scorer, Entry] = {
    "nat": Entry("NAT", "tempoloom.models.scorers.nat", ("link", "anomaly")),
    "evolvegcn-h": Entry("EvolveGCN-H", "tempoloom.models.scorers.evolvegcn", (*_EVOLVEGCN,), _EVOLVEGCN),
    "evolvegcn-o": Entry("EvolveGCN-O", "tempoloom.models.scorers.evolvegcn", (*_EVOLVEGCN,), _EVOLVEGCN),
    "ms-hgat": Entry(
        "MS-HGAT", "tempoloom.models.scorers.mshgat", ("cascade",), {"cascade": "who was active lately"}
    ),
    "trees": Entry("Boosted trees", "tempoloom.models.scorers.trees", ("anomaly", "edge")),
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
        raise BadOption(
            f"The scorer {options.scorer} does not do {TASKS[task]}. Use the scorer {able}.", field="task"
        )
    return task


def addition(options: EvaluateOptions) -> str | None:
    """What the scorer sees in this task and its paper's model does not."""
    return SCORERS[options.scorer].additions.get(task_of(options))


def split(log: EdgeLog, options: EvaluateOptions) -> Split:
    """The scorer's split, with training cut down to `train_share`. What cannot run is refused."""
    task = task_of(options)
    split: Split = import_module(f"{SCORERS[options.scorer].package}.split").split(log, task)
    target, train, notes = Target.of(log, split, task), split.train, [split.description]
    if target is not None and target.owner is not None:
        if target.labels.level == "events":
            notes.append(f"The label is the same in all events of a {target.owner}, so it is a node's.")
        notes.append(NODE_SPLIT)
    if options.train_share < 1:
        time = log.time[train]  # no timestamp is cut
        train = train[time >= time[-max(round(options.train_share * len(time)), 1)]]
        if len(train) < MIN_TRAINING_EVENTS:
            raise Unsuitable(
                f"A train_share of {options.train_share:g} leaves {len(train)} events to train on. Raise it.",
                field="train_share",
            )
        notes.append(f"Training keeps the latest {options.train_share * 100:g}% of its events.")
    split = split._replace(train=train, description=" ".join(notes))
    if target is not None:
        target.require_two_classes(log, split)
    return split
