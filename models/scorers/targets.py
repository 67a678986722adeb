"""Which labels a task predicts, and which of them are held out. The same for every scorer. No torch.

A label that belongs to a node stays the same over time, so a split by time alone would reward remembering the
node. Such labels are split by node too.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.log import ENDS, EdgeLog, End
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.labels import UNKNOWN, Labels, label_column
from tempoloom.models.scorers.trial import FOLDS, TEST, TRAIN, VALIDATION, Split

NODE_FOLDS = (TRAIN, TEST, TRAIN, VALIDATION, TRAIN)
NODE_SPLIT = "Labels of 60% of the nodes train, those of another 20% validate and the rest test."
OWNED = 0.5
"""An event label belongs to nodes if lasting nodes of one class hold this share of the rarer events.

Lower catches more leaks, and gives up more labels that were safe to use.
"""
INJECTED_ONE_IN = 10
INJECTED = "Injected: a tenth of the events are copied to a random target. Copies enter the history."
TEST_SEED = 0
"""Every arm, every run and the baseline face the same negatives and injected anomalies."""


@dataclass(frozen=True)
class Target:
    task: Task
    labels: Labels
    owner: End | None
    """The end of an event whose label it is, if it is a node's."""

    @classmethod
    def of(cls, log: EdgeLog, split: Split, task: Task) -> Self | None:
        """None if the task has no label: links, cascades, and anomalies that must be injected."""
        # The whole training period, so that a share of it has the same classes.
        training, column = log.take(slice(split.validation[0])), label_column(log, "events")
        if task == "edge" or (task == "anomaly" and column is not None):
            labels = Labels.fit(training, "events")
            return cls(task, labels, _owner(training, labels.encode(training)))
        if task == "node" and column is not None and label_column(log, "nodes") is None:
            advice = "Use the task edge, or a label from a node table."
            raise Unsuitable(f"The label {column!r} belongs to events. {advice}", field="label")
        if task == "node" or (task == "anomaly" and log.layout.label is not None):
            return cls(task, Labels.fit(training_nodes(log), "nodes"), "source")
        return None

    def classes(self, log: EdgeLog) -> Ints:
        """Per event, a class or UNKNOWN. For anomalies, 0 is the commonest class and 1 any other."""
        found = self.labels.encode(log)
        found = found if self.labels.level == "events" else found[log.source]
        return np.minimum(found, 1) if self.task == "anomaly" else found

    def classes_in(self, log: EdgeLog, fold: int) -> Ints:
        """The same, but UNKNOWN where the label is that of a node in another fold."""
        return np.where(self._in_fold(log, fold), self.classes(log), UNKNOWN)

    def units(self, log: EdgeLog) -> Ints:
        """Per event, what its label shares with others: its owner, or else its time."""
        return log.time if self.owner is None else np.asarray(getattr(log, self.owner))

    def hide(self, log: EdgeLog) -> EdgeLog:
        """The log with the labels of validation and test nodes left blank."""

        def only(table: pl.DataFrame, shown: Bools) -> pl.DataFrame:
            return table.with_columns(pl.when(pl.Series(shown)).then(table[self.labels.column]))

        if self.labels.level == "nodes" and log.nodes is not None:
            return replace(log, nodes=only(log.nodes, node_folds(log) == TRAIN))
        if self.owner is not None and log.attributes is not None:
            return replace(log, attributes=only(log.attributes, self._in_fold(log, TRAIN)))
        return log

    def examples(self, log: EdgeLog, split: Split, fold: int) -> Ints:
        """The class of each labelled event of a period or, for the task node, of each active node."""
        rows = split.rows(fold)
        if self.task == "node":
            nodes = np.union1d(log.source[rows], log.target[rows])
            found = self.labels.encode(log)[nodes[node_folds(log)[nodes] == fold]]
        else:
            found = self.classes_in(log, fold)[rows]
        return np.asarray(found[found != UNKNOWN])

    def require_two_classes(self, log: EdgeLog, split: Split) -> None:
        for fold, period in zip(FOLDS, ("training", "validation", "test"), strict=True):
            if len(np.unique(self.examples(log, split, fold))) < 2:
                among = f", among the {period} nodes" * (self.owner is not None)
                advice = ", or set inject to detect injected anomalies" * (self.task == "anomaly")
                raise Unsuitable(
                    f"The label {self.labels.column!r} has fewer than two classes in the {period} period"
                    f"{among}, so no score would mean anything. Give more labelled data{advice}.",
                    field="label",
                )

    def protocol(self) -> dict[str, str]:
        labels = self.labels
        if self.task == "anomaly":
            whose = "Events" if labels.level == "events" else "Events from nodes"
            return {"anomalies": f"{whose} whose {labels.column!r} is not {labels.classes[0]!r}."}
        label = f"The sign of {labels.column!r}." if labels.signed else f"{labels.column!r}."
        if len(labels.classes) > 2:
            return {"label": label, "f1": "The mean over classes, from counts pooled over the test period."}
        return {"label": label, "f1": f"Of the rarer class, {labels.classes[1]!r}, at a validated threshold."}

    def _in_fold(self, log: EdgeLog, fold: int) -> Bools:
        return np.ones(len(log), bool) if self.owner is None else node_folds(log)[self.units(log)] == fold


