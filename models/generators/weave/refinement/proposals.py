"""Proposals for polishing: which two slots might exchange their events."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step
from tempoloom.models.generators.weave.refinement.event_index import THREADS, TIE, Strands, tie_strand
from tempoloom.models.graph.arrays import Ints, Records
from tempoloom.models.graph.random import Dice, below

SWAP, JOIN, APPROACH, CLOSE = range(4)
"""The ways to propose.

SWAP: exchange an event with another of its node or tie. JOIN, APPROACH: put it beside, or not far from,
such an event. CLOSE: where a node meets two others, fetch an event between those two.
"""
_WAYS = 4
_TACTIC = np.dtype(
    [("gain", "f8"), ("work", "f8"), ("tries", "f8"), ("way", "i4"), ("focused", "?"), ("hopeful", "?")],
    align=True,
)


class Coach(NamedTuple):
    """Which proposals pay differs from log to log, so each tactic is used as far as it has paid lately."""

    tactics: Records
    draws: Ints
    """Tactics, each as often as it is to be tried."""
    lately: Ints
    """Slots of recent large gains. A `focused` tactic starts near one of them."""


def new_coach(slots: int, rng: np.random.Generator) -> Coach:
    tactics = np.array([(0, 1, 1, *tactic) for tactic in np.ndindex(_WAYS, 2, 2)], _TACTIC)
    return Coach(tactics, np.arange(256) % len(tactics), rng.integers(slots, size=256))


def review(coach: Coach) -> None:
    """Share out the work by the cube of what each tactic gained for it, and leave a tenth for trying all."""
    tactics = coach.tactics
    merit = (tactics["gain"] / tactics["work"] + 1e-30) ** 3
    tries = np.cumsum((merit + 0.1 * merit.mean()) * tactics["tries"] / tactics["work"])
    coach.draws[:] = np.searchsorted(
        tries, (np.arange(len(coach.draws)) + 0.5) / len(coach.draws) * tries[-1]
    )
    for name in ("gain", "work", "tries"):
        tactics[name] *= 0.6


@step
def _stride(dice: Dice, octaves: int) -> int:
    """A step either way, with each octave of length as likely as the next."""
    least = 1 << below(dice, octaves)
    return (least + below(dice, least)) * (2 * below(dice, 2) - 1)


@step
def _slot_at(strands: Strands, strand: int, place: int) -> int:
    if not strands.starts[strand] < place < strands.starts[strand + 1]:
        return -1
    return int(strands.slot[strands.beads[place].number // THREADS])


@step
def related(strands: Strands, slot: int, dice: Dice) -> int:
    """The slot of a nearby event that shares a node or the tie, or -1."""
    number = THREADS * strands.event[slot] + below(dice, TIE + 1)
    return _slot_at(
        strands, strands.strand[number], strands.place[number] + _stride(dice, 1 + 3 * below(dice, 2))
    )


@step
def _closing(strands: Strands, slot: int, dice: Dice) -> int:
    """The slot of an event that would make a triangle with this one and a neighbour, or -1."""
    number = THREADS * strands.event[slot] + below(dice, 2)
    place = strands.place[number]
    other = place + _stride(dice, 1 + 2 * below(dice, 2))
    if _slot_at(strands, strands.strand[number], other) < 0:
        return -1
    strand = tie_strand(strands, strands.beads[place].link >> 1, strands.beads[other].link >> 1)
    if strand < 0:
        return -1
    low, high = strands.starts[strand] + 1, strands.starts[strand + 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if strands.beads[middle].time < strands.time[slot] else (low, middle)
    shift = _stride(dice, 1 + 4 * below(dice, 2))
    return _slot_at(strands, strand, low + shift - (shift > 0))


@step
def propose(strands: Strands, slot: int, way: int, dice: Dice) -> tuple[int, int]:
    """The slot of an event and the slot to put it in, starting from one slot. Either may not exist."""
    other = _closing(strands, slot, dice) if way == CLOSE else related(strands, slot, dice)
    if way == SWAP:
        return other, slot
    return other, slot + _stride(dice, 7 if way == APPROACH else 3)
