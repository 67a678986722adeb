"""NAT's two tasks: their training examples, their validation and test examples, and their metrics."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.labels import UNKNOWN
from tempoloom.models.scorers.metrics import auc, average_precision, jackknife
from tempoloom.models.scorers.nat import negatives, split
from tempoloom.models.scorers.nat.timeline import Encoding, Queries, Timeline, batches
from tempoloom.models.scorers.periods import by_events
from tempoloom.models.scorers.targets import INJECTED, TEST_SEED, Target, held_out_events, training_events
from tempoloom.models.scorers.trial import TEST, Trial

BATCH = 200


class Examples(NamedTuple):
    timeline: Timeline
    queries: Queries


class TestSet(NamedTuple):
    """The examples of the validation or the test period."""

    timeline: Timeline
    queries: Queries
    metrics: Mapping[str, tuple[Callable[[Floats, Floats], float], Bools]]
    """Each metric, and the queries that it is taken over. The first leads."""
    units: Ints
    """Per query, for the jackknife."""

    def metric(self, name: str, scores: Floats, kept: Bools | bool = True) -> float:
        metric, among = self.metrics[name]
        return metric(self.queries.truth[among & kept], scores[among & kept])

    def measure(self, scores: Floats) -> dict[str, float]:
        return {name: self.metric(name, scores) for name in self.metrics}

    def jackknife(self, scores: Floats) -> list[float]:
        return jackknife(partial(self.metric, next(iter(self.metrics)), scores), self.units)


class Links:
    """Will this pair interact now?"""

    sees_event, stops_on = False, "ap"

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.encoding = Encoding.fit(trial.real.take(trial.split.train))
        stop = len(by_events(trial.real).train)
        held = split.held_out(trial.real, stop)
        # Another tool's network may contain the held-out nodes.
        logs = (log.take(~split.touches(log, held)) for log in trial.training)
        self.timelines = [self.encoding.timeline(log) for log in logs if len(log)]
        known = np.zeros_like(held)
        known[trial.real.source[:stop]] = known[trial.real.target[:stop]] = True
        self.inductive = split.touches(trial.real, held | ~known)
        self.protocol = {
            "negatives": "One per event: its source, with one of the log's targets, all equally likely.",
            "active negatives": f"One per event: its source, with another target of the latest "
            f"{negatives.RECENT} events.",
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

    def test_set(self, fold: int) -> TestSet:
        rows = self.trial.split.rows(fold)
        timeline = self.encoding.timeline(self.trial.real.take(slice(rows[-1] + 1)))
        rng = np.random.default_rng(TEST_SEED)
        kinds = [negatives.true_pairs(timeline, rows), negatives.random_pairs(timeline, rows, rng)]
        if fold == TEST:
            kinds.append(
                negatives.historical_pairs(timeline, rows, batches(timeline.events.time, BATCH), rng)
            )
            kinds.append(negatives.active_pairs(timeline, rows, rng))
        queries, kind = _interleave(*kinds), np.tile(np.arange(len(kinds)), len(rows))
        random, historical, active = (np.isin(kind, (0, negative)) for negative in (1, 2, 3))
        inductive = random & self.inductive[queries.event]
        metrics = {  # random negatives are so easy that a model trained on a shuffle nearly tells them too
            "ap_active": (average_precision, active),
            "ap": (average_precision, random),
            "auc": (auc, random),
            "ap_historical": (average_precision, historical),
        }
        if inductive.any():
            metrics |= {f"{name}_inductive": (metrics[name][0], inductive) for name in ("ap", "auc")}
        return TestSet(timeline, queries, metrics, timeline.events.time[queries.event])

    def baseline(self, test_set: TestSet) -> tuple[str, Floats]:
        return "EdgeBank", negatives.seen_before(test_set.timeline, test_set.queries) * 1.0


class Anomalies:
    """Is this event, which did happen, an anomaly?"""

    sees_event, stops_on = True, "auc"

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.encoding = Encoding.fit(trial.real.take(trial.split.train))
        self.target = Target.of(trial.real, trial.split, "anomaly")
        self.protocol = {"anomalies": INJECTED} if self.target is None else self.target.protocol()

    def training_sets(self, rng: np.random.Generator) -> list[Examples]:
        return [self._examples(*training_events(log, self.target, rng)) for log in self.trial.training]

    def test_set(self, fold: int) -> TestSet:
        log, truth = held_out_events(self.trial.real, self.trial.split, fold, self.target)
        timeline, queries = self._examples(log, truth)
        every, units = (
            np.ones(len(queries.event), bool),
            (self.target.units(log) if self.target else log.time),
        )
        metrics = {"auc": (auc, every), "ap": (average_precision, every)}
        return TestSet(timeline, queries, metrics, units[queries.event])

    def baseline(self, test_set: TestSet) -> tuple[str, Floats]:
        if self.target is None:
            return "EdgeBank", 1.0 - negatives.seen_before(test_set.timeline, test_set.queries)
        return "majority class", np.zeros(len(test_set.queries.event))

    def _examples(self, log: EdgeLog, truth: Ints) -> Examples:
        timeline, rows = self.encoding.timeline(log), np.flatnonzero(truth != UNKNOWN)
        return Examples(timeline, negatives.true_pairs(timeline, rows)._replace(truth=truth[rows] * 1.0))


Problem = Links | Anomalies


def problem_of(trial: Trial) -> Problem:
    return Links(trial) if trial.task == "link" else Anomalies(trial)


def _interleave(*kinds: Queries) -> Queries:
    """Several kinds of query about the same events, event by event."""
    return Queries(*(np.column_stack(columns).ravel() for columns in zip(*kinds, strict=True)))
