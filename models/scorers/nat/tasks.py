"""NAT's two tasks: their training examples, their validation and test examples, and their metrics."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.labels import UNKNOWN
from tempoloom.models.scorers.nat import negatives, split
from tempoloom.models.scorers.nat.timeline import Encoding, Queries, Timeline, batches
from tempoloom.models.scorers.targets import anomalies, anomaly_labels
from tempoloom.models.scorers.trial import Trial

BATCH = 200
TEST_SEED = 0
"""Every arm, every run and the baseline face the same negatives."""


class Examples(NamedTuple):
    timeline: Timeline
    queries: Queries
    metrics: Mapping[str, tuple[Callable[[Floats, Floats], float], Bools]] = {}
    """For validation and test: each metric, and the queries that it is taken over."""

    def measure(self, scores: Floats) -> dict[str, float]:
        truth = self.queries.truth
        if not truth.any():  # a period too short for an injected anomaly
            return {"auc": 0.5, "ap": 0.0}
        return {name: metric(truth[among], scores[among]) for name, (metric, among) in self.metrics.items()}


class Links:
    """Will this pair interact now?"""

    sees_event = False

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.encoding = Encoding.fit(trial.real.take(trial.split.train))
        stop = split.cuts(trial.real)[0]
        held = split.held_out(trial.real, stop)
        # Another tool's network may contain the held-out nodes.
        logs = (log.take(~split.touches(log, held)) for log in trial.training)
        self.timelines = [self.encoding.timeline(log) for log in logs if len(log)]
        known = np.zeros_like(held)
        known[trial.real.source[:stop]] = known[trial.real.target[:stop]] = True
        self.inductive = split.touches(trial.real, held | ~known)
        self.protocol = {
            "negatives": "One per event: its source, with one of the log's targets, all equally likely.",
            "historical negatives": "One per event: a pair seen before its batch and absent from it.",
            "inductive": f"The {self.inductive[trial.split.test].sum():,} test events that touch a node "
            "which was held out or first appears after training.",
        }

    def training_sets(self, rng: np.random.Generator) -> list[Examples]:
        """With new negatives for each epoch."""
        training_sets = []
        for timeline in self.timelines:
            rows = np.arange(len(timeline.events.time))
            kinds = negatives.true_pairs(timeline, rows), negatives.random_pairs(timeline, rows, rng)
            training_sets.append(Examples(timeline, _interleave(*kinds)))
        return training_sets

    def test_set(self, rows: Ints) -> Examples:
        timeline = self.encoding.timeline(self.trial.real.take(slice(rows[-1] + 1)))
        rng = np.random.default_rng(TEST_SEED)
        queries = _interleave(
            negatives.true_pairs(timeline, rows),
            negatives.random_pairs(timeline, rows, rng),
            negatives.historical_pairs(timeline, rows, batches(timeline.events.time, BATCH), rng),
        )
        historical = np.tile([False, False, True], len(rows))
        random, inductive = ~historical, ~historical & self.inductive[queries.event]
        metrics = {
            "ap": (average_precision_score, random),
            "auc": (roc_auc_score, random),
            "ap_historical": (average_precision_score, historical | (queries.truth == 1)),
        }
        if inductive.any():
            metrics |= {f"{name}_inductive": (metrics[name][0], inductive) for name in ("ap", "auc")}
        return Examples(timeline, queries, metrics)

    def baseline(self, test_set: Examples) -> tuple[str, Floats]:
        return "EdgeBank", negatives.seen_before(test_set.timeline, test_set.queries) * 1.0


class Anomalies:
    """Is this event, which did happen, an anomaly?"""

    sees_event = True

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        training = trial.real.take(trial.split.train)
        self.encoding = Encoding.fit(training)
        self.labels = anomaly_labels(training)
        if self.labels is None:
            about = "Injected: a tenth of the events are copied to a random target. Copies enter the history."
        else:
            whose = "Events" if self.labels.level == "events" else "Events from nodes"
            about = f"{whose} whose {self.labels.column!r} is not {self.labels.classes[0]!r}."
        self.protocol = {"anomalies": about}

    def training_sets(self, rng: np.random.Generator) -> list[Examples]:
        return [self._examples(log, rng) for log in self.trial.training]

    def test_set(self, rows: Ints) -> Examples:
        real = self.trial.real
        timeline, queries, _ = self._examples(
            real.take(slice(rows[-1] + 1)), np.random.default_rng(TEST_SEED)
        )
        queries = queries.take(timeline.events.time[queries.event] >= real.time[rows[0]])
        every = np.ones(len(queries.event), bool)
        return Examples(
            timeline, queries, {"auc": (roc_auc_score, every), "ap": (average_precision_score, every)}
        )

    def baseline(self, test_set: Examples) -> tuple[str, Floats]:
        if self.labels is None:
            return "EdgeBank", 1.0 - negatives.seen_before(test_set.timeline, test_set.queries)
        return "majority class", np.zeros(len(test_set.queries.event))

    def _examples(self, log: EdgeLog, rng: np.random.Generator) -> Examples:
        if self.labels is None:
            log, truth = negatives.inject(log, rng)
        else:
            truth = anomalies(log, self.labels)
        timeline, rows = self.encoding.timeline(log), np.flatnonzero(truth != UNKNOWN)
        return Examples(timeline, negatives.true_pairs(timeline, rows)._replace(truth=truth[rows] * 1.0))


Problem = Links | Anomalies


def problem_of(trial: Trial) -> Problem:
    return Links(trial) if trial.task == "link" else Anomalies(trial)


def _interleave(*kinds: Queries) -> Queries:
    """Several kinds of query about the same events, event by event."""
    return Queries(*(np.column_stack(columns).ravel() for columns in zip(*kinds, strict=True)))
