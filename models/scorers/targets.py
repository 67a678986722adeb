"""Which labels a task predicts, and which of them are held out. The same for every scorer. No torch."""

from dataclasses import replace

import numpy as np

from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.labels import UNKNOWN, Labels, label_column
from tempoloom.models.scorers.trial import Split

TRAIN, VALIDATION, TEST = range(3)
NODE_FOLDS = (TRAIN, TEST, TRAIN, VALIDATION, TRAIN)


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
        advice = "Use the task edge, or a label from a node table."
        raise Unsuitable(f"The label {column!r} belongs to events. {advice}", field="label")
    return Labels.fit(training_nodes(log), "nodes")


def anomaly_labels(training: EdgeLog) -> Labels | None:
    """The events' labels, or the nodes' if the label that was named is theirs, or None: inject anomalies."""
    if label_column(training, "events") is not None:
        return Labels.fit(training, "events")
    return None if training.layout.label is None else Labels.fit(training, "nodes")


def anomalies(log: EdgeLog, labels: Labels) -> Ints:
    """Per event: 0 for the commonest class, 1 for any other, or UNKNOWN. Node labels are the source's."""
    classes = labels.encode(log)
    return np.minimum(classes if labels.level == "events" else classes[log.source], 1)


def require_two_classes(log: EdgeLog, parts: Split, task: Task) -> None:
    """Refuse a split in which the training, validation or test examples are all of one class."""
    if task == "node":
        labels = node_labels(log)
        active = (np.union1d(log.source[rows], log.target[rows]) for rows in parts[:3])
        found = [labels.encode(log)[nodes[node_folds(log)[nodes] == k]] for k, nodes in enumerate(active)]
    elif task == "edge":
        labels = event_labels(log, parts)
        found = [labels.encode(log)[rows] for rows in parts[:3]]
    elif task == "anomaly" and (named := anomaly_labels(log.take(parts.train))):
        labels, found = named, [anomalies(log, named)[rows] for rows in parts[:3]]
    else:
        return
    for period, classes in zip(("training", "validation", "test"), found, strict=True):
        if len(np.setdiff1d(classes, [UNKNOWN])) < 2:
            advice = ", or drop the column to detect injected anomalies" * (task == "anomaly")
            raise Unsuitable(
                f"The label {labels.column!r} has fewer than two classes in the {period} period, so no "
                f"score would mean anything. Give more labelled data{advice}.",
                field="label",
            )
