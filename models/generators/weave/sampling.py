"""Sampling: from a summary to a network."""

from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.weave import clock, constraints
from tempoloom.models.generators.weave.block import cut_block, without_loops
from tempoloom.models.generators.weave.ordering.sequence import order
from tempoloom.models.generators.weave.refinement.descent import Goal, refine
from tempoloom.models.generators.weave.refinement.statistics import SHORT
from tempoloom.models.generators.weave.scale import cross, loose_plans, shrink
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.generators.weave.wiring import annealing
from tempoloom.models.graph.arrays import Index, Ints, offsets, run_starts
from tempoloom.models.graph.events import Events
from tempoloom.models.parallel import in_parallel

_FULL_EFFORT_EVENTS = 400_000
"""Up to this size a second or two more is hardly felt, and is spent on closeness."""


class Replica(NamedTuple):
    """One weaving of a summary. A network above scale 1 is made of several."""

    node: Index
    """Per end."""
    arcs: Index
    time: Ints


def draw(summary: Summary, scale: float, rng: np.random.Generator) -> Events:
    count = ceil(scale)
    effort = min(1, _FULL_EFFORT_EVENTS / (scale * len(summary.arcs))) / count
    if count == 1:
        node, arcs, time = _weave(shrink(summary, scale, rng), effort, rng)
        return Events(node[arcs].astype(np.int64), node[arcs ^ 1].astype(np.int64), time)
    replicas, loose = [], []
    for replica, plans in in_parallel(
        [partial(_replica, summary, scale / count, effort, own) for own in rng.spawn(count)]
    ):
        replicas.append(replica)
        loose.append(plans)
        progress.report("weaving replicas", 0.9 * len(replicas) / count)
    progress.report("joining replicas", 0.9)
    return _join(replicas, loose, len(summary.community), rng)


def _replica(summary: Summary, share: float, effort: float, rng: np.random.Generator) -> tuple[Replica, Ints]:
    """A replica, and the plans that it can spare for joining."""
    summary = shrink(summary, share, rng)
    replica = _weave(summary, effort, rng)
    return replica, loose_plans(summary, replica.arcs, annealing.closure(summary, replica.node), rng)


def _weave(summary: Summary, effort: float, rng: np.random.Generator) -> Replica:
    """`effort` is this replica's share of the work that a network gets beyond what its size calls for."""
    with progress.span(0, 0.4):
        node, arcs = constraints.settle(summary, annealing.wire(summary, effort, rng), rng)
    placed = offsets(arcs >= 0)
    summary = summary._replace(
        arcs=arcs[arcs >= 0],
        time=clock.blur(summary.time, rng)[arcs >= 0],
        epochs=np.unique(placed[summary.epochs]),
        blocks=placed[summary.blocks],
    )
    tasks = [
        partial(_arrange, summary, node, k, effort, own)
        for k, own in enumerate(rng.spawn(len(summary.spans)))
    ]
    parts = []
    progress.report("ordering events", 0.4)
    for part in in_parallel(tasks):
        parts.append(part)
        progress.report("ordering events", 0.4 + 0.6 * len(parts) / len(tasks))
    return Replica(node, *map(np.concatenate, zip(*parts, strict=True)))


def _arrange(
    summary: Summary, node: Index, k: int, effort: float, rng: np.random.Generator
) -> tuple[Index, Ints]:
    """Order and refine one block. Return its arcs and their times."""
    start, stop = summary.blocks[k : k + 2]
    if start == stop:
        return summary.arcs[:0], summary.time[:0]
    block, ends = cut_block(summary.arcs, summary.time, node, summary.epochs, start, stop)
    once, events = int(summary.once), len(summary.arcs)
    gaps = summary.timing[k] * (summary.spans[k, SHORT] == summary.short)  # else their bins are other ones
    block = block._replace(
        arcs=order(block, int(summary.short), summary.lags, once, summary.choice_model, gaps, rng)
    )
    window = (start + block.epochs[:-1]) * clock.WINDOWS // events
    fences = block.time[block.epochs[run_starts(window)[:-1]]]
    block = constraints.separate(block, once)
    tied, slots = without_loops(block)
    if len(slots) and tied.time[0] < tied.time[-1]:
        window = np.searchsorted(fences, tied.time, side="right")
        goal = Goal(summary.spans[k], summary.timing[k], bool(summary.directed), summary.closed, once)
        block.arcs[slots] = refine(tied, window, goal, effort * (stop - start) / events, rng)
    return ends[block.arcs].astype(np.int32), block.time + summary.time[start]


def _join(replicas: list[Replica], loose: list[Ints], node_count: int, rng: np.random.Generator) -> Events:
    """Number the replicas' nodes apart, cross their loose ties, and merge their events."""
    first_end = offsets(np.array([len(replica.node) for replica in replicas]))
    node = np.concatenate([replica.node + np.int64(k * node_count) for k, replica in enumerate(replicas)])
    likeness = np.hstack([_likeness(*pair) for pair in zip(replicas, loose, strict=True)])
    home = np.repeat(np.arange(len(replicas)), [len(plans) for plans in loose])
    ends = ((first_end[home] + 2 * np.concatenate(loose))[:, None] + np.arange(2)).ravel()
    node[ends] = cross(node[ends], home, list(likeness), rng)
    arcs = np.concatenate([replica.arcs + np.int32(first_end[k]) for k, replica in enumerate(replicas)])
    time = np.concatenate([replica.time for replica in replicas])
    replicas.clear()
    arcs = arcs[np.argsort(time)]
    time.sort()
    return Events(node[arcs], node[arcs ^ 1], time)


def _likeness(replica: Replica, plans: Ints) -> Ints:
    """[key, plan]: when it begins, and its events in each direction."""
    begins = np.full(len(replica.node) // 2, replica.time[-1])
    np.minimum.at(begins, replica.arcs >> 1, replica.time)
    sent = np.bincount(replica.arcs, minlength=len(replica.node))
    return np.array([begins[plans], sent[2 * plans], sent[2 * plans + 1]])
