"""Proposals for refinement: which two slots might exchange their events."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import step
from tempoloom.models.generators.weave.refinement.event_index import LANES, TIE, EventIndex, tie_lane
from tempoloom.models.graph.arrays import Ints, Records
from tempoloom.models.graph.random import RandomState, below

SWAP, JOIN, APPROACH, CLOSE = range(4)
"""The ways to propose.

SWAP: exchange an event with another of its node or tie. JOIN, APPROACH: put it beside, or not far from,
such an event. CLOSE: where a node meets two others, fetch an event between those two.
"""
_WAYS = 4
_ARM = np.dtype(
    [("gain", "f8"), ("work", "f8"), ("tries", "f8"), ("way", "i4"), ("focused", "?"), ("hopeful", "?")],
    align=True,
)


class Bandit(NamedTuple):
    """Which proposals pay differs from log to log, so each arm is used as far as it has paid lately."""

    arms: Records
    draws: Ints
    """Arms, each as often as it is to be tried."""
    lately: Ints
    """Slots of recent large gains. A `focused` arm starts near one of them."""


def new_bandit(slots: int, rng: np.random.Generator) -> Bandit:
    arms = np.array([(0, 1, 1, *arm) for arm in np.ndindex(_WAYS, 2, 2)], _ARM)
    return Bandit(arms, np.arange(256) % len(arms), rng.integers(slots, size=256))


def review(bandit: Bandit) -> None:
    """Share out the work by the cube of what each arm gained for it, and leave a tenth for trying all."""
    arms = bandit.arms
    merit = (arms["gain"] / arms["work"] + 1e-30) ** 3
    tries = np.cumsum((merit + 0.1 * merit.mean()) * arms["tries"] / arms["work"])
    bandit.draws[:] = np.searchsorted(
        tries, (np.arange(len(bandit.draws)) + 0.5) / len(bandit.draws) * tries[-1]
    )
    for name in ("gain", "work", "tries"):
        arms[name] *= 0.6


@step
def _stride(random: RandomState, octaves: int) -> int:
    """A step either way, with each octave of length as likely as the next."""
    least = 1 << below(random, octaves)
    return (least + below(random, least)) * (2 * below(random, 2) - 1)


@step
def _slot_at(index: EventIndex, lane: int, place: int) -> int:
    if not index.starts[lane] < place < index.starts[lane + 1]:
        return -1
    return int(index.slot[index.entries[place].number // LANES])


@step
def related(index: EventIndex, slot: int, random: RandomState) -> int:
    """The slot of a nearby event that shares a node or the tie, or -1."""
    number = LANES * index.event[slot] + below(random, TIE + 1)
    return _slot_at(
        index, index.lane_of[number], index.place[number] + _stride(random, 1 + 3 * below(random, 2))
    )


@step
def _closing(index: EventIndex, slot: int, random: RandomState) -> int:
    """The slot of an event that would make a triangle with this one and a neighbour, or -1."""
    number = LANES * index.event[slot] + below(random, 2)
    place = index.place[number]
    other = place + _stride(random, 1 + 2 * below(random, 2))
    if _slot_at(index, index.lane_of[number], other) < 0:
        return -1
    lane = tie_lane(index, index.entries[place].link >> 1, index.entries[other].link >> 1)
    if lane < 0:
        return -1
    low, high = index.starts[lane] + 1, index.starts[lane + 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if index.entries[middle].time < index.time[slot] else (low, middle)
    shift = _stride(random, 1 + 4 * below(random, 2))
    return _slot_at(index, lane, low + shift - (shift > 0))


@step
def propose(index: EventIndex, slot: int, way: int, random: RandomState) -> tuple[int, int]:
    """The slot of an event and the slot to put it in, starting from one slot. Either may not exist."""
    other = _closing(index, slot, random) if way == CLOSE else related(index, slot, random)
    if way == SWAP:
        return other, slot
    return other, slot + _stride(random, 7 if way == APPROACH else 3)
