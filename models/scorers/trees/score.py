"""Training and testing gradient-boosted trees. No label is an input, and no torch is needed."""

from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from tempoloom.models import progress
from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.history import recent_past
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.labels import UNKNOWN, Features
from tempoloom.models.scorers.metrics import (
    auc,
    average_precision,
    best_threshold,
    classification,
    f1,
    jackknife,
)
from tempoloom.models.scorers.targets import (
    INJECTED,
    Target,
    held_out_events,
    training_events,
    training_nodes,
)
from tempoloom.models.scorers.trial import TEST, VALIDATION, Outcome, Trial

BOOSTING = {"learning_rate": 0.1, "max_leaf_nodes": 15, "l2_regularization": 5, "max_features": 0.5}
ROUNDS = 100
MAX_TREES = 1000
"""A round grows a tree per class, so many classes get fewer rounds. More score higher, and take longer."""
MAX_PER_CLASS = 50_000
"""Training events, per log. A sample stands for a larger class: more take longer, and hardly score higher."""
MAX_AMOUNTS = 3
"""Numeric columns that are compared with earlier events. Each adds 12 features."""
PROTOCOL = {
    "features": "The event's columns, its nodes' features, and what its nodes sent and received before it: "
    "how lately, with whom, and in how similar amounts. No label is among them."
}


class Examples(NamedTuple):
    features: Floats
    truth: Ints
    units: Ints
    """For the jackknife."""


class Problem:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.target = trial, Target.of(trial.real, trial.split, trial.task)
        training = trial.real.take(trial.split.train)
        self.events = Features.fit(training, "events")
        self.nodes = Features.fit(training_nodes(training), "nodes")
        self.classes = len(self.target.labels.classes) if self.target and trial.task == "edge" else 2

    def training_set(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        logs, resampled = self.trial.training, self.trial.resampled
        parts = []
        for number, log in enumerate(logs):
            among = None
            if number and resampled is not None:
                # A resampled log has gaps and repeats in its past. Drawing examples is the harder control.
                log, among = logs[0], resampled if self.target else None
            log, truth = training_events(log, self.target, rng)
            rows = rng.permutation(len(log) if among is None else among)
            place = pl.DataFrame({"class": truth[rows]}).select(pl.int_range(pl.len()).over("class"))
            rows = rows[(truth[rows] != UNKNOWN) & (place.to_series().to_numpy() < MAX_PER_CLASS)]
            parts.append(self._examples(log, truth, np.sort(rows)))
        return np.vstack([part.features for part in parts]), np.concatenate([part.truth for part in parts])

    def test_set(self, fold: int) -> Examples:
        log, truth = held_out_events(self.trial.real, self.trial.split, fold, self.target)
        return self._examples(log, truth, np.flatnonzero(truth != UNKNOWN))

    def measure(self, logits: Floats, truth: Ints, threshold: float) -> dict[str, float]:
        if self.trial.task == "edge":
            return classification(logits, truth, threshold)
        return {"ap": average_precision(truth, logits[:, 1]), "auc": auc(truth, logits[:, 1])}

    def _examples(self, log: EdgeLog, truth: Ints, rows: Ints) -> Examples:
        amounts, nodes = self.events.numbers(log)[:, :MAX_AMOUNTS], self.nodes.encode(log)
        past = recent_past(Events(log.source, log.target, log.time), amounts, rows)
        own = self.events.encode(log)[rows], nodes[log.source[rows]], nodes[log.target[rows]]
        units = self.target.units(log) if self.target else log.time
        return Examples(np.hstack([past, *own]), truth[rows], units[rows])


class Model:
    def __init__(self, problem: Problem) -> None:
        self.classes, seed = problem.classes, problem.trial.seed
        features, truth = problem.training_set(np.random.default_rng(seed))
        rounds = min(ROUNDS, MAX_TREES // self.classes)
        trees = HistGradientBoostingClassifier(
            **BOOSTING, max_iter=rounds, early_stopping=False, random_state=seed
        )
        # A network may hold one class only, and so teach nothing.
        self.trees = trees.fit(features, truth) if len(np.unique(truth)) > 1 else None

    def logits(self, features: Floats) -> Floats:
        """[events, classes] of which the first column is zero if there are two."""
        logits = np.zeros((len(features), self.classes))
        if self.trees is not None and self.classes == 2:
            logits[:, 1] = self.trees.decision_function(features)
        elif self.trees is not None:
            logits[:, self.trees.classes_] = self.trees.predict_proba(features)
        return logits


def score(trial: Trial) -> Outcome:
    progress.report("training", 0)
    problem = Problem(trial)
    # OpenMP's threads spin while they wait for each other, which beside other work can take minutes.
    with threadpool_limits(1, "openmp"):
        model, threshold = Model(problem), 0.0
        progress.report("testing", 0.8)
        if trial.task == "edge" and problem.classes == 2:
            validation = problem.test_set(VALIDATION)
            threshold = best_threshold(model.logits(validation.features), validation.truth)
        features, truth, units = problem.test_set(TEST)
        logits = model.logits(features)

    def leading(kept: Bools) -> float:
        if trial.task == "edge":
            return f1(logits[kept], truth[kept], threshold)
        return average_precision(truth[kept], logits[kept, 1])

    protocol = (problem.target.protocol() if problem.target else {"anomalies": INJECTED}) | PROTOCOL
    metrics = problem.measure(logits, truth, threshold)
    return Outcome(metrics=metrics, protocol=protocol, jackknife=jackknife(leading, units))


def baseline(trial: Trial) -> Outcome:
    problem = Problem(trial)
    features, truth, _ = problem.test_set(TEST)
    logits, name = np.zeros((len(truth), problem.classes)), "majority class"
    if problem.target is None:
        ages = features[:, : 1 if trial.real.layout.directed else 2]
        logits[:, 1], name = ages.min(axis=1) == np.finfo(np.float32).max, "EdgeBank"
    return Outcome(metrics=problem.measure(logits, truth, np.inf), protocol={"baseline": name})
