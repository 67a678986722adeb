"""Ordering: fill each slot with one of the events that its epoch still owes, as the critic chooses."""

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.ordering.candidates import (
    WIDTH,
    Proposer,
    Slate,
    describe_all,
    draw_owed,
    new_proposer,
    new_slate,
    open_epoch,
    propose,
)
from tempoloom.models.generators.weave.ordering.choice_model import Lessons, score
from tempoloom.models.generators.weave.ordering.correction import Tilt, adjust, bias_of, new_tilt, note
from tempoloom.models.generators.weave.ordering.features import FEATURES, History, new_history, remember
from tempoloom.models.graph.arrays import Bools, Doubles, Index, Ints, Singles, offsets, sort_runs
from tempoloom.models.graph.random import Dice, uniform

_MISS = 2.0
"""Taken from the prior of a real event that was not proposed, so that the critic makes up for such misses."""


def order(
    block: Block,
    short: int,
    lags: Singles,
    once: int,
    critic: Singles,
    gaps: Doubles,
    rng: np.random.Generator,
) -> Index:
    """The arc for each slot. In `block`, each epoch's arcs are sorted. `gaps` are the block's targets."""
    chosen, proposer = np.empty_like(block.arcs), new_proposer(block, lags, once, rng)
    _order(
        block, new_history(block, short), proposer, new_slate(WIDTH), critic.ravel(), new_tilt(gaps), chosen
    )
    return chosen


def study(
    blocks: list[Block], short: int, lags: Singles, once: int, count: int, rng: np.random.Generator
) -> Lessons:
    """Replay real blocks, and note the candidates at up to `count` slots, in random order."""
    starts = offsets(np.array([len(block.arcs) for block in blocks]))
    slots = rng.permutation(np.flatnonzero(np.concatenate([_has_order(block) for block in blocks])))[:count]
    lesson = np.full(starts[-1], -1)
    lesson[slots] = np.arange(len(slots))
    slate, sizes = new_slate(len(slots) * WIDTH), np.zeros(len(slots), np.int64)
    for real, start in zip(blocks, starts, strict=False):
        block = real._replace(arcs=sort_runs(real.arcs, real.epochs))
        proposer = new_proposer(block, lags, once, rng)
        _replay(block, new_history(block, short), proposer, slate, real.arcs, lesson[start:], sizes)
    used = (np.arange(WIDTH) < sizes[:, None]).ravel()
    # The real event stands first. If it was also proposed, its second row is dropped.
    arcs, priors = slate.arcs.reshape(-1, WIDTH), slate.priors.reshape(-1, WIDTH)
    again = (arcs == arcs[:, :1]) & used.reshape(-1, WIDTH)
    again[:, 0] = False
    priors[~again.any(axis=1), 0] -= _MISS
    used &= ~again.ravel()
    sizes -= again.sum(axis=1)
    return Lessons(slate.flat.reshape(-1, FEATURES)[used], slate.priors[used], sizes)


def _has_order(block: Block) -> Bools:
    """Per slot, whether its epoch has more than one timestamp."""
    return np.repeat(block.time[block.epochs[:-1]] < block.time[block.epochs[1:] - 1], np.diff(block.epochs))


@step
def _choose(slate: Slate, count: int, dice: Dice) -> int:
    """Draw a row from the softmax of the scores."""
    best, total = -np.inf, 0.0
    for row in range(count):
        best = max(best, slate.priors[row])
    for row in range(count):
        slate.priors[row] = np.exp(np.float32(slate.priors[row] - best))
        total += slate.priors[row]
    total *= uniform(dice)
    for row in range(count - 1):
        total -= slate.priors[row]
        if total < 0:
            return row
    return count - 1


@hot
def _order(
    block: Block,
    history: History,
    proposer: Proposer,
    slate: Slate,
    critic: Singles,
    tilt: Tilt,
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
                count = propose(block, history, proposer, slate, chosen, slot, zero, zero)
            if count:
                describe_all(block, history, proposer, slate, slot, last, zero, count)
                for row in range(count):
                    slate.priors[row] += score(critic, slate.flat, row) + bias_of(
                        tilt, slate.features[row], never
                    )
                row = _choose(slate, count, proposer.dice)
                chosen[slot] = slate.arcs[row]
                note(tilt, slate.features[row], never)
                if slot % 64 == 0:
                    adjust(tilt)
            else:
                chosen[slot] = draw_owed(block, history, proposer, 2 * len(history.nodes))
            remember(block, history, signed(chosen[slot]), slot)


@hot
def _replay(
    block: Block, history: History, proposer: Proposer, slate: Slate, real: Index, lesson: Ints, sizes: Ints
) -> None:
    for epoch in range(len(block.epochs) - 1):
        start, last = block.epochs[epoch], block.epochs[epoch + 1] - 1
        open_epoch(block, history, proposer.pool, start, last + 1)
        for slot in range(start, last + 1):
            if lesson[slot] >= 0:
                first = lesson[slot] * WIDTH
                stop = propose(block, history, proposer, slate, real, slot, first + 1, first + 1)
                slate.arcs[first] = real[slot]
                describe_all(block, history, proposer, slate, slot, last, first, stop)
                sizes[lesson[slot]] = stop - first
            remember(block, history, signed(real[slot]), slot)
