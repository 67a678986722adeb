"""Edge and node classification: the label of each event, or of each active node, in its snapshot."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.scorers.evolvegcn.model import Hyperparameters, Model
from tempoloom.models.scorers.evolvegcn.network import PairHead, Window
from tempoloom.models.scorers.evolvegcn.split import Grid
from tempoloom.models.scorers.evolvegcn.timeline import HALF_LIVES, Timeline
from tempoloom.models.scorers.labels import UNKNOWN, Features
from tempoloom.models.scorers.metrics import best_threshold, classification, f1, jackknife
from tempoloom.models.scorers.targets import Target, node_folds
from tempoloom.models.scorers.trial import TEST, TRAIN, VALIDATION, Outcome, Trial

HIDDEN_SHARE = 1 / 3
"""Of the training labels, in each step. More gives more to predict, and less to predict it from."""


class Predictions(NamedTuple):
    logits: Tensor
    """[examples, classes]"""
    truth: Ints
    units: Ints
    """For the jackknife."""


class Classifier(Model):
    def __init__(self, trial: Trial, settings: Hyperparameters) -> None:
        target = _target(trial)
        shown = len(target.labels.classes) if trial.task == "node" and settings.history else 0
        super().__init__(trial, settings, extra_inputs=shown)
        self.target, self.labels = target, target.labels

    @abstractmethod
    def predictions(self, fold: int) -> Iterator[Predictions]:
        """For each snapshot of the VALIDATION or TEST period."""

    def steps(self, fold: int) -> range:
        return self.real.steps_of(self.split.rows(fold))

    def predict(self, fold: int) -> tuple[Floats, Ints, Ints]:
        logits, truth, units = zip(*self.predictions(fold), strict=True)
        return torch.cat(logits).double().cpu().numpy(), np.concatenate(truth), np.concatenate(units)

    def class_weights(self, label: Ints) -> Tensor:
        """1 / √share, which turns shares of 94:6 into the paper's 0.2:0.8."""
        counts = np.bincount(label[label != UNKNOWN], minlength=len(self.labels.classes)) + 1
        return self.floats((counts / counts.sum()) ** -0.5)

    def loss(self, found: Predictions, weights: Tensor) -> Tensor:
        return cross_entropy(found.logits, self.ints(found.truth), weights, reduction="sum") / len(
            found.truth
        )

    def validate(self) -> float:
        logits, truth, _ = self.predict(VALIDATION)
        return f1(logits, truth, best_threshold(logits, truth))

    def test(self) -> Outcome:
        threshold = best_threshold(*self.predict(VALIDATION)[:2])
        logits, truth, units = self.predict(TEST)
        return Outcome(
            metrics=classification(logits, truth, threshold),
            protocol=self.target.protocol(),
            jackknife=jackknife(lambda kept: f1(logits[kept], truth[kept], threshold), units),
        )


class Edges(Classifier):
    """The snapshot shows that an event took place, and the head sees its attributes.

    The only labels that the head sees are those of earlier snapshots, and none if they belong to nodes.
    """

    def __init__(self, trial: Trial, settings: Hyperparameters) -> None:
        super().__init__(trial, settings)
        features = Features.fit(trial.real.take(trial.split.train), "events")
        self.attributes = {each: features.encode(each.log) for each in (self.real, *self.timelines)}
        self.sees_labels, classes = settings.history and self.target.owner is None, len(self.labels.classes)
        history = settings.history * len(HALF_LIVES) + self.sees_labels * 4 * classes
        self.head = PairHead(settings.width, features.width + history, classes)

    def losses(self, timeline: Timeline) -> Iterator[Tensor]:
        label = self.target.classes(timeline.log)
        weights = self.class_weights(label)
        for found in self._classify(timeline, label, range(len(timeline.events))):
            yield self.loss(found, weights)

    def predictions(self, fold: int) -> Iterator[Predictions]:
        return self._classify(self.real, self.target.classes_in(self.real.log, fold), self.steps(fold))

    def _classify(self, timeline: Timeline, label: Ints, steps: range) -> Iterator[Predictions]:
        log, table, attributes = timeline.log, self.table(timeline), self.attributes[timeline]
        record, counted = np.zeros((log.node_count, 2, len(self.labels.classes))), 0  # sent and received
        for step, window in self.windows(timeline, table, steps):
            events = timeline.events[step]
            past, rows = _labelled(label, counted, events.start), _labelled(label, events.start, events.stop)
            counted = events.start
            for role, nodes in enumerate((log.source, log.target)):
                np.add.at(record[:, role], (nodes[past], label[past]), 1)
            if len(rows) == 0:
                continue
            source, target = log.source[rows], log.target[rows]
            own = [attributes[rows]]
            if self.settings.history:
                own.append(timeline.ties.history(source * log.node_count + target, step))
            if self.sees_labels:
                own += [np.log1p(record[nodes]).reshape(len(rows), -1) for nodes in (source, target)]
            ends = (self.ints(timeline.snapshots[step].rows(nodes)) for nodes in (source, target))
            embedding = self.encoder(window, table)
            # As the weights evolve, all embeddings drift together, and would leave the threshold behind.
            centred = embedding - embedding[:-1].mean(0)
            logits = self.head(centred, *ends, self.floats(np.hstack(own)))
            yield Predictions(logits, label[rows], self.target.units(log)[rows])


