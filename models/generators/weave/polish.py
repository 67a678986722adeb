"""Polishing: let two events exchange their times whenever that brings the rhythm nearer the real one."""

import numpy as np

from tempoloom.models.compiled import hot, step
from tempoloom.models.generators.weave import rhythm
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.ledger import Ledger, clear, commit, cost, new_ledger
from tempoloom.models.generators.weave.motifs import tally
from tempoloom.models.generators.weave.pattern import Once
from tempoloom.models.generators.weave.primitives import Dice, Doubles, Index, below, new_dice, uniform
from tempoloom.models.generators.weave.rhythm import (
    LONG_MOTIFS,
    SHORT_MOTIFS,
    STATISTICS,
    Meter,
    move,
    new_meter,
)
from tempoloom.models.generators.weave.strands import THREADS, TIE, Strands, new_strands, slide
from tempoloom.models.log import Ints

TUNE = dict(work=300, base=2e8, steps=24, open=0.15, gap=0.5, focus=0.3)
_PROPOSAL_WORK = 120
"""A proposal's fixed cost, in the unit of all work here: one bead looked at."""
_COUNT_WORK = 1000
"""Per event. Spans are shortened until the real motifs can be counted with this much."""
_NOISE = 30
STATS = np.zeros((8, 4))


def measure(
    block: Block, spans: Ints, directed: bool, closed: bool, rng: np.random.Generator
) -> tuple[Ints, Doubles]:
    """The spans at which a real block is measured, and its statistics. Spans of -1 leave motifs out."""
    strands = new_strands(block, directed, rng)
    while True:
        totals = np.zeros(STATISTICS)
        if rhythm.count(
            strands, new_meter(strands, spans, directed, closed), _COUNT_WORK * len(block.arcs), totals
        ):
            return spans, totals
        # Once the span is shorter than any gap, only simultaneous events are left to blame.
        gaps = np.diff(block.time)
        shorter = spans.max() // 4 if (gaps[gaps > 0] <= spans.max()).any() else -1
        spans = np.minimum(spans, shorter)


def polish(
    block: Block,
    period: Ints,
    spans: Ints,
    target: Doubles,
    directed: bool,
    closed: bool,
    once: int,
    effort: float,
    rng: np.random.Generator,
) -> Index:
    """The arc for each slot. No event leaves its period."""
    count, dice = len(block.arcs), new_dice(rng)
    work = min(TUNE["work"] * count + effort * TUNE["base"], 50_000 * count)
    simultaneous = np.mean(np.diff(block.time) == 0) > 0.05
    cursor, lately, since = 0, np.full(256, -1, np.int32), np.inf
    for _ in range(TUNE["steps"]):
        # The order inside a timestamp means nothing, so it is drawn again before much is built on it.
        if since == np.inf or (simultaneous and since > 2000 * count):
            strands = new_strands(block, directed, rng)
            meter, totals, since = new_meter(strands, spans, directed, closed), np.zeros(STATISTICS), 0
            if not rhythm.count(strands, meter, 4 * _COUNT_WORK * count, totals):
                break
            ledger = new_ledger(totals - target, np.zeros(STATISTICS))
        ledger.weight[:], error = _weights(target, ledger.excess)
        TUNE.setdefault("trace", []).append(round(error, 3))
        if error < 0.01:
            break
        cursor = _sweep(
            strands,
            meter,
            ledger,
            period,
            once,
            lately,
            cursor,
            int(work / TUNE["steps"]),
            TUNE["open"],
            TUNE["focus"],
            STATS,
            dice,
        )
        since += work / TUNE["steps"]
        block = block._replace(arcs=strands.arcs[strands.event])
    return block.arcs


