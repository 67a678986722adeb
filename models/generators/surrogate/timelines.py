"""Timelines: the events of each tie, before it has nodes."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

from tempoloom.models.differential import estimates
from tempoloom.models.differential.design import Design
from tempoloom.models.differential.statistics import CLASSES, COHORTS, MUTUAL, cell_of
from tempoloom.models.differential.ties import Ties
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, offsets, run_numbers

_START_CELLS, _LIFE_CELLS = 6, 40
"""Per cell of births, and per period."""
MEMORY, PERSIST = 0.25, 0.8


def draw_timelines(design: Design, rng: np.random.Generator) -> Ties:
    """A tie for each of the design's weights. Each end is its own node."""
    starts = offsets(design.weights)
    tie = run_numbers(starts)
    pause = max(design.day // 24, 1) if design.day > 1 else design.frame.steps // 500
    gap, turn = _draw_gaps(design, starts, rng)
    gap = _fit_lifetimes(design, starts, gap, pause, rng)
    elapsed = _running_sum(gap, starts)
    time = _draw_births(design, elapsed[starts[1:] - 1], rng)[tie] + elapsed
    opens = gap > pause
    opens[starts[:-1]] = True
    time = _follow_activity(design, time, opens, rng)
    reply = _running_sum(turn.astype(np.int64), starts) % 2
    return in_order(Ties(np.arange(2 * len(design.weights)), starts, time, reply), design)


def in_order(ties: Ties, design: Design) -> Ties:
    """The ties with their events sorted and inside the period, and a step apart if the log's were."""
    period = design.activity.times[[0, -1]].astype(np.int64)
    time = ties.time.clip(period[0], period[1] - 1)
    order = np.argsort(ties.tie << 34 | time, kind="stable")
    time = time[order]
    if not design.gaps[:, 0].any():
        # A tie's times rise strictly when time - rank never falls. The tie in the high bits parts the runs.
        lift = (ties.tie << 35) - (np.arange(len(time)) - ties.starts[ties.tie])
        time = (np.maximum.accumulate(time + lift) - lift).clip(max=design.frame.steps - 1)
    return Ties(ties.node, ties.starts, time, ties.reply[order])


def _running_sum(values: Ints, starts: Ints) -> Ints:
    total = values.cumsum()
    return np.asarray(total - total[starts[:-1]].repeat(np.diff(starts)))


def _draw_gaps(design: Design, starts: Ints, rng: np.random.Generator) -> tuple[Ints, Bools]:
    """Per event, the gap before it and whether the direction turns. A tie's first event has neither."""
    tie, edges = run_numbers(starts), design.gap_edges
    of_tie = cell_of(design.weights, CLASSES)
    of_event = of_tie[tie]
    of_event[starts[:-1]] = 0
    slow = lfilter([np.sqrt(1 - PERSIST**2)], [1, -PERSIST], rng.normal(size=len(tie)))
    share = ndtr(np.sqrt(MEMORY) * slow + np.sqrt(1 - MEMORY) * rng.normal(size=len(tie)))
    gap, chance = np.zeros(len(tie), np.int64), np.zeros(len(tie))
    for k, counts in enumerate(design.gaps, 1):
        events = of_event == k
        gap[events] = estimates.quantiles(counts.sum(axis=1), edges, share[events])
        turning = counts[:, -1] / counts.sum(axis=1).clip(1e-300) / max(design.kinds[k, MUTUAL], 1e-9)
        chance[events] = turning[cell_of(gap[events], edges)]
    mutual = (design.kind == MUTUAL)[tie] & (of_event > 0)
    luck = np.where(mutual, rng.random(len(tie)) / chance.clip(1e-9), np.inf)
    return gap, mutual & ((luck < 1) | (luck == np.minimum.reduceat(luck, starts[:-1])[tie]))


def _fit_lifetimes(design: Design, starts: Ints, gap: Ints, pause: int, rng: np.random.Generator) -> Ints:
    """Stretch or shrink the long gaps of each tie, so that each class has the measured lifetimes."""
    tie, of_tie = run_numbers(starts), cell_of(design.weights, CLASSES)
    life = np.add.reduceat(gap, starts[:-1])
    wanted = life.copy()
    for k, counts in enumerate(estimates.by_class(design.tables["lifetimes"], design.lifetime_edges), 2):
        members = rng.permutation(np.flatnonzero(of_tie == k))
        members = members[np.argsort(life[members], kind="stable")]
        shares = (np.arange(len(members)) + 0.5) / max(len(members), 1)
        wanted[members] = estimates.quantiles(counts, design.lifetime_edges, shares)
    wanted = wanted.clip(max=int(np.ptp(design.activity.times)) - 1)
    floor = np.minimum(pause, np.maximum.reduceat(gap, starts[:-1]) // 4)
    excess = (gap - floor[tie]).clip(0)
    spare = np.add.reduceat(excess, starts[:-1])
    factor = (1 + (wanted - life) / spare.clip(1)).clip(0)
    return np.asarray(gap - excess + np.floor(excess * factor[tie] + rng.random(len(gap))), np.int64)


def _draw_births(design: Design, life: Ints, rng: np.random.Generator) -> Ints:
    """First times as measured for each cohort, such that ties end within the period."""
    activity, coarse = design.activity, design.activity.share_by(design.birth_edges)
    shares = np.interp(
        np.arange((len(coarse) - 1) * _START_CELLS + 1) / _START_CELLS, range(len(coarse)), coarse
    )
    begin, stop = activity.times[[0, -1]]
    length = (life * _LIFE_CELLS / (stop - begin)).astype(np.int64).clip(max=_LIFE_CELLS - 1)
    latest = activity.share_by(stop - np.arange(_LIFE_CELLS) * (stop - begin) / _LIFE_CELLS)
    room = ((latest[:, None] - shares[:-1]) / np.diff(shares).clip(1e-12)).clip(1e-9, 1)
    cohort, cell = cell_of(design.weights, COHORTS), np.zeros(len(life), np.int64)
    for k, counts in enumerate(estimates.births(design.tables["births"])):
        table, ties = room.copy(), np.bincount(length[cohort == k], minlength=_LIFE_CELLS) + 1e-9
        for _ in range(20):  # iterative proportional fitting
            table *= (ties / table.sum(axis=1))[:, None]
            table *= counts.repeat(_START_CELLS) / table.sum(axis=0)
        for row in np.unique(length[cohort == k]):
            members = np.flatnonzero((cohort == k) & (length == row))
            cell[members] = rng.choice(table.shape[1], len(members), p=table[row] / table[row].sum())
    time = activity.time_at(shares[cell] + np.diff(shares)[cell] * rng.random(len(cell)))
    return np.minimum(time, stop - 1 - life).clip(begin).astype(np.int64)


def _follow_activity(design: Design, time: Ints, opens: Bools, rng: np.random.Generator) -> Ints:
    """Move whole sessions, in their order, so that events follow the measured activity."""
    first = np.flatnonzero(opens)
    size = np.diff(first, append=len(time))
    middle = time[first + size // 2]
    moment: Doubles = middle + rng.random(len(first))
    order = np.argsort(moment)
    share = np.concatenate([[0], size[order].cumsum()]) / len(time)
    # Only every so many sessions are pinned, or they would come more evenly than chance has them.
    pinned = np.unique(np.linspace(0, len(first) - 1, len(first) // 30 + 2).astype(np.int64))
    moved = design.activity.time_at(np.interp(moment, moment[order][pinned], share[pinned]))
    return np.asarray(time + (moved.astype(np.int64) - middle).repeat(size))
