"""Alignment: move bursts of events until nodes' ties overlap in time as measured, with the planned gaps."""

from dataclasses import replace
from functools import partial

import numpy as np

from tempoloom.models.differential.design import Design
from tempoloom.models.differential.smoothing import believed
from tempoloom.models.differential.structure import Role, ends_in
from tempoloom.models.differential.ties import Ties
from tempoloom.models.generators.search.residuals import Histogram, Residuals
from tempoloom.models.generators.surrogate import shifts
from tempoloom.models.generators.surrogate.shifts import BOX, CELLS, HOURS, TREND, Block, Goals, Rules
from tempoloom.models.graph.arrays import Doubles, Ints, offsets
from tempoloom.models.graph.random import new_random_state
from tempoloom.models.parallel import in_parallel

_BLOCK_EVENTS = 60_000
_ROUNDS, _DRAWS = 4, 256
_PROPOSALS, _LEAST_PER_EVENT, _MOST_PER_EVENT = 200_000, 1.5, 20
"""Per round. More bring the overlaps closer, and take longer."""


def align(design: Design, ties: Ties, planned: Ties, rng: np.random.Generator) -> Ties:
    """The ties, with gaps like those of the `planned` ones and the measured hours. The trend is kept."""
    first, stop = design.activity.times[[0, -1]].astype(int).tolist()
    trend_width = design.frame.steps // (CELLS - TREND) + 1
    rules = Rules(np.array(design.widths), design.least_gap, first, stop - 1, max(design.day, 1), trend_width)
    counts = _histograms(ties, rules)
    due = design.activity.time_at(np.linspace(0, 1, len(ties.time), endpoint=False))
    hours = np.bincount(due.astype(np.int64) % rules.day * 24 // rules.day, minlength=TREND - HOURS)
    target = np.concatenate([_histograms(planned, rules)[:HOURS], hours, counts[TREND:]])
    excess, size = _overlaps(design, ties)
    cuts = np.quantile(
        ties.time, np.linspace(0, 1, len(ties.time) // _BLOCK_EVENTS + 2)[1:-1], method="lower"
    )
    part, time = np.searchsorted(cuts, ties.time), ties.time.copy()
    per_event = np.clip(_PROPOSALS / len(time), _LEAST_PER_EVENT, _MOST_PER_EVENT)

    def work(k: int, own: np.random.Generator) -> None:
        events = part == k
        share, change = events.mean(), np.zeros(excess.shape)
        unit = 1 / np.maximum(ties.weight, design.event_cap)[np.unique(ties.tie[events])]
        histograms = Histogram((counts - target) * share, 1 / (target * share + 10))
        overlaps = Residuals(
            excess.ravel() * share, 1 / (size.ravel() * share), change.ravel(), change, change.size
        )
        goals = Goals(histograms, overlaps, wanted=np.zeros(_DRAWS, np.int64))
        time[events] = _align_block(ties.take(events), unit, rules, goals, int(per_event * events.sum()), own)

    parts = np.unique(part).tolist()
    list(in_parallel([partial(work, k, own) for k, own in zip(parts, rng.spawn(len(parts)), strict=True)]))
    return replace(ties, time=time)


def _overlaps(design: Design, ties: Ties) -> tuple[Doubles, Doubles]:
    """[width, role]: how far each overlap is above its target, and its size, which is infinite for none."""
    shape = len(design.widths), len(Role)
    excess, size = np.zeros(shape), np.full(shape, np.inf)
    for level, width in enumerate(design.widths):
        for role in design.roles:
            value = design.moment(width, role).of(ties)
            size[level, role] = value[0] + 1
            if noisy := design.tables.get(f"moment {width} {role.name}"):
                gain = believed(noisy.table - value, np.array(noisy.sigma), value + 0.02 * len(ties))[0]
                excess[level, role] = -gain
                size[level, role] += max(gain, 0) + noisy.sigma
    # An overlap that is small beside the others is of little account.
    return excess, size + 0.1 * np.where(size < np.inf, size, 0).max(axis=1, keepdims=True)


def _align_block(
    ties: Ties, unit: Doubles, rules: Rules, goals: Goals, proposals: int, rng: np.random.Generator
) -> Ints:
    rules = rules._replace(first=int(ties.time.min()), last=int(ties.time.max()))
    ties = replace(ties, node=np.unique(ties.node, return_inverse=True)[1])
    for _ in range(_ROUNDS):
        lacking = (-goals.overlaps.residual * goals.overlaps.weight).clip(0) + 0.02 * (
            goals.overlaps.weight > 0
        )
        goals.wanted[:] = rng.choice(len(lacking), _DRAWS, p=lacking / lacking.sum())
        boxes = np.zeros(1 << int(4 * len(rules.widths) * len(ties.time) + 4096).bit_length(), BOX)
        shifts.sweep(_block(ties, unit), rules, goals, boxes, proposals, new_random_state(rng))
    return ties.time


def _block(ties: Ties, unit: Doubles) -> Block:
    node, time = ties.node[ends_in(Role.EITHER, ties)].T.ravel(), ties.time.repeat(2)
    lanes = np.argsort(node << 34 | time)
    return Block(
        ties.time, ties.sender, ties.starts, ties.node, unit, lanes, offsets(np.bincount(node)), time[lanes]
    )


def _histograms(ties: Ties, rules: Rules) -> Doubles:
    counts = np.zeros(CELLS)
    shifts.count(ties.time, ties.sender, rules, Histogram(counts, 0 * counts))
    return counts
