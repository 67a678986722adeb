"""The two tasks: what each trains on, what it is asked in validation and test, and how answers are scored."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.labels import UNKNOWN
from tempoloom.models.scorers.metrics import auc, average_precision
from tempoloom.models.scorers.nat import negatives, split
from tempoloom.models.scorers.nat.timeline import Encoding, Questions, Timeline, batches
from tempoloom.models.scorers.trial import Trial

BATCH = 200
EXAM_SEED = 0
"""Every arm, every run and the baseline face the same negatives."""


class Lesson(NamedTuple):
    timeline: Timeline
    questions: Questions


class Exam(NamedTuple):
    timeline: Timeline
    questions: Questions
    metrics: Mapping[str, tuple[Callable[[Floats, Floats], float], Bools]]
    """Each metric, and the questions that it is taken over."""

    def mark(self, scores: Floats) -> dict[str, float]:
        truth = self.questions.truth
        return {name: metric(truth[among], scores[among]) for name, (metric, among) in self.metrics.items()}


class Links:
    """Will this pair interact now?"""

    sees_event = False

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.encoding = Encoding.fit(trial.real.take(trial.split.train))
        stop = split.training_stop(trial.real)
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

    def lessons(self, rng: np.random.Generator) -> list[Lesson]:
        """With new negatives for each epoch."""
        lessons = []
        for timeline in self.timelines:
            rows = np.arange(len(timeline.events.time))
            kinds = negatives.true_pairs(timeline, rows), negatives.random_pairs(timeline, rows, rng)
            lessons.append(Lesson(timeline, _interleave(*kinds)))
        return lessons

    def exam(self, rows: Ints) -> Exam:
        timeline = self.encoding.timeline(self.trial.real.take(slice(rows[-1] + 1)))
        rng = np.random.default_rng(EXAM_SEED)
        questions = _interleave(
            negatives.true_pairs(timeline, rows),
            negatives.random_pairs(timeline, rows, rng),
            negatives.historical_pairs(timeline, rows, batches(timeline.events.time, BATCH), rng),
        )
        historical = np.tile([False, False, True], len(rows))
        random, inductive = ~historical, ~historical & self.inductive[questions.event]
        metrics = {
            "ap": (average_precision, random),
            "auc": (auc, random),
            "ap_historical": (average_precision, historical | (questions.truth == 1)),
        }
        if inductive.any():
            metrics |= {"ap_inductive": (average_precision, inductive), "auc_inductive": (auc, inductive)}
        return Exam(timeline, questions, metrics)

    def baseline(self, exam: Exam) -> tuple[str, Floats]:
        return "EdgeBank", negatives.seen_before(exam.timeline, exam.questions) * 1.0


class Anomalies:
    """Is this event, which did happen, an anomaly?"""

    sees_event = True

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        training = trial.real.take(trial.split.train)
        self.encoding = Encoding.fit(training)
        self.labels = split.anomaly_labels(training)
        if self.labels is None:
            about = "Injected: a tenth of the events are copied to a random target. Copies enter the history."
        else:
            whose = "Events" if self.labels.level == "events" else "Events from nodes"
            about = f"{whose} whose {self.labels.column!r} is not {self.labels.classes[0]!r}."
        self.protocol = {"anomalies": about}

    def lessons(self, rng: np.random.Generator) -> list[Lesson]:
        return [self._lesson(log, rng) for log in self.trial.training]

    def exam(self, rows: Ints) -> Exam:
        real = self.trial.real
        timeline, questions = self._lesson(real.take(slice(rows[-1] + 1)), np.random.default_rng(EXAM_SEED))
        questions = questions.take(
            np.flatnonzero(timeline.events.time[questions.event] >= real.time[rows[0]])
        )
        every = np.ones(len(questions.event), bool)
        return Exam(timeline, questions, {"auc": (auc, every), "ap": (average_precision, every)})

    def baseline(self, exam: Exam) -> tuple[str, Floats]:
        if self.labels is None:
            return "EdgeBank", 1.0 - negatives.seen_before(exam.timeline, exam.questions)
        return "majority class", np.zeros(len(exam.questions.event))

    def _lesson(self, log: EdgeLog, rng: np.random.Generator) -> Lesson:
        if self.labels is None:
            log, truth = negatives.inject(log, rng)
        else:
            truth = split.anomalies(log, self.labels)
        timeline, rows = self.encoding.timeline(log), np.flatnonzero(truth != UNKNOWN)
        return Lesson(timeline, negatives.true_pairs(timeline, rows)._replace(truth=truth[rows] * 1.0))


Problem = Links | Anomalies


def pose(trial: Trial) -> Problem:
    return Links(trial) if trial.task == "link" else Anomalies(trial)


def _interleave(*kinds: Questions) -> Questions:
    """Several kinds of question about the same events, event by event."""
    return Questions(*(np.column_stack(columns).ravel() for columns in zip(*kinds, strict=True)))
