"""Whether a detector of the rare label, trained on a log, works on the real one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.episodes.labels import Label, commonest, rare_label, table_of
from tempoloom.models.graph.arrays import Bools, Floats
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.history import recent_past
from tempoloom.models.report.metrics import classifier
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import spaced
from tempoloom.models.report.views.binning import Amounts
from tempoloom.models.report.views.view import View

FEWEST = 15
"""Labelled real events in each half. A score from fewer is noise."""
LABELLED, OTHERS = 2_000, 10_000
"""The most events of each kind that are learned from or scored. More lower the noise, and take longer."""
LOOK_BACK = 16
"""A large log is cut down to the chosen events, and so many before each at both of its nodes."""
MOST_AMOUNTS, ROUNDS = 2, 30
LEARNABLE = 3
"""A real detector must beat guessing by this factor for there to be anything to lose."""


@dataclass(frozen=True, kw_only=True)
class Score(Number):
    """A number that cannot be too high."""

    def error(self, real: float, other: float) -> float | None:
        return super().error(real, min(max(other, self.zero), real))


TRANSFER = Score(
    "transfer",
    "Rare label",
    "The PR-AUC, on each half of the real log, of boosted trees trained on the other half of this log. They "
    "see the recent past of an event's nodes, and how its amounts compare with theirs.",
    phrase="A detector trained on the synthetic log gets a PR-AUC of {synthetic} on the real one, against "
    "{real} for one trained on real events.",
    tolerance=0.3,
)


class Examples(NamedTuple):
    features: Floats
    label: Bools
    late: Bools
    """Whether it lies in the second half of its log."""
    weight: float
    """The unlabelled events that each such example stands for, per labelled event that one stands for."""


class Task(NamedTuple):
    label: Label
    amounts: list[ColumnNote]
    examples: Examples


def measure(log: View, real: View) -> Iterator[Measurement]:
    task = real.once(_task)
    if task is None:
        yield TRANSFER.skip("The real log has no rare label.")
        return
    metric, tested = replace(TRANSFER, title=f"Detection of {task.label.name}"), task.examples
    if min(np.bincount(tested.late[tested.label], minlength=2)) < FEWEST or tested.label.all():
        yield metric.skip(f"A half of the real log has fewer than {FEWEST} labelled events.")
        return
    if task.label.name not in table_of(log.log, task.label.table) or len(log.graph) == 0:
        yield metric.skip("The synthetic log has no such column, or no ties.")
        return
    trained = tested if log is real else _examples(log, task.label, task.amounts)
    score = np.zeros(len(tested.label))
    for late in (False, True):
        rows, scored = trained.late != late, tested.late == late
        if rows.any():
            score[scored] = classifier.predict(
                trained.features[rows], trained.label[rows], tested.features[scored], ROUNDS
            )
    precision, guess = (
        classifier.average_precision(s, tested.label, tested.weight) for s in (score, 0 * score)
    )
    if log is real and precision < min(LEARNABLE * guess, (1 + guess) / 2):
        yield metric.skip("Even in the real log, the recent past says little about the label.")
    else:
        yield replace(metric, zero=guess).of(
            precision, estimate=tested.weight != 1, among=int(tested.label.sum())
        )


def _task(real: View) -> Task | None:
    label = rare_label(real.setting.columns.real)
    if label is None or len(real.graph) == 0:
        return None
    notes = [b.note for b in real.binnings if isinstance(b, Amounts) and b.note.table == "events"]
    others = pl.Series(~_marks(real, label))
    # A column that is the same for all unlabelled events, as an alert's number is, would give the label away.
    amounts = [note for note in notes if pl.Series(_values(real, note)).filter(others).n_unique() > 2]
    return Task(label, amounts[:MOST_AMOUNTS], _examples(real, label, amounts[:MOST_AMOUNTS]))


def _marks(log: View, label: Label) -> Bools:
    """Per event of `log.events`. A label of nodes marks the events between two labelled ones."""
    marks = label.model_copy(update={"normal": commonest(label.column(log.log))}).marks(log.log)
    if label.table == "nodes":
        return np.asarray(marks[log.nodes][log.events.source] & marks[log.nodes][log.events.target])
    return np.asarray(
        (np.random.default_rng(0).permutation(marks) if log.is_shuffle else marks)[log.event_rows]
    )


def _values(log: View, note: ColumnNote) -> Floats:
    column = log.column(note)
    if column is None:
        return np.full(len(log.event_rows), np.nan)
    return np.asarray(column.cast(pl.Float64, strict=False).to_numpy()[log.event_rows])


def _examples(log: View, label: Label, amounts: list[ColumnNote]) -> Examples:
    marks = _marks(log, label)
    kinds = np.flatnonzero(marks), np.flatnonzero(~marks)
    chosen = [rows[spaced(len(rows), most)] for rows, most in zip(kinds, (LABELLED, OTHERS), strict=True)]
    rows = np.sort(np.concatenate(chosen))
    needed = np.zeros(len(marks), np.bool_)
    needed[rows] = True
    places = np.flatnonzero(needed[log.by_node.order >> 1])
    needed[log.by_node.order[(places[:, None] - np.arange(LOOK_BACK + 1)).clip(0)] >> 1] = True
    kept = np.flatnonzero(needed)
    values = np.array([_values(log, note)[kept] for note in amounts]).reshape(-1, len(kept)).T
    features = recent_past(
        Events(*(column[kept] for column in log.events)), values, np.searchsorted(kept, rows)
    )
    labelled, others = (
        max(len(kind), 1) / max(len(part), 1) for kind, part in zip(kinds, chosen, strict=True)
    )
    return Examples(features, marks[rows], 2 * rows >= len(marks), others / labelled)
