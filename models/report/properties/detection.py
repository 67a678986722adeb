"""How well a classifier tells real events from synthetic ones, by what happens around them."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.report.metrics import classifier
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import Runs, spaced
from tempoloom.models.report.views.view import View

FEWEST_EVENTS, MOST_EVENTS = 500, 12_000
"""More events let the classifier find finer differences, and take it longer."""
BLOCKS = 40
"""It is trained and tested on alternate blocks of events, so that a burst is not on both sides."""
ROUNDS = 20
LAGS = (-1, 1, 2, 4, 8)

DETECTION = Number(
    "detection",
    "Passing for real",
    "The AUC of boosted trees that tell real events from synthetic ones, by the gaps around them on their "
    "tie and their nodes. 0.5 is guessing, and 1 is certainty.",
    phrase="A classifier can tell synthetic events from real ones by their timing: it scores {synthetic}, "
    "where {real} is guessing and 1 is certainty.",
    zero=0.5,
    floor=0.5,
    tolerance=0.3,
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    count = min(len(log.events.time), len(real.events.time), MOST_EVENTS)
    if count < FEWEST_EVENTS:
        yield DETECTION.skip(f"A log has fewer than {FEWEST_EVENTS} events.")
    elif log is real:
        yield DETECTION.of(0.5)
    else:
        rows = np.vstack([_surroundings(each, spaced(len(each.events.time), count)) for each in (real, log)])
        label, tested = (
            np.repeat([False, True], count),
            np.tile(np.arange(count) * BLOCKS // count % 2 == 1, 2),
        )
        score = classifier.predict(rows[~tested], label[~tested], rows[tested], ROUNDS)
        auc = max(classifier.auc(score, label[tested]), 0.5)
        yield DETECTION.of(auc, estimate=count < len(log.events.time), among=count)


def _surroundings(log: View, events: Ints) -> Floats:
    """[event, feature], with NaN where a tie or a node has no such neighbouring event."""
    source, target, time = log.events
    columns = []
    for other, there in _neighbours(log.by_tie, events):
        columns.append(np.where(there, time[events] - time[other], np.nan))
        if len(columns) == 2:  # the event before
            columns.append(np.where(there, source[other] == source[events], np.nan))
    for lag, (end, there) in zip(
        LAGS, _neighbours(log.by_node, np.append(2 * events, 2 * events + 1)), strict=True
    ):
        own, other = np.tile(events, 2), end >> 1
        found = [time[own] - time[other]]
        if abs(lag) == 1:  # on the same tie or not, and whether the node sent it
            found += [source[own] + target[own] == source[other] + target[other], end & 1]
        columns += [half for values in found for half in np.split(np.where(there, values, np.nan), 2)]
    return np.column_stack(columns)


def _neighbours(runs: Runs, rows: Ints) -> Iterator[tuple[Ints, Bools]]:
    """Per lag, the row so many places before each of these in its run, and whether there is one."""
    wanted = np.zeros(len(runs.order), np.bool_)
    wanted[rows] = True
    places = np.flatnonzero(wanted[runs.order])
    by_row = np.argsort(runs.order[places])
    places = places[by_row[np.searchsorted(runs.order[places], rows, sorter=by_row)]]
    run = np.searchsorted(runs.offsets, places, "right") - 1
    for lag in LAGS:
        there = (places - lag >= runs.offsets[run]) & (places - lag < runs.offsets[run + 1])
        yield runs.order.take(places - lag, mode="clip"), there