class Nodes(Classifier):
    """The known labels of other nodes are inputs, unless the model is the paper's."""

    def __init__(self, trial: Trial, settings: Hyperparameters) -> None:
        super().__init__(trial, settings)
        self.folds, width = node_folds(trial.real), settings.width
        self.head = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, len(self.labels.classes))
        )

    def losses(self, timeline: Timeline) -> Iterator[Tensor]:
        label, own = self.labels.encode(timeline.log), self.table(timeline)
        known, weights = label != UNKNOWN, self.class_weights(label)
        share = HIDDEN_SHARE if self.settings.history else 1
        for _, window in self.windows(timeline, self._show(own, label, known), range(len(timeline.events))):
            hidden = known & (self.rng.random(len(label)) < share)
            if hidden[window.snapshots[-1].active].any():
                table = self._show(own, label, known & ~hidden)
                yield self.loss(self._classify(window, table, label, hidden), weights)

    def predictions(self, fold: int) -> Iterator[Predictions]:
        label = self.labels.encode(self.real.log)
        table = self._show(self.table(self.real), label, self.folds == TRAIN)
        for _, window in self.windows(self.real, table, self.steps(fold)):
            yield self._classify(window, table, label, (self.folds == fold) & (label != UNKNOWN))

    def _show(self, table: Tensor, label: Ints, shown: Bools) -> Tensor:
        """The table, and beside it the one-hot labels of the shown nodes."""
        visible = self.ints(np.append(np.where(shown, label, UNKNOWN), UNKNOWN))
        classes = torch.arange(len(self.labels.classes) * self.settings.history, device=self.device)
        return torch.cat([table, visible[:, None] == classes], dim=1)

    def _classify(self, window: Window, table: Tensor, label: Ints, asked: Bools) -> Predictions:
        active = window.snapshots[-1].active
        rows = np.flatnonzero(asked[active])
        logits = self.head(self.encoder(window, table).index_select(0, self.ints(rows)))
        return Predictions(logits, label[active[rows]], active[rows])


def majority(trial: Trial) -> Outcome:
    """The baseline: always the class that is commonest in training."""
    log, test, target = trial.real, trial.split.test, _target(trial)
    if trial.task == "edge":
        truth = target.examples(log, trial.split, TEST)
    else:  # a node counts once for each snapshot that it is active in
        step = Grid.of(log).steps(log.time)[test] * log.node_count
        nodes = np.union1d(step + log.source[test], step + log.target[test]) % log.node_count
        truth = target.labels.encode(log)[nodes[node_folds(log)[nodes] == TEST]]
    truth = truth[truth != UNKNOWN]
    found = classification(np.zeros((len(truth), len(target.labels.classes))), truth, np.inf)
    return Outcome(metrics=found, protocol={"baseline": "majority class", **target.protocol()})


def _target(trial: Trial) -> Target:
    target = Target.of(trial.real, trial.split, trial.task)
    assert target is not None  # both tasks refuse a log without labels
    return target


def _labelled(label: Ints, start: int, stop: int) -> Ints:
    return start + np.flatnonzero(label[start:stop] != UNKNOWN)
