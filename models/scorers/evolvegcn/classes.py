"""Edge and node classification: the label of each event, or of each active node, in its snapshot."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.scorers.evolvegcn.model import Hyperparameters, Model
from tempoloom.models.scorers.evolvegcn.network import PairHead, Window
from tempoloom.models.scorers.evolvegcn.split import Grid
from tempoloom.models.scorers.evolvegcn.timeline import HALF_LIVES, Timeline
from tempoloom.models.scorers.labels import UNKNOWN, Features, Labels
from tempoloom.models.scorers.metrics import best_threshold, classification
from tempoloom.models.scorers.targets import TEST, TRAIN, VALIDATION, event_labels, node_folds, node_labels
from tempoloom.models.scorers.trial import Outcome, Trial

HIDDEN_SHARE = 1 / 3
"""Of the training labels, in each step. More gives more to predict, and less to predict it from."""


class Classifier(Model):
    labels: Labels

    @abstractmethod
    def answers(self, fold: int) -> Iterator[tuple[Tensor, Ints]]:
        """For each snapshot of the VALIDATION or TEST period: logits [examples, classes] and true classes."""

    def steps(self, fold: int) -> range:
        return self.real.steps_of(self.split.test if fold == TEST else self.split.validation)

    def predict(self, fold: int) -> tuple[Floats, Ints]:
        logits, truth = zip(*self.answers(fold), strict=True)
        return torch.cat(logits).double().cpu().numpy(), np.concatenate(truth)

    def class_weights(self, label: Ints) -> Tensor:
        """1 / √share, which turns shares of 94:6 into the paper's 0.2:0.8."""
        counts = np.bincount(label[label != UNKNOWN], minlength=len(self.labels.classes)) + 1
        return self.floats((counts / counts.sum()) ** -0.5)

    def loss(self, logits: Tensor, truth: Ints, weights: Tensor) -> Tensor:
        return cross_entropy(logits, self.ints(truth), weights, reduction="sum") / len(truth)

    def validate(self) -> float:
        logits, truth = self.predict(VALIDATION)
        return classification(logits, truth, best_threshold(logits, truth))["f1"]

    def test(self) -> Outcome:
        found = classification(*self.predict(TEST), best_threshold(*self.predict(VALIDATION)))
        return Outcome(metrics=found, protocol=_protocol(self.labels))


class Edges(Classifier):
    """The snapshot shows that an event took place, and the head sees its attributes.

    The only labels that the head sees are those of earlier snapshots.
    """

    def __init__(self, trial: Trial, settings: Hyperparameters) -> None:
        super().__init__(trial, settings)
        self.labels = event_labels(trial.real, trial.split)
        features = Features.fit(trial.real.take(trial.split.train), "events")
        self.examples = {
            timeline: (features.encode(timeline.log), self.labels.encode(timeline.log))
            for timeline in (self.real, *self.timelines)
        }
        classes = len(self.labels.classes)
        history = len(HALF_LIVES) + 4 * classes if settings.history else 0
        self.head = PairHead(settings.width, features.width + history, classes)

    def losses(self, timeline: Timeline) -> Iterator[Tensor]:
        weights = self.class_weights(self.examples[timeline][1])
        for logits, truth in self._classify(timeline, range(len(timeline.events))):
            yield self.loss(logits, truth, weights)

    def answers(self, fold: int) -> Iterator[tuple[Tensor, Ints]]:
        return self._classify(self.real, self.steps(fold))

    def _classify(self, timeline: Timeline, steps: range) -> Iterator[tuple[Tensor, Ints]]:
        log, table, (attributes, label) = timeline.log, self.table(timeline), self.examples[timeline]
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
                own += [np.log1p(record[nodes]).reshape(len(rows), -1) for nodes in (source, target)]
            ends = (self.ints(timeline.snapshots[step].rows(nodes)) for nodes in (source, target))
            embedding = self.encoder(window, table)
            # As the weights evolve, all embeddings drift together, and would leave the threshold behind.
            centred = embedding - embedding[:-1].mean(0)
            yield self.head(centred, *ends, self.floats(np.hstack(own))), label[rows]


class Nodes(Classifier):
    """A node keeps its label over time, so nodes are held out too. The known labels of others are inputs."""

    def __init__(self, trial: Trial, settings: Hyperparameters) -> None:
        labels = node_labels(trial.real)
        super().__init__(trial, settings, extra_inputs=len(labels.classes))
        self.labels, self.folds = labels, node_folds(trial.real)
        width = settings.width
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, len(labels.classes)))

    def losses(self, timeline: Timeline) -> Iterator[Tensor]:
        label, own = self.labels.encode(timeline.log), self.table(timeline)
        known = (self.folds == TRAIN) & (label != UNKNOWN)
        weights = self.class_weights(label[known])
        for _, window in self.windows(timeline, self._show(own, label, known), range(len(timeline.events))):
            hidden = known & (self.rng.random(len(label)) < HIDDEN_SHARE)
            if hidden[window.snapshots[-1].active].any():
                table = self._show(own, label, known & ~hidden)
                yield self.loss(*self._classify(window, table, label, hidden), weights)

    def answers(self, fold: int) -> Iterator[tuple[Tensor, Ints]]:
        label = self.labels.encode(self.real.log)
        table = self._show(self.table(self.real), label, self.folds == TRAIN)
        for _, window in self.windows(self.real, table, self.steps(fold)):
            yield self._classify(window, table, label, (self.folds == fold) & (label != UNKNOWN))

    def _show(self, table: Tensor, label: Ints, shown: Bools) -> Tensor:
        """The table, and beside it the one-hot labels of the shown nodes."""
        visible = self.ints(np.append(np.where(shown, label, UNKNOWN), UNKNOWN))
        classes = torch.arange(len(self.labels.classes), device=self.device)
        return torch.cat([table, visible[:, None] == classes], dim=1)

    def _classify(self, window: Window, table: Tensor, label: Ints, asked: Bools) -> tuple[Tensor, Ints]:
        active = window.snapshots[-1].active
        rows = np.flatnonzero(asked[active])
        return self.head(self.encoder(window, table).index_select(0, self.ints(rows))), label[active[rows]]


def majority(trial: Trial) -> Outcome:
    """The baseline: always the class that is commonest in training."""
    log, test = trial.real, trial.split.test
    if trial.task == "edge":
        labels = event_labels(log, trial.split)
        truth = labels.encode(log)[test]
    else:
        labels = node_labels(log)
        step = Grid.of(log).steps(log.time)[test] * log.node_count
        nodes = np.union1d(step + log.source[test], step + log.target[test]) % log.node_count
        truth = labels.encode(log)[nodes[node_folds(log)[nodes] == TEST]]
    truth = truth[truth != UNKNOWN]
    found = classification(np.zeros((len(truth), len(labels.classes))), truth, np.inf)
    return Outcome(metrics=found, protocol={"baseline": "majority class", **_protocol(labels)})


def _labelled(label: Ints, start: int, stop: int) -> Ints:
    return start + np.flatnonzero(label[start:stop] != UNKNOWN)


def _protocol(labels: Labels) -> dict[str, str]:
    label = f"The sign of {labels.column!r}." if labels.signed else f"{labels.column!r}."
    if len(labels.classes) > 2:
        return {"label": label, "f1": "The mean over classes, from counts pooled over the test snapshots."}
    return {"label": label, "f1": f"Of the rarer class, {labels.classes[1]!r}, at a validated threshold."}
