"""Timelines: the events of each tie, before it has nodes."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr, softmax

from tempoloom.models.differential import estimates
from tempoloom.models.differential.design import Design
from tempoloom.models.differential.statistics import CLASSES, COHORTS, CROWDS, MUTUAL, cell_of, crowding
from tempoloom.models.differential.ties import Ties
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, offsets, split_by

_START_CELLS, _LIFE_CELLS = 6, 40
"""Per cell of births, and per period."""
_PERSISTENCE = 0.9
"""From one gap to the next, of the slow part of a tie's pace."""
_MEMORIES = np.array([0, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85])
"""The shares that are tried for that part."""
_TILTS = np.concatenate([-np.geomspace(3, 0.1, 6), [0], np.geomspace(0.1, 1e5, 41)])
"""Per period."""
_TILTED = 16
"""The least weight of a tie whose gaps are drawn to suit its lifetime."""


def draw_timelines(design: Design, rng: np.random.Generator) -> tuple[Ties, Ties]:
    """A tie for each of the design's weights: as planned, and following the activity."""
    starts = offsets(design.weights)
    ties = Ties(np.arange(2 * len(design.weights)), starts, *np.zeros((2, starts[-1]), np.int64))
    pause = max(design.day // 24, 1) if design.day > 1 else design.frame.steps // 500
    gap = _draw_gaps(design, ties, pause, rng)
    elapsed = _running_sum(gap, starts)
    time = _draw_births(design, elapsed[starts[1:] - 1], rng)[ties.tie] + elapsed
    opens = gap > pause
    opens[starts[:-1]] = True
    reply = _running_sum(_draw_turns(design, ties, gap, rng).astype(np.int64), starts) % 2
    planned = in_order(replace(ties, time=time, reply=reply), design)
    return planned, in_order(replace(planned, time=_follow_activity(design, time, opens, rng)), design)


def in_order(ties: Ties, design: Design) -> Ties:
    """The ties with their events sorted and inside the period, and a step apart if the log's were."""
    period = design.activity.times[[0, -1]].astype(np.int64)
    length = period[1] - period[0]
    folded = (ties.time - period[0]) % (2 * length)  # reflected at both ends, so that none pile up there
    time = period[0] + np.minimum(folded, 2 * length - 1 - folded)
    order = np.argsort(ties.tie << 34 | time, kind="stable")
    time = time[order]
    if design.least_gap:
        # A tie's times rise strictly when time - rank never falls. The tie in the high bits parts the runs.
        lift = (ties.tie << 35) - (np.arange(len(time)) - ties.starts[ties.tie])
        time = (np.maximum.accumulate(time + lift) - lift).clip(max=design.frame.steps - 1)
    return Ties(ties.node, ties.starts, time, ties.reply[order])


def _running_sum(values: Ints, starts: Ints) -> Ints:
    total = values.cumsum()
    return np.asarray(total - total[starts[:-1]].repeat(np.diff(starts)))


def _draw_gaps(design: Design, ties: Ties, pause: int, rng: np.random.Generator) -> Ints:
    """Per event, the gap before it, or 0. Gaps have the memory that crowds them as measured."""
    life = _draw_lifetimes(design, ties, rng)
    slow = lfilter([np.sqrt(1 - _PERSISTENCE**2)], [1, -_PERSISTENCE], rng.normal(size=len(ties.tie)))
    fast, rounding = rng.normal(size=len(slow)), rng.random(len(slow))
    kind, counts = _tilt(design, ties, life)
    groups = split_by(kind)

    def with_memory(memory: float) -> Ints:
        share, gap = ndtr(np.sqrt(memory) * slow + np.sqrt(1 - memory) * fast), np.zeros(len(slow), np.int64)
        for own, events in zip(counts, groups[1:], strict=False):
            gap[events] = estimates.quantiles(own, design.gap_edges, share[events])
        return _fit_to_lifetimes(design, ties, gap, life, pause, rounding)

    if "crowding" not in design.tables:
        return with_memory(0)
    noisy, question = design.tables["crowding"], crowding(design.short_gap)
    # The most crowded ties matter most, as far as there are enough of them to be seen.
    seen = np.flatnonzero(
        noisy.table[::-1].cumsum()[::-1] > 3 * noisy.sigma * np.sqrt(np.arange(len(CROWDS), 0, -1))
    )
    worth = np.minimum(CROWDS, CROWDS[seen.max(initial=0)]) ** 0.75

    def misfit(memory: float) -> float:
        table = question.of(replace(ties, time=_running_sum(with_memory(memory), ties.starts)))
        error = (
            worth
            @ (table - noisy.table)
            / np.hypot(noisy.sigma * np.linalg.norm(worth), 0.03 * worth @ table)
        )
        return float(error**2 + ((memory - 0.3) / 0.3) ** 2)

    memory = min(_MEMORIES, key=misfit)
    return with_memory(memory)


def _draw_lifetimes(design: Design, ties: Ties, rng: np.random.Generator) -> Ints:
    """As measured for each class, with the heavier ties of a class tending to last longer."""
    of_tie, life = cell_of(ties.weight, CLASSES), np.zeros(len(ties), np.int64)
    rank = np.log(ties.weight) + rng.normal(0, 0.6, len(ties))
    for k, counts in enumerate(estimates.by_class(design.tables["lifetimes"], design.lifetime_edges), 2):
        members = np.flatnonzero(of_tie == k)
        shares = (np.arange(len(members)) + 0.5) / max(len(members), 1)
        life[members[np.argsort(rank[members])]] = estimates.quantiles(counts, design.lifetime_edges, shares)
    return life.clip(max=int(np.ptp(design.activity.times)) - 1)


def _tilt(design: Design, ties: Ties, life: Ints) -> tuple[Ints, Doubles]:
    """Histograms of gaps, and each event's, counting from 1. A heavy tie's is tilted to fill its lifetime."""
    edges, of_tie = design.gap_edges, cell_of(ties.weight, CLASSES)
    middle = np.sqrt((edges[:-1] + 0.5) * (edges[1:] + 0.5)) - 1 + 0.14 * np.diff(edges)
    logs = np.log(design.gaps.sum(axis=2)[:, None] + 1e-300) - _TILTS[:, None] * middle / design.frame.steps
    counts = softmax(logs, axis=2)
    mean, tilt = (counts @ middle).clip(1e-9), np.full(len(ties), np.flatnonzero(_TILTS == 0)[0])
    heavy = np.flatnonzero(ties.weight >= _TILTED)
    wanted = (life[heavy] + 1) / (ties.weight[heavy] - 1)
    tilt[heavy] = np.abs(np.log(mean[of_tie[heavy] - 1] / wanted[:, None])).argmin(axis=1)
    kind = (1 + (of_tie - 1) * len(_TILTS) + tilt)[ties.tie]
    kind[ties.starts[:-1]] = 0
    return kind, counts.reshape(-1, len(middle))


def _fit_to_lifetimes(
    design: Design, ties: Ties, gap: Ints, life: Ints, pause: int, rounding: Doubles
) -> Ints:
    """Scale each tie's long gaps to its lifetime. Light ties first trade theirs by rank."""
    first, of_tie = ties.starts[:-1], cell_of(ties.weight, CLASSES)
    total = np.add.reduceat(gap, first)
    wanted = np.where(of_tie < 2, total.clip(max=int(np.ptp(design.activity.times)) - 1), life)
    for k in range(2, int(cell_of(np.array(_TILTED), CLASSES))):
        members = np.flatnonzero(of_tie == k)
        wanted[members[np.argsort(total[members])]] = np.sort(life[members])
    floor = np.minimum(pause, np.maximum.reduceat(gap, first) // 4)
    excess = (gap - floor[ties.tie]).clip(0)
    factor = (1 + (wanted - total) / np.add.reduceat(excess, first).clip(1)).clip(0)
    return np.asarray(gap - excess + np.floor(excess * factor[ties.tie] + rounding), np.int64)


def _draw_turns(design: Design, ties: Ties, gap: Ints, rng: np.random.Generator) -> Bools:
    """Per event, whether it goes the other way than the one before. A mutual tie turns at least once."""
    turning = (
        design.gaps[..., -1] / design.gaps.sum(axis=2).clip(1e-300) / design.kinds[1:, [MUTUAL]].clip(1e-9)
    )
    chance = turning[
        cell_of(ties.weight, CLASSES)[ties.tie] - 1,
        cell_of(gap, design.gap_edges).clip(max=turning.shape[1] - 1),
    ]
    mutual = (design.kind == MUTUAL)[ties.tie]
    mutual[ties.starts[:-1]] = False
    luck = np.where(mutual, rng.random(len(gap)) / chance.clip(1e-9), np.inf)
    return np.asarray(mutual & ((luck < 1) | (luck == np.minimum.reduceat(luck, ties.starts[:-1])[ties.tie])))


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
    return np.asarray(np.minimum(time, stop - 1 - life).clip(begin), np.int64)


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
