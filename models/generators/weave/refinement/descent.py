"""Refinement: let two events exchange their times whenever that brings the timing nearer the real one."""

import numpy as np

from tempoloom.models.compiled import NO, YES, hot, signed, step
from tempoloom.models.generators.search.residuals import Residuals, cheap_rise, clear, commit, dear_rise
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.effort import Effort
from tempoloom.models.generators.weave.refinement import changes
from tempoloom.models.generators.weave.refinement.changes import COUNT_WORK, Meter, move
from tempoloom.models.generators.weave.refinement.event_index import (
    LANES,
    TIE,
    EventIndex,
    new_event_index,
    slide,
)
from tempoloom.models.generators.weave.refinement.proposals import (
    Bandit,
    new_bandit,
    propose,
    related,
    review,
)
from tempoloom.models.generators.weave.refinement.setting import Setting
from tempoloom.models.generators.weave.refinement.targets.gaps import add_sums_of
from tempoloom.models.generators.weave.refinement.targets.hours import shift_hours
from tempoloom.models.generators.weave.refinement.targets.motifs import tally
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS
from tempoloom.models.generators.weave.state import Once
from tempoloom.models.graph.arrays import Doubles, Index, Ints
from tempoloom.models.graph.random import RandomState, below, new_random_state

# Work is counted in entries looked at, and not in seconds, so that results are repeatable.
_PROPOSAL_WORK, _MOVE_WORK = 6, 60
_WORK = 2e8
"""What any network gets, up to the limit per event, unless its error falls to `_FINE` first."""
_MOST_WORK_PER_EVENT = 10_000
_WORK_PER_EVENT = 1200
"""Beyond `_WORK`, refinement goes on up to this much while the error is above `_FAIR`."""
_FINE, _FAIR = 0.015, 0.12
_ROUNDS = 40
_PATIENCE, _PROGRESS = 4, 0.975
"""Refinement ends when so many rounds have not brought the error down to this share."""
_NOISE = 30
"""A target with fewer counts than this is judged as if it had so many."""


def refine(
    block: Block, window: Ints, setting: Setting, target: Doubles, effort: Effort, rng: np.random.Generator
) -> Index:
    """The arc for each slot. No event leaves its window."""
    count, random, bandit = len(block.arcs), new_random_state(rng), new_bandit(len(block.arcs), rng)
    least = min(effort.extra * _WORK, _MOST_WORK_PER_EVENT * count)
    rounds = effort.rounds(_ROUNDS)
    work = int(max(least, effort.basic * _WORK_PER_EVENT * count) / rounds)
    # The order inside a timestamp means nothing, so it is drawn again before much is built on it.
    lasting = 1 + 2000 * count // work if np.mean(np.diff(block.time) == 0) > 0.05 else rounds
    errors = [np.inf] * _PATIENCE
    for done in range(rounds):
        if done % lasting == 0:
            index = new_event_index(block, setting.directed, rng)
            if not (counted := changes.count(block, index, setting, 4 * COUNT_WORK * count)):
                break
            meter, residuals = counted[0], TARGETS.residuals(counted[1], target)
        residuals.weight[:], error = _weights(target, residuals.residual)
        errors.append(error)
        if error < (_FINE if done * work < least else _FAIR) or error > _PROGRESS * errors[-1 - _PATIENCE]:
            break
        _sweep(index, meter, residuals, window, bandit, work, random)
        review(bandit)
        block = block._replace(arcs=index.arcs[index.event])
    return block.arcs


def _weights(target: Doubles, residual: Doubles) -> tuple[Doubles, float]:
    """Weights under which the energy is about the sum of the targets' relative errors, and their mean."""
    weight, errors = np.zeros(TARGETS.width), []
    for row, cells in zip(TARGETS.rows, TARGETS.cells.values(), strict=True):
        if not target[cells].sum() >= 0:  # it is not aimed at
            continue
        total = max(target[cells].sum(), _NOISE)
        weight[cells] = 1 / (total * (target[cells] + total / max(int(np.count_nonzero(target[cells])), 1)))
        errors.append(np.sqrt(weight[cells] @ residual[cells] ** 2))
        weight[cells] *= row.weight / (errors[-1] + 0.02)
    return weight, float(np.mean(errors or 0))