def _weights(target: Doubles, excess: Doubles) -> tuple[Doubles, float]:
    """Weights under which the energy is about the sum of the families' relative errors, and their mean."""
    weight, errors = np.zeros(STATISTICS), []
    for family in rhythm.FAMILIES:
        total = max(target[family].sum(), _NOISE)
        weight[family] = 1 / (total * (target[family] + total / max(np.count_nonzero(target[family]), 1)))
        errors.append(np.sqrt(weight[family] @ excess[family] ** 2))
        weight[family] /= errors[-1] + 0.02
    weight[: rhythm.SHORT_TURNS] *= TUNE["gap"]
    return weight, float(np.mean(errors))


@step
def _stride(dice: Dice, octaves: int) -> int:
    """A step either way, with each octave of length as likely as the next."""
    least = 1 << below(dice, octaves)
    return (least + below(dice, least)) * (2 * below(dice, 2) - 1)


@step
def _destination(strands: Strands, slot: int, way: int, dice: Dice) -> int:
    """A slot near this one, or at or near an event that shares a node or the tie. It may not exist."""
    if way == 0:
        return slot + _stride(dice, np.int64(9))
    number = THREADS * strands.event[slot] + below(dice, TIE + 1)
    place, strand = strands.place[number] + _stride(dice, 1 + 3 * below(dice, 2)), strands.strand[number]
    if not strands.starts[strand] < place < strands.starts[strand + 1]:
        return -1
    anchor = np.int64(strands.slot[strands.beads[place].number // THREADS])
    return anchor if way == 1 else anchor + _stride(dice, np.int64(3 if way == 2 else 7))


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

    Motifs at the long span are dear, so they are counted only if the rest gains, or if `hopeful`.
    """
    e, g, work = np.int64(strands.event[a]), np.int64(strands.event[b]), 0
    there, back = ((e, strands.time[b]), (g, strands.time[a])), ((g, strands.time[b]), (e, strands.time[a]))
    short, long = ledger.change[SHORT_MOTIFS:], ledger.change[LONG_MOTIFS:]
    clear(ledger, 0, STATISTICS)
    for event, time in there:
        work += tally(strands, meter.scratch, event, meter.short, meter.short, -1.0, short)
        move(strands, meter, event, time, ledger.change)
        work += tally(strands, meter.scratch, event, meter.short, meter.short, 1.0, short)
    gain = -cost(ledger, 0, LONG_MOTIFS)
    promising = (hopeful or gain > 0) and not (_clashes(strands, e, once) or _clashes(strands, g, once))
    for event, time in back:
        if promising:
            work += tally(strands, meter.scratch, event, meter.long, meter.long, 1.0, long)
        _put(strands, event, time)
        if promising:
            work += tally(strands, meter.scratch, event, meter.long, meter.long, -1.0, long)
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
    lately: Index,
    cursor: int,
    work: int,
    hope: float,
    focus: float,
    stats: Doubles,
    dice: Dice,
) -> int:
    """Try exchanges, slot after slot, until the work is spent. Give the slot to go on from."""
    usual, kept = 0.0, 0
    while work > 0:
        work -= 4
        a = np.int64(lately[below(dice, len(lately))]) if uniform(dice) < focus else -1
        focused = a >= 0
        if focused:
            a = _destination(strands, a, np.int64(1), dice)
        else:
            a = cursor = (cursor + 1 + below(dice, 16)) % len(period)
        way = below(dice, 4)
        b = _destination(strands, a, way, dice) if a >= 0 else -1
        if not 0 <= b < len(period) or period[a] != period[b] or strands.time[a] == strands.time[b]:
            continue
        if strands.arcs[strands.event[a]] == strands.arcs[strands.event[b]]:
            continue
        hopeful = uniform(dice) < hope
        gain, spent = _exchange(strands, meter, ledger, once, a, b, hopeful)
        work -= _PROPOSAL_WORK + spent
        for k in (way, 4 + focused, 6 + hopeful):
            stats[k, 0] += 1
            stats[k, 1] += gain > 0
            stats[k, 2] += gain
            stats[k, 3] += _PROPOSAL_WORK + spent
        if gain > 0:
            if gain > usual:
                lately[kept % len(lately)] = b
                kept += 1
            usual += (2 * gain - usual) / 64
    return cursor
