"""Ordering: fill each slot with one of the events that its epoch still owes, as the choice model chooses."""

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.ordering.candidates import (
    WIDTH,
    Candidates,
    Proposer,
    describe_all,
    draw_owed,
    new_candidates,
    new_proposer,
    open_epoch,
    propose,
)
from tempoloom.models.generators.weave.ordering.choice_model import Choices, score
from tempoloom.models.generators.weave.ordering.correction import (
    Correction,
    adjust,
    bias_of,
    new_correction,
    note,
)
from tempoloom.models.generators.weave.ordering.features import FEATURES, History, new_history, remember
from tempoloom.models.graph.arrays import Bools, Doubles, Index, Ints, Singles, offsets, sort_runs
from tempoloom.models.graph.random import RandomState, uniform

_MISS = 2.0
"""Taken from the prior of a real event that was not proposed, so that the model makes up for it."""


def order(
    block: Block,
    short: int,
    lags: Singles,
    once: int,
    choice_model: Singles,
    gaps: Doubles,
    rng: np.random.Generator,
) -> Index:
    """The arc for each slot. In `block`, each epoch's arcs are sorted. `gaps` are the block's targets."""
    chosen, proposer = np.empty_like(block.arcs), new_proposer(block, lags, once, rng)
    _order(
        block,
        new_history(block, short),
        proposer,
        new_candidates(WIDTH),
        choice_model.ravel(),
        new_correction(gaps),
        chosen,
    )
    return chosen


def collect_choices(
    blocks: list[Block], short: int, lags: Singles, once: int, count: int, rng: np.random.Generator
) -> Choices:
    """Replay real blocks, and note the candidates at up to `count` slots, in random order."""
    starts = offsets(np.array([len(block.arcs) for block in blocks]))
    slots = rng.permutation(np.flatnonzero(np.concatenate([_has_order(block) for block in blocks])))[:count]
    example = np.full(starts[-1], -1)
    example[slots] = np.arange(len(slots))
    candidates, sizes = new_candidates(len(slots) * WIDTH), np.zeros(len(slots), np.int64)
    for real, start in zip(blocks, starts, strict=False):
        block = real._replace(arcs=sort_runs(real.arcs, real.epochs))
        proposer = new_proposer(block, lags, once, rng)
        _replay(block, new_history(block, short), proposer, candidates, real.arcs, example[start:], sizes)
    used = (np.arange(WIDTH) < sizes[:, None]).ravel()
    # The real event stands first. If it was also proposed, its second row is dropped.
    arcs, priors = candidates.arcs.reshape(-1, WIDTH), candidates.priors.reshape(-1, WIDTH)
    again = (arcs == arcs[:, :1]) & used.reshape(-1, WIDTH)
    again[:, 0] = False
    priors[~again.any(axis=1), 0] -= _MISS
    used &= ~again.ravel()
    sizes -= again.sum(axis=1)
    return Choices(candidates.flat.reshape(-1, FEATURES)[used], candidates.priors[used], sizes)


def _has_order(block: Block) -> Bools:
    """Per slot, whether its epoch has more than one timestamp."""
    return np.repeat(block.time[block.epochs[:-1]] < block.time[block.epochs[1:] - 1], np.diff(block.epochs))


@step
def _choose(candidates: Candidates, count: int, random: RandomState) -> int:
    """Draw a row from the softmax of the scores."""
    best, total = -np.inf, 0.0
    for row in range(count):
        best = max(best, candidates.priors[row])
    for row in range(count):
        candidates.priors[row] = np.exp(np.float32(candidates.priors[row] - best))
        total += candidates.priors[row]
    total *= uniform(random)
    for row in range(count - 1):
        total -= candidates.priors[row]
        if total < 0:
            return row
    return count - 1


@hot
def _order(
    block: Block,
    history: History,
    proposer: Proposer,
    candidates: Candidates,
    choice_model: Singles,
    correction: Correction,
    chosen: Index,
) -> None:
    never = np.log2(2 * history.time[-1] + 2)  # above the feature of any real wait
    zero = signed(0)  # a literal would compile each step a second time
    for epoch in range(len(block.epochs) - 1):
        start, last = block.epochs[epoch], block.epochs[epoch + 1] - 1
        open_epoch(block, history, proposer.pool, start, last + 1)
        for slot in range(start, last + 1):
            count = zero
            if block.time[start] < block.time[last]:
                count = propose(block, history, proposer, candidates, chosen, slot, zero, zero)
            if count:
                describe_all(block, history, proposer, candidates, slot, last, zero, count)
                for row in range(count):
                    candidates.priors[row] += score(choice_model, candidates.flat, row) + bias_of(
                        correction, candidates.features[row], never
                    )
                row = _choose(candidates, count, proposer.random)
                chosen[slot] = candidates.arcs[row]
                note(correction, candidates.features[row], never)
                if slot % 64 == 0:
                    adjust(correction)
            else:
                chosen[slot] = draw_owed(block, history, proposer, 2 * len(history.nodes))
            remember(block, history, signed(chosen[slot]), slot)


@hot
def _replay(
    block: Block,
    history: History,
    proposer: Proposer,
    candidates: Candidates,
    real: Index,
    example: Ints,
    sizes: Ints,
) -> None:
    for epoch in range(len(block.epochs) - 1):
        start, last = block.epochs[epoch], block.epochs[epoch + 1] - 1
        open_epoch(block, history, proposer.pool, start, last + 1)
        for slot in range(start, last + 1):
            if example[slot] >= 0:
                first = example[slot] * WIDTH
                stop = propose(block, history, proposer, candidates, real, slot, first + 1, first + 1)
                candidates.arcs[first] = real[slot]
                describe_all(block, history, proposer, candidates, slot, last, first, stop)
                sizes[example[slot]] = stop - first
            remember(block, history, signed(real[slot]), slot)
