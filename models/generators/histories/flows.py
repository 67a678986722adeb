"""Flows: the events between two public nodes, such as the trips between two stations.

Their ends stay and their times move, as the person to hide is named by another column, or by none.
"""

import numpy as np
import polars as pl

from tempoloom.models.attributes.public import people_in
from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.crossover import ALIKE, week_of
from tempoloom.models.generators.histories.rows import Calendar, Rows, codes, distinct
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES

WEEKS, WAYS = 3, 64
"""The fewest weeks in a block, and the ways round the blocks. More hide a day better, and blur a season."""
PEAK = 10
"""A time of day is on a flow's timetable if it has so many times the rows that chance would give it."""


def recombined(rows: Rows, person: Ints, calendar: Calendar, rng: np.random.Generator) -> Rows:
    """Real flows, of which those that few people use, or that are mostly one's, exchange their targets."""
    if not rows.count:
        return rows
    flow = codes(rows.source, rows.target)
    own = codes(flow, person)
    most = np.zeros(flow.max() + 1, np.int64)
    np.maximum.at(most, flow, np.bincount(own, person >= 0).astype(np.int64)[own])
    rare = np.flatnonzero(((people_in(flow, person) < MIN_NODES) | (2 * most > np.bincount(flow)))[flow])
    target = rows.target.copy()
    target[rare] = target[rare][peers.passed_round(rows.kind[rare], rng)]
    target = np.where((target == rows.source) == (rows.target == rows.source), target, rows.target)

    day, clock = np.divmod(rows.time, calendar.day)
    slot, listed = _timetable(rows, person, calendar)
    listed[rare] = False
    slot[~listed] = slot.max() + 1 + np.arange(np.sum(~listed))
    clock = np.where(listed, clock, peers.blurred(clock, flow, rng))
    day = _moved(day, slot, week_of(calendar), rng)
    return Rows(rows.source, target, calendar.on_grid(day * calendar.day + clock), rows.kind)


def sampled(rows: Rows, share: float, calendar: Calendar, rng: np.random.Generator) -> Rows:
    """This share of the stored flows. Those on no timetable get other times of day."""
    if not rows.count:
        return rows
    (day, clock), listed = (
        np.divmod(rows.time, calendar.day),
        _timetable(rows, np.arange(rows.count), calendar)[1],
    )
    clock = np.where(listed, clock, peers.blurred(clock, codes(rows.source, rows.target), rng))
    time = calendar.on_grid(day * calendar.day + clock).clip(calendar.first, calendar.last)
    return rows._replace(time=time).take(rng.permutation(rows.count) < round(share * rows.count))


def _timetable(rows: Rows, person: Ints, calendar: Calendar) -> tuple[Ints, Bools]:
    """Per row, a number for its flow and time of day, and whether that is a departure which many take."""
    flow, clock = codes(rows.source, rows.target), rows.time % calendar.day
    slot = codes(flow, clock)
    by_chance = np.bincount(flow)[flow] * min(calendar.step / calendar.day, 1)
    shared = np.minimum(people_in(slot, person), distinct(slot, rows.time)) >= MIN_NODES
    return slot, shared[slot] & (np.bincount(slot)[slot] >= PEAK * by_chance)


def _moved(day: Ints, slot: Ints, week: int, rng: np.random.Generator) -> Ints:
    """Per row, another day of its weekday. Each slot passes its days round blocks of a few weeks.

    A day whose crowd is unlike that of the weeks around it, as a holiday's is, keeps its rows.
    """
    days = np.arange(day.min(), day.max() + 1)
    crowd = pl.DataFrame({"rows": np.bincount(day - days[0]), "weekday": days % week})
    usual = pl.col("rows").rolling_median(2 * WEEKS + 1, min_samples=1, center=True).over("weekday")
    rows, usual_rows = crowd.select("rows", usual=usual).to_numpy().T
    free = np.flatnonzero(
        (abs(rows - usual_rows) <= ALIKE * np.sqrt(rows + usual_rows)) | (rows < 2 * MIN_NODES)
    )
    ways = np.tile(days, (WAYS, 1))
    for way in ways:
        place = days[free] + week * rng.uniform(-1, 1, len(free))
        way[free] = days[free][
            peers.passed_round(peers.cells(place[:, None], days[free] % week, rng, WEEKS), rng)
        ]
    return np.asarray(ways[rng.integers(WAYS, size=slot.max() + 1)[slot], day - days[0]])
