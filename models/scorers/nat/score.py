"""Training and testing NAT."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tempoloom.models import progress
from tempoloom.models.device import device, seeded
from tempoloom.models.graph.arrays import Floats
from tempoloom.models.scorers.epochs import MovingAverage, train_to_best
from tempoloom.models.scorers.nat.model import NAT
from tempoloom.models.scorers.nat.stream import Stream
from tempoloom.models.scorers.nat.tasks import BATCH, Examples, Problem, TestSet, problem_of
from tempoloom.models.scorers.nat.timeline import Encoding
from tempoloom.models.scorers.targets import TEST_SEED
from tempoloom.models.scorers.trial import TEST, VALIDATION, Outcome, Trial

MAX_EPOCHS = 50
MAX_PATIENCE = 3
"""Epochs without a gain before training stops. It stops sooner if fewer hold PATIENT_STEPS."""
PATIENT_STEPS = 300
MIN_GAIN = 0.002
"""A share of the validation score. Less gains a little more, in many more epochs."""
WARM_UP = 4000
"""Events before validation whose vectors are replayed. More make it more like the test, and slower."""
LEARNING_RATE = 6e-3
MIN_BATCH = 32
MIN_STEPS = 50
"""Batches shrink, down to MIN_BATCH, so that an epoch on a small log has this many."""

PROTOCOL = {
    "batches": f"Of {BATCH} events. A pair sees every earlier timestamp, also within its batch. "
    "Metrics are pooled over all test events.",
    "model": "It knows the age of each cached neighbour, and has fresher caches than the paper's. "
    "Its scores are not comparable with published ones.",
}


def score(trial: Trial) -> Outcome:
    problem = problem_of(trial)
    with seeded(trial.seed, len(trial.real)):
        with progress.span(0, 0.95):
            model = train(problem)
        progress.report("testing", 0.95)
        test_set = problem.test_set(TEST)
        scores = predict(model, problem.encoding, test_set)
    protocol = problem.protocol | PROTOCOL
    return Outcome(metrics=test_set.measure(scores), protocol=protocol, jackknife=test_set.jackknife(scores))


def baseline(trial: Trial) -> Outcome:
    problem = problem_of(trial)
    test_set = problem.test_set(TEST)
    name, scores = problem.baseline(test_set)
    return Outcome(metrics=test_set.measure(scores), protocol={"baseline": name})


def train(problem: Problem) -> NAT:
    """The model at its best epoch, by the validation events."""
    trainer = Trainer(problem)
    test_set = problem.test_set(VALIDATION)

    since = int(test_set.queries.event[0]) - WARM_UP
    steps = sum(map(len, problem.trial.training)) / trainer.size
    patience = min(math.ceil(PATIENT_STEPS / steps), MAX_PATIENCE)

    def validate() -> float:
        return test_set.metric(problem.stops_on, predict(trainer.model, problem.encoding, test_set, since))

    average = MovingAverage(trainer.optimizer)
    train_to_best(trainer.model, trainer.epoch, validate, MAX_EPOCHS, patience, MIN_GAIN, average)
    return trainer.model


@torch.no_grad()
def predict(model: NAT, encoding: Encoding, test_set: Examples | TestSet, since: int = 0) -> Floats:
    """A logit per query, with the timeline replayed from an empty state."""
    stream = Stream(model.eval(), encoding, test_set.timeline, np.random.default_rng(TEST_SEED))
    return torch.cat([logits for logits, _ in stream.answers(test_set.queries, BATCH, since)]).cpu().numpy()


class Trainer:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.rng = np.random.default_rng(problem.trial.seed)
        self.size = min(max(len(problem.trial.split.train) // MIN_STEPS, MIN_BATCH), BATCH)
        widths = problem.encoding.events.width, problem.encoding.nodes.width
        self.model = NAT(*widths, sees_event=problem.sees_event).to(device())
        self.optimizer = torch.optim.Adam(self.model.parameters(), LEARNING_RATE, fused=True)

    def epoch(self) -> None:
        """One pass over every timeline. They advance side by side, so that none has the last word."""
        training_sets = self.problem.training_sets(self.rng)
        positives = sum(int(examples.queries.truth.sum()) for examples in training_sets)
        negatives = sum(len(examples.queries.truth) for examples in training_sets) - positives
        balance = torch.tensor((negatives + 1) / (positives + 1), device=device())
        for logits, truth in self._answers(training_sets):
            self.optimizer.zero_grad()
            torch.autograd.backward(binary_cross_entropy_with_logits(logits, truth, pos_weight=balance))
            self.optimizer.step()

    def _answers(self, training_sets: list[Examples]) -> Iterator[tuple[Tensor, Tensor]]:
        """Always the next batch of the timeline that is furthest behind."""
        streams = [
            Stream(self.model, self.problem.encoding, timeline, self.rng).answers(queries, self.size)
            for timeline, queries in training_sets
        ]
        total = np.array([len(examples.queries.truth) for examples in training_sets])
        left = total.copy()
        while left.any():
            behind = np.argmax(left / np.maximum(total, 1))
            logits, truth = next(streams[behind])
            left[behind] -= len(truth)
            yield logits, truth
