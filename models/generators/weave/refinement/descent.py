"""Polishing: let two events exchange their times whenever that brings the rhythm nearer the real one."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.refinement import statistics
from tempoloom.models.generators.weave.refinement.event_index import THREADS, TIE, Strands, new_strands, slide
from tempoloom.models.generators.weave.refinement.motifs import tally
from tempoloom.models.generators.weave.refinement.proposals import Coach, new_coach, propose, related, review
from tempoloom.models.generators.weave.refinement.statistics import (
    COUNT_WORK,
    LONG_MOTIFS,
    SHORT_MOTIFS,
    STATISTICS,
    Meter,
    move,
    new_meter,
)
from tempoloom.models.generators.weave.residuals import Ledger, clear, commit, cost, new_ledger
from tempoloom.models.generators.weave.state import Once
from tempoloom.models.graph.arrays import Doubles, Index, Ints
from tempoloom.models.graph.random import Dice, below, new_dice

# Work is counted in beads looked at, and not in seconds, so that results are repeatable.
_PROPOSAL_WORK, _MOVE_WORK = 6, 60
_WORK = 2e8
"""What any network gets, up to the limit per event, unless its error falls to `_FINE` first."""
_MOST_WORK_PER_EVENT = 10_000
_WORK_PER_EVENT = 1200
"""Beyond `_WORK`, polishing goes on up to this much while the error is above `_FAIR`."""
_FINE, _FAIR = 0.015, 0.12
_ROUNDS = 40
_NOISE = 30
"""A family with fewer counts than this is judged as if it had so many."""


class Goal(NamedTuple):
    spans: Ints
    target: Doubles
    directed: bool
    closed: bool
    once: int


def polish(block: Block, period: Ints, goal: Goal, effort: float, rng: np.random.Generator) -> Index:
    """The arc for each slot. No event leaves its period. `effort` is the share of `_WORK` to use."""
    count, dice, coach = len(block.arcs), new_dice(rng), new_coach(len(block.arcs), rng)
    least = min(effort * _WORK, _MOST_WORK_PER_EVENT * count)
    work = int(max(least, _WORK_PER_EVENT * count) / _ROUNDS)
    # The order inside a timestamp means nothing, so it is drawn again before much is built on it.
    lasting = 1 + 2000 * count // work if np.mean(np.diff(block.time) == 0) > 0.05 else _ROUNDS
    for done in range(_ROUNDS):
        if done % lasting == 0:
            strands, totals = new_strands(block, goal.directed, rng), np.zeros(STATISTICS)
            meter = new_meter(strands, goal.spans, goal.directed, goal.closed)
            if not statistics.count(strands, meter, 4 * COUNT_WORK * count, totals):
                break
            ledger = new_ledger(totals - goal.target)
        ledger.weight[:], error = _weights(goal.target, ledger.excess)
        if error < (_FINE if done * work < least else _FAIR):
            break
        _sweep(strands, meter, ledger, period, goal.once, coach, work, dice)
        review(coach)
        block = block._replace(arcs=strands.arcs[strands.event])
    return block.arcs


def _weights(target: Doubles, excess: Doubles) -> tuple[Doubles, float]:
    """Weights under which the energy is about the sum of the families' relative errors, and their mean."""
    weight, errors = np.zeros(STATISTICS), []
    for family in statistics.FAMILIES:
        total = max(target[family].sum(), _NOISE)
        weight[family] = 1 / (
            total * (target[family] + total / max(int(np.count_nonzero(target[family])), 1))
        )
        errors.append(np.sqrt(weight[family] @ excess[family] ** 2))
        weight[family] /= errors[-1] + 0.02
    return weight, float(np.mean(errors))


@step
def _differ(strands: Strands, a: int, b: int) -> bool:
    """Whether an exchange between two slots would change the log."""
    return bool(
        strands.time[a] != strands.time[b]
        and strands.arcs[strands.event[a]] != strands.arcs[strands.event[b]]
    )


@step
def _clashes(strands: Strands, event: int, once: int) -> bool:
    beads, place = strands.beads, strands.place[THREADS * event + TIE]
    for way in (-1, 1):
        other = place + way
        while once != Once.NOTHING and beads[other].number >= 0 and beads[other].time == beads[place].time:
            if once == Once.TIE or beads[other].link == beads[place].link:
                return True
            other += way
    return False


@step
def _put(strands: Strands, event: int, time: int) -> None:
    for number in range(THREADS * event, THREADS * (event + 1)):
        slide(strands, number, time)


@step
def _exchange(
    strands: Strands, meter: Meter, ledger: Ledger, once: int, a: int, b: int, hopeful: bool
) -> tuple[float, int]:
    """Exchange the events of two slots if that lowers the energy. Give the gain and the work.

    The attempt ends as soon as it stops paying, unless `hopeful` that the long motifs will make up for it.
    """
    e, g, work = signed(strands.event[a]), signed(strands.event[b]), 0
    there, back = ((e, strands.time[b]), (g, strands.time[a])), ((g, strands.time[b]), (e, strands.time[a]))
    short, long = ledger.change[SHORT_MOTIFS:], ledger.change[LONG_MOTIFS:]
    clear(ledger)
    gain = 0.0
    for event, time in there:
        work += _MOVE_WORK
        for sign in (-1.0, 1.0):
            if sign > 0:
                work += move(strands, meter, event, time, ledger.change)
            work += tally(strands, meter.scratch, event, meter.short, meter.short, sign, short)
        gain = -cost(ledger, 0, LONG_MOTIFS)
        if gain <= 0 and not hopeful:
            break
    promising = (hopeful or gain > 0) and not (_clashes(strands, e, once) or _clashes(strands, g, once))
    for event, time in back:
        for sign in (1.0, -1.0):
            if sign < 0:
                _put(strands, event, time)
            if promising:
                work += tally(strands, meter.scratch, event, meter.long, meter.long, sign, long)
    gain -= cost(ledger, LONG_MOTIFS, STATISTICS)
    if not promising or gain <= 0:
        return 0.0, work
    commit(ledger)
    for event, time in there:
        _put(strands, event, time)
    strands.event[a], strands.event[b], strands.slot[e], strands.slot[g] = g, e, b, a
    return gain, work


@hot
def _sweep(
    strands: Strands,
    meter: Meter,
    ledger: Ledger,
    period: Ints,
    once: int,
    coach: Coach,
    work: int,
    dice: Dice,
) -> None:
    """Try exchanges until the work is spent."""
    usual, kept, cursor = 0.0, 0, below(dice, len(period))
    while work > 0:
        tactic = coach.tactics[coach.draws[below(dice, len(coach.draws))]]
        if tactic.focused:
            start = related(strands, signed(coach.lately[below(dice, len(coach.lately))]), dice)
        else:
            start = cursor = (cursor + 1 + below(dice, 16)) % len(period)
        a, b = propose(strands, start, tactic.way, dice) if start >= 0 else (-1, -1)
        gain, spent = 0.0, 0
        if a >= 0 and 0 <= b < len(period) and period[a] == period[b] and _differ(strands, a, b):
            gain, spent = _exchange(strands, meter, ledger, once, a, b, tactic.hopeful)
        work -= _PROPOSAL_WORK + spent
        tactic.gain += gain
        tactic.work += _PROPOSAL_WORK + spent
        tactic.tries += 1
        if gain > usual:
            coach.lately[kept % len(coach.lately)] = b
            kept += 1
        usual += (gain > 0) * (2 * gain - usual) / 64
