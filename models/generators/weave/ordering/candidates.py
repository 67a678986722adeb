"""Candidates for the next event.

Scoring every owed event would be too slow, so a few are proposed: from ties and nodes that acted a
likely number of events ago, and at random. Each is weighted by the inverse of its chance to be proposed.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import signed, step, unsigned
from tempoloom.models.generators.weave.bits import quick_log2
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.ordering.features import (
    FEATURE,
    FEATURES,
    RECEIVES,
    SENDS,
    History,
    describe,
)
from tempoloom.models.generators.weave.state import Once
from tempoloom.models.graph.arrays import Index, Ints, Records, Singles, grouped, offsets
from tempoloom.models.graph.random import RandomState, below, new_random_state, uniform

LAGS = 2048
_BY_TIE, _BY_NODE = 0, 1
_TIE_DRAWS, _NODE_DRAWS, _BLIND_DRAWS = 10, 8, 3
WIDTH = 1 + 2 * _TIE_DRAWS + _NODE_DRAWS + _BLIND_DRAWS


class Pool(NamedTuple):
    """Lists of owed events: one per node and role, and a last one of all. A draw drops spent ones."""

    events: Index
    starts: Ints
    sizes: Index


class Proposer(NamedTuple):
    pool: Pool
    chances: Singles
    """[by tie or node, lag]"""
    quantiles: Index
    """The same as lags, at even steps of cumulative chance."""
    once: int
    random: RandomState


class Candidates(NamedTuple):
    """Rows for candidates. `features` and `flat` are the same memory."""

    arcs: Index
    priors: Singles
    features: Records
    flat: Singles


def usual_lags(block: Block) -> Singles:
    """How many events ago a tie that acts had last acted, and else one of its nodes: two histograms."""
    by_tie = _lags(block.arcs >> 1, 1)
    by_node = (
        _lags(block.node[np.column_stack([block.arcs, block.arcs ^ 1]).ravel()], 2).reshape(-1, 2).min(axis=1)
    )
    octave = np.log2(np.arange(1, LAGS)).astype(np.int64)
    chances = np.zeros((2, LAGS), np.float32)
    for row, lags in ((_BY_TIE, by_tie), (_BY_NODE, by_node[by_node < by_tie])):
        counts = np.bincount(octave[lags[(lags > 0) & (lags < LAGS)] - 1], minlength=octave[-1] + 1) + 1
        chances[row, 1:] = (counts / counts.sum())[octave] / 2**octave
    return chances


def _lags(keys: Index, per_slot: int) -> Ints:
    order = grouped(keys)
    lags = np.full(len(keys), LAGS)
    lags[order[1:]] = np.where(np.diff(keys[order]) == 0, np.diff(order // per_slot), LAGS)
    return lags


def new_candidates(rows: int) -> Candidates:
    features = np.zeros(rows, FEATURE)
    return Candidates(
        np.zeros(rows, np.int32), np.zeros(rows, np.float32), features, features.view(np.float32)
    )


def new_proposer(block: Block, lags: Singles, once: int, rng: np.random.Generator) -> Proposer:
    owners = np.concatenate([2 * block.node[block.arcs] + SENDS, 2 * block.node[block.arcs ^ 1] + RECEIVES])
    sizes = np.append(np.bincount(owners, minlength=2 * block.node_count), len(block.arcs))
    pool = Pool(np.empty(sizes.sum(), np.int32), offsets(sizes), np.zeros(len(sizes), np.int32))
    steps = (np.arange(4 * LAGS) + 0.5) / (4 * LAGS)
    quantiles = np.array([np.searchsorted(np.cumsum(row), steps) for row in lags], np.int32)
    return Proposer(pool, lags, quantiles, once, new_random_state(rng))


@step
def open_epoch(block: Block, history: History, pool: Pool, start: int, stop: int) -> None:
    for event in range(stop - 1, start - 1, -1):
        arc = block.arcs[event]
        source, target = block.node[arc], block.node[arc ^ 1]
        history.nodes[source].arcs += history.arcs[arc].owed == 0
        history.arcs[arc].first = event
        history.arcs[arc].owed += 1
        history.nodes[source].owed[SENDS] += 1
        history.nodes[target].owed[RECEIVES] += 1
        pool.sizes[2 * source + SENDS] = pool.sizes[2 * target + RECEIVES] = pool.sizes[-1] = 0
    for event in range(start, stop):
        source, target = block.node[block.arcs[event]], block.node[block.arcs[event] ^ 1]
        for owner in (2 * source + SENDS, 2 * target + RECEIVES, len(pool.sizes) - 1):
            pool.events[pool.starts[owner] + pool.sizes[owner]] = event
            pool.sizes[owner] += 1


@step
def draw_owed(block: Block, history: History, proposer: Proposer, owner: int) -> int:
    """The arc of a random owed event from one list of the pool."""
    pool = proposer.pool
    while True:
        place = pool.starts[owner] + below(proposer.random, pool.sizes[owner])
        event = pool.events[place]
        arc = block.arcs[event]
        if event < history.arcs[arc].first + history.arcs[arc].owed:
            return int(arc)
        pool.sizes[owner] -= 1
        pool.events[place] = pool.events[pool.starts[owner] + pool.sizes[owner]]


@step
def _nominate(
    history: History, once: int, candidates: Candidates, first: int, stop: int, arc: int, slot: int
) -> int:
    """Add an arc to the rows from first to stop, if it is owed, allowed and new. Return the new stop."""
    if history.arcs[arc].owed == 0:
        return stop
    if once != Once.NOTHING and history.arcs[arc].time == history.time[slot]:
        return stop
    if once == Once.TIE and history.arcs[arc ^ 1].time == history.time[slot]:
        return stop
    for row in range(first, stop):
        if candidates.arcs[row] == arc:
            return stop
    candidates.arcs[stop] = arc
    return stop + 1


@step
def propose(
    block: Block,
    history: History,
    proposer: Proposer,
    candidates: Candidates,
    past: Index,
    slot: int,
    first: int,
    stop: int,
) -> int:
    """Add candidates to the rows from first to stop. Return the new stop."""
    quantiles, shift = proposer.quantiles, uniform(proposer.random)
    for draw in range(_TIE_DRAWS):
        then = slot - quantiles[_BY_TIE, int((draw + shift) * (4 * LAGS / _TIE_DRAWS))]
        if then >= 0 and max(history.arcs[past[then]].slot, history.arcs[past[then] ^ 1].slot) == then:
            for direction in range(2):
                stop = _nominate(
                    history, proposer.once, candidates, first, stop, past[then] ^ direction, slot
                )
    turn = below(proposer.random, 4)
    for draw in range(_NODE_DRAWS):
        then = slot - quantiles[_BY_NODE, int((draw + shift) * (4 * LAGS / _NODE_DRAWS))]
        if then < 0:
            break
        node, role = signed(block.node[past[then] ^ (draw + turn) & 1]), (draw + turn) >> 1 & 1
        if not history.nodes[node].owed[role]:
            role ^= 1
        if history.nodes[node].slot == then and history.nodes[node].owed[role]:
            arc = draw_owed(block, history, proposer, 2 * node + role)
            stop = _nominate(history, proposer.once, candidates, first, stop, arc, slot)
    for _ in range(_BLIND_DRAWS):
        arc = draw_owed(block, history, proposer, 2 * len(history.nodes))
        stop = _nominate(history, proposer.once, candidates, first, stop, arc, slot)
    return stop


@step
def _prior(block: Block, history: History, proposer: Proposer, arc: int, slot: int, last: int) -> float:
    """The logarithm of an arc's owed events over its chance to be proposed."""
    owed = history.arcs[arc].owed
    chance = _BLIND_DRAWS * owed / (last + 1 - slot)
    for role in (SENDS, RECEIVES):
        node = history.nodes[block.node[arc ^ role]]
        if slot - node.slot < LAGS:
            draws = (
                _NODE_DRAWS / (4 if node.owed[role ^ 1] else 2) * proposer.chances[_BY_NODE, slot - node.slot]
            )
            chance += draws * owed / node.owed[role]
    chance /= 1 + chance / 2  # repeated draws add nothing
    lag = slot - max(history.arcs[arc].slot, history.arcs[arc ^ 1].slot)
    if lag < LAGS:
        chance += (1 - chance) * min(_TIE_DRAWS * proposer.chances[_BY_TIE, lag], 1.0)
    return float(0.693 * quick_log2(owed / min(chance, 1.0)))


@step
def describe_all(
    block: Block,
    history: History,
    proposer: Proposer,
    candidates: Candidates,
    slot: int,
    last: int,
    first: int,
    stop: int,
) -> None:
    for row in range(first, stop):
        describe(block, history, signed(candidates.arcs[row]), slot, last, candidates.features[row])
        candidates.priors[row] = _prior(block, history, proposer, signed(candidates.arcs[row]), slot, last)
    take_logarithms(candidates, first, stop)


@step
def take_logarithms(candidates: Candidates, first: int, stop: int) -> None:
    for k in range(unsigned(first * FEATURES), unsigned(stop * FEATURES)):
        candidates.flat[k] = quick_log2(candidates.flat[k] + np.float32(1))