@step
def _differ(index: EventIndex, a: int, b: int) -> bool:
    """Whether an exchange between two slots would change the log."""
    return bool(index.time[a] != index.time[b] and index.arcs[index.event[a]] != index.arcs[index.event[b]])


@step
def _clashes(index: EventIndex, event: int, once: int) -> bool:
    entries, place = index.entries, index.place[LANES * event + TIE]
    for way in (-1, 1):
        other = place + way
        while (
            once != Once.NOTHING and entries[other].number >= 0 and entries[other].time == entries[place].time
        ):
            if once == Once.TIE or entries[other].link == entries[place].link:
                return True
            other += way
    return False


@step
def _put(index: EventIndex, meter: Meter, event: int, time: int) -> None:
    shift_hours(index, meter.hours, event, time, meter.spare)
    for number in range(LANES * event, LANES * (event + 1)):
        slide(index, number, time)


@step
def _exchange(
    index: EventIndex, meter: Meter, residuals: Residuals, a: int, b: int, hopeful: bool
) -> tuple[float, int]:
    """Exchange the events of two slots if that lowers the energy. Return the gain and the work.

    The attempt ends as soon as it stops paying, unless `hopeful` that the dear statistics will repay it.
    """
    e, g, work = signed(index.event[a]), signed(index.event[b]), 0
    there, back = ((e, index.time[b]), (g, index.time[a])), ((g, index.time[b]), (e, index.time[a]))
    setting, scratch, change, once = meter.setting, meter.scratch, residuals.named, meter.setting.once
    clear(residuals)
    gain = 0.0
    for event, time in there:
        work += _MOVE_WORK
        for sign in (-1.0, 1.0):
            if sign > 0:
                work += move(index, meter, event, time, change)
            work += tally(index, setting, scratch, event, sign, change, long=NO, as_last=NO)
        gain = -cheap_rise(residuals)
        if gain <= 0 and not hopeful:
            break
    promising = (hopeful or gain > 0) and not (_clashes(index, e, once) or _clashes(index, g, once))
    for event, time in back:
        for sign in (1.0, -1.0):
            if sign < 0:
                _put(index, meter, event, time)
            if promising:
                work += tally(index, setting, scratch, event, sign, change, long=YES, as_last=NO)
                add_sums_of(index, setting, event, sign, change)
    gain -= dear_rise(residuals)
    if not promising or gain <= 0:
        return 0.0, work
    commit(residuals)
    for event, time in there:
        _put(index, meter, event, time)
    index.event[a], index.event[b], index.slot[e], index.slot[g] = g, e, b, a
    return gain, work


@hot
def _sweep(
    index: EventIndex,
    meter: Meter,
    residuals: Residuals,
    window: Ints,
    bandit: Bandit,
    work: int,
    random: RandomState,
) -> None:
    """Try exchanges until the work is spent."""
    usual, kept, cursor = 0.0, 0, below(random, len(window))
    while work > 0:
        arm = bandit.arms[bandit.draws[below(random, len(bandit.draws))]]
        if arm.focused:
            start = related(index, signed(bandit.lately[below(random, len(bandit.lately))]), random)
        else:
            start = cursor = (cursor + 1 + below(random, 16)) % len(window)
        a, b = propose(index, start, arm.way, random) if start >= 0 else (-1, -1)
        gain, spent = 0.0, 0
        if a >= 0 and 0 <= b < len(window) and window[a] == window[b] and _differ(index, a, b):
            gain, spent = _exchange(index, meter, residuals, a, b, arm.hopeful)
        work -= _PROPOSAL_WORK + spent
        arm.gain += gain
        arm.work += _PROPOSAL_WORK + spent
        arm.tries += 1
        if gain > usual:
            bandit.lately[kept % len(bandit.lately)] = b
            kept += 1
        usual += (gain > 0) * (2 * gain - usual) / 64
