"""Keeping to the hard rules within a cycle, in ways that cost less closeness than mending it would."""

import numpy as np

from tempoloom.models.generators.hard_rules import is_once_at_a_time
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.state import Once, Side, Sides, Summary
from tempoloom.models.graph.arrays import Index, Ints, grouped, offsets, run_numbers, run_starts, sort_runs
from tempoloom.models.graph.ties import tie_keys

_DENSE = 4
"""The most pairs per end at which the free pairs are listed. More would take more memory."""


def find_once(arcs: Index, time: Ints) -> Once:
    """What the events never do twice in one timestamp, but for a few strays."""
    if is_once_at_a_time(arcs >> 1, time):
        return Once.TIE
    return Once.ARC if is_once_at_a_time(arcs, time) else Once.NOTHING


def _tangles(node: Index, side: Sides) -> Ints:
    """The plans that repeat an earlier plan's pair, or are loops by mistake."""
    keys = tie_keys(node[::2], node[1::2])
    wrong = (node[::2] == node[1::2]) & (side[::2] != Side.LOOP)
    if wrong.any() or not np.diff(np.sort(keys)).all():
        proper = np.flatnonzero(~wrong)
        wrong[:] = True
        wrong[proper[np.unique(keys[proper], return_index=True)[1]]] = False
    return np.flatnonzero(wrong)


def settle(summary: Summary, node: Index, rng: np.random.Generator) -> tuple[Index, Index]:
    """Resolve the loops and double ties that no swap could undo. Return the nodes and each event's arc.

    Such a plan moves to other nodes of the same sides. If no pair is free, it joins the plan that has its
    pair, or, in a log that never repeats an arc, its events get the arc -1.
    """
    side, node = summary.side, node.copy()
    tangles = _tangles(node, side)
    if not len(tangles):
        return node, summary.arcs
    choices = {kind: np.unique(node[side == kind]) for kind in Side}
    for _ in range(40):
        ends = 2 * tangles + rng.integers(2, size=len(tangles))
        for kind, nodes in choices.items():
            moving = ends[side[ends] == kind]
            node[moving] = rng.choice(nodes, len(moving))
            if kind == Side.LOOP:
                node[moving ^ 1] = node[moving]
        tangles = _tangles(node, side)
        if not len(tangles):
            return node, summary.arcs
    # Chance fails only where nearly all pairs are taken, so that the free ones can be listed.
    first, second = choices[Side.FIRST], choices[Side.FIRST if summary.closed else Side.SECOND]
    if len(first) * len(second) <= _DENSE * len(node):
        pairs = np.column_stack([first.repeat(len(second)), np.tile(second, len(first))])
        pairs = pairs[pairs[:, 0] < pairs[:, 1]] if summary.closed else pairs
        free = rng.permutation(pairs[~np.isin(tie_keys(*pairs.T), tie_keys(node[::2], node[1::2]))])
        moving = tangles[side[2 * tangles] != Side.LOOP][: len(free)]
        node.reshape(-1, 2)[moving] = free[: len(moving)]
        tangles = _tangles(node, side)
    loops = 2 * tangles[(node[2 * tangles] == node[2 * tangles + 1]) & (side[2 * tangles] != Side.LOOP)]
    nodes = choices[Side.FIRST]
    node[loops] = nodes[(np.searchsorted(nodes, node[loops]) + 1) % len(nodes)]
    _, oldest, same = np.unique(tie_keys(node[::2], node[1::2]), return_index=True, return_inverse=True)
    host = 2 * oldest[same].repeat(2)
    merged = host + (node != node[host]) * bool(summary.directed)
    if np.bincount(summary.arcs).max() == 1:
        merged[host >> 1 != np.arange(len(node)) >> 1] = -1
    return node, sort_runs(merged[summary.arcs], summary.epochs)


def separate(block: Block, once: int) -> Block:
    """Move events that break the `once` rule to their tie's nearest free timestamps, or drop them."""
    if once == Once.NOTHING:
        return block
    starts, shift = run_starts(block.time), int(once == Once.TIE)
    block = block._replace(arcs=_within(block.arcs, shift, len(starts) - 1))
    key = block.arcs >> shift
    order = grouped(key)
    key, stamp = key[order].astype(np.int64), run_numbers(starts)[order]
    if np.diff(key << 32 | stamp).all():
        return block
    runs = run_starts(key)
    rank, size = np.arange(len(key)) - runs[run_numbers(runs)], np.diff(runs)[run_numbers(runs)]
    # A run's stamps rise strictly when stamp - rank never falls. The key in the high bits parts the runs.
    floor = np.maximum.accumulate((key << 32) + stamp - rank) - (key << 32)
    stamp = np.minimum(floor, len(starts) - 1 - size) + rank
    kept = np.flatnonzero(stamp >= 0)
    kept = kept[grouped(stamp[kept])]
    return block._replace(arcs=block.arcs[order[kept]], time=block.time[starts[stamp[kept]]])


def _within(arcs: Index, shift: int, stamps: int) -> Index:
    """The arcs once a tie, or an arc, with more events than there are timestamps has handed some on."""
    counts = np.bincount(arcs >> shift)
    if counts.max() <= stamps:
        return arcs
    order = grouped(arcs >> shift)
    rank = np.arange(len(arcs)) - offsets(counts)[arcs[order] >> shift]
    surplus, hosts = order[rank >= stamps], order[rank == 0]
    hosts = hosts[np.argsort(-counts[arcs[hosts] >> shift], kind="stable")]
    room = offsets(np.maximum(stamps - counts[arcs[hosts] >> shift], 0))
    taken, arcs = np.arange(min(len(surplus), room[-1])), arcs.copy()
    arcs[surplus[taken]] = arcs[hosts[np.searchsorted(room, taken, side="right") - 1]]
    return arcs