def node_folds(log: EdgeLog) -> Ints:
    """TRAIN, VALIDATION or TEST for each node. The same in every run, and blind to labels and events."""
    return np.array(NODE_FOLDS)[np.random.default_rng(0).permutation(log.node_count) % len(NODE_FOLDS)]


def training_nodes(log: EdgeLog) -> EdgeLog:
    """The log with no rows in its node table but those of the training nodes: to fit encoders on."""
    return log if log.nodes is None else replace(log, nodes=log.nodes.filter(node_folds(log) == TRAIN))


def training_events(log: EdgeLog, target: Target | None, rng: np.random.Generator) -> tuple[EdgeLog, Ints]:
    """The log to learn from, and each event's class. Without a target, anomalies are injected."""
    return inject(log, rng) if target is None else (log, target.classes(log))


def held_out_events(real: EdgeLog, split: Split, fold: int, target: Target | None) -> tuple[EdgeLog, Ints]:
    """The real log up to a period's end, and the class of each event that is scored. Others are UNKNOWN."""
    rows = split.rows(fold)
    log = real.take(slice(rows[-1] + 1))
    if target is None:
        log, classes = inject(log, np.random.default_rng(TEST_SEED))
    else:
        classes = target.classes_in(log, fold)
    return log, np.where(log.time >= real.time[rows[0]], classes, UNKNOWN)


def inject(log: EdgeLog, rng: np.random.Generator) -> tuple[EdgeLog, Ints]:
    """The log with a tenth of its events copied to a random target, and per event 1 if it is such a copy."""
    copied = np.zeros(len(log), bool)
    copied[rng.integers(INJECTED_ONE_IN) :: INJECTED_ONE_IN] = True
    rows = np.repeat(np.arange(len(log)), 1 + copied)
    injected = np.diff(rows, prepend=-1) == 0
    target = log.target[rows]
    target[injected] = rng.choice(np.unique(log.target), injected.sum())
    return replace(log.take(rows), target=target), injected.astype(np.int64)


def _owner(training: EdgeLog, classes: Ints) -> End | None:
    """The end whose label an event column repeats, as when an account's flag is joined onto its payments."""
    events = pl.DataFrame({"source": training.source, "target": training.target, "label": classes})
    label, late = pl.col("label"), pl.col("late")
    events = events.with_columns(late=pl.int_range(pl.len()) >= pl.len() // 2).filter(label != UNKNOWN)
    owned = (label.n_unique() == 1) & (late.n_unique() == 2)
    shares = [events.select(owned.over(end).filter(label > 0).mean()).item() for end in ENDS]
    return ENDS[np.argmax(shares)] if max(shares) >= OWNED else None
