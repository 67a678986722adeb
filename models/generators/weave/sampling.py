"""Sampling: from a pattern to a network."""

from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.weave import clock, constraints
from tempoloom.models.generators.weave.block import cut_block, without_loops
from tempoloom.models.generators.weave.ordering.sequence import order
from tempoloom.models.generators.weave.refinement.descent import Goal, polish
from tempoloom.models.generators.weave.refinement.statistics import SHORT
from tempoloom.models.generators.weave.scale import cross, loose_plans, shrink
from tempoloom.models.generators.weave.state import Pattern
from tempoloom.models.generators.weave.wiring import annealing
from tempoloom.models.graph.arrays import Index, Ints, offsets, run_starts
from tempoloom.models.graph.events import Events
from tempoloom.models.parallel import in_parallel

_FULL_EFFORT_EVENTS = 400_000
"""Up to this size a second or two more is hardly felt, and is spent on closeness."""


class District(NamedTuple):
    """One weaving of a pattern. A network above scale 1 is made of several."""

    node: Index
    """Per end."""
    arcs: Index
    time: Ints


def draw(pattern: Pattern, scale: float, rng: np.random.Generator) -> Events:
    count = ceil(scale)
    effort = min(1, _FULL_EFFORT_EVENTS / (scale * len(pattern.arcs))) / count
    if count == 1:
        node, arcs, time = _weave(shrink(pattern, scale, rng), effort, rng)
        return Events(node[arcs].astype(np.int64), node[arcs ^ 1].astype(np.int64), time)
    districts, loose = [], []
    for district, plans in in_parallel(
        [partial(_district, pattern, scale / count, effort, own) for own in rng.spawn(count)]
    ):
        districts.append(district)
        loose.append(plans)
        progress.report("weaving districts", 0.9 * len(districts) / count)
    progress.report("joining districts", 0.9)
    return _join(districts, loose, len(pattern.community), rng)


def _district(
    pattern: Pattern, share: float, effort: float, rng: np.random.Generator
) -> tuple[District, Ints]:
    """A district, and the plans that it can spare for joining."""
    pattern = shrink(pattern, share, rng)
    district = _weave(pattern, effort, rng)
    return district, loose_plans(pattern, district.arcs, annealing.closure(pattern, district.node), rng)


def _weave(pattern: Pattern, effort: float, rng: np.random.Generator) -> District:
    """`effort` is this district's share of the work that a network gets beyond what its size calls for."""
    with progress.span(0, 0.4):
        node, arcs = constraints.settle(pattern, annealing.wire(pattern, effort, rng), rng)
    placed = offsets(arcs >= 0)
    pattern = pattern._replace(
        arcs=arcs[arcs >= 0],
        time=clock.blur(pattern.time, rng)[arcs >= 0],
        epochs=np.unique(placed[pattern.epochs]),
        blocks=placed[pattern.blocks],
    )
    tasks = [
        partial(_arrange, pattern, node, k, effort, own)
        for k, own in enumerate(rng.spawn(len(pattern.spans)))
    ]
    parts = []
    progress.report("ordering events", 0.4)
    for part in in_parallel(tasks):
        parts.append(part)
        progress.report("ordering events", 0.4 + 0.6 * len(parts) / len(tasks))
    return District(node, *map(np.concatenate, zip(*parts, strict=True)))


def _arrange(
    pattern: Pattern, node: Index, k: int, effort: float, rng: np.random.Generator
) -> tuple[Index, Ints]:
    """Order and polish one block. Give its arcs and their times."""
    start, stop = pattern.blocks[k : k + 2]
    if start == stop:
        return pattern.arcs[:0], pattern.time[:0]
    block, ends = cut_block(pattern.arcs, pattern.time, node, pattern.epochs, start, stop)
    once, events = int(pattern.once), len(pattern.arcs)
    gaps = pattern.rhythm[k] * (pattern.spans[k, SHORT] == pattern.short)  # else their bins are other ones
    block = block._replace(
        arcs=order(block, int(pattern.short), pattern.lags, once, pattern.critic, gaps, rng)
    )
    period = (start + block.epochs[:-1]) * clock.PERIODS // events
    fences = block.time[block.epochs[run_starts(period)[:-1]]]
    block = constraints.separate(block, once)
    tied, slots = without_loops(block)
    if len(slots) and tied.time[0] < tied.time[-1]:
        period = np.searchsorted(fences, tied.time, side="right")
        goal = Goal(pattern.spans[k], pattern.rhythm[k], bool(pattern.directed), pattern.closed, once)
        block.arcs[slots] = polish(tied, period, goal, effort * (stop - start) / events, rng)
    return ends[block.arcs].astype(np.int32), block.time + pattern.time[start]


def _join(districts: list[District], loose: list[Ints], node_count: int, rng: np.random.Generator) -> Events:
    """Number the districts' nodes apart, cross their loose ties, and merge their events."""
    first_end = offsets(np.array([len(district.node) for district in districts]))
    node = np.concatenate([district.node + np.int64(k * node_count) for k, district in enumerate(districts)])
    likeness = np.hstack([_likeness(*pair) for pair in zip(districts, loose, strict=True)])
    home = np.repeat(np.arange(len(districts)), [len(plans) for plans in loose])
    ends = ((first_end[home] + 2 * np.concatenate(loose))[:, None] + np.arange(2)).ravel()
    node[ends] = cross(node[ends], home, list(likeness), rng)
    arcs = np.concatenate([district.arcs + np.int32(first_end[k]) for k, district in enumerate(districts)])
    time = np.concatenate([district.time for district in districts])
    districts.clear()
    arcs = arcs[np.argsort(time)]
    time.sort()
    return Events(node[arcs], node[arcs ^ 1], time)


def _likeness(district: District, plans: Ints) -> Ints:
    """[key, plan]: when it begins, and its events in each direction."""
    begins = np.full(len(district.node) // 2, district.time[-1])
    np.minimum.at(begins, district.arcs >> 1, district.time)
    sent = np.bincount(district.arcs, minlength=len(district.node))
    return np.array([begins[plans], sent[2 * plans], sent[2 * plans + 1]])
