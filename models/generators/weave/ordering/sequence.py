"""Ordering: fill each slot with one of the events that its epoch still owes, as the choice model chooses."""

from itertools import pairwise

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.ordering.batches import batch_slots, fill_batches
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
    take_logarithms,
)
from tempoloom.models.generators.weave.ordering.choice_model import Choices, score
from tempoloom.models.generators.weave.ordering.correction import (
    Correction,
    adjust,
    bias_of,
    new_correction,
    note,
)
from tempoloom.models.generators.weave.ordering.features import (
    FEATURES,
    History,
    describe,
    new_history,
    pay,
    remember,
)
from tempoloom.models.graph.arrays import (
    Bools,
    Index,
    Ints,
    Record,
    Singles,
    offsets,
    run_numbers,
    run_starts,
    sort_runs,
)
from tempoloom.models.graph.random import RandomState, uniform

_MISS = 2.0
"""Taken from the prior of a real event that was not proposed, so that the model makes up for it."""
_BATCHED = -2


def order(
    block: Block,
    short: int,
    lags: Singles,
    once: int,
    choice_model: Singles,
    target: Record,
    rng: np.random.Generator,
) -> Index:
    """The arc for each slot. In `block`, each epoch's arcs are sorted. `target` is the block's timing."""
    rows = fill_batches(block, target, rng)
    chosen, batched = np.where(rows < 0, -1, block.arcs[rows]), np.zeros(len(rows), np.bool_)
    batched[rows[rows >= 0]] = True
    block, stops = _set_aside(block, batched)
    proposer = new_proposer(block, lags, once, rng)
    _order(
        block,
        new_history(block, short),
        proposer,
        new_candidates(WIDTH),
        choice_model.ravel(),
        new_correction(target),
        stops,
        chosen,
    )
    return chosen


def _set_aside(block: Block, batched: Bools) -> tuple[Block, Ints]:
    """The block with each epoch's other arcs sorted and in front of the batched ones, and where they stop."""
    runs = 2 * run_numbers(block.epochs) + batched
    starts = offsets(np.bincount(runs, minlength=2 * len(block.epochs) - 2))
    arcs = block.arcs[np.argsort(runs, kind="stable")] if batched.any() else block.arcs
    return block._replace(arcs=sort_runs(arcs, starts)), starts[1::2].copy()


def _real_batches(block: Block) -> Bools:
    """Per slot of a real block, whether `fill_batches` would take it for part of a batch."""
    stamp = run_numbers(run_starts(block.time))
    sizes = np.diff(run_starts(np.sort(stamp << 32 | block.node[block.arcs])))
    return batch_slots(block.time, sizes @ (sizes - 1) / 2)


def collect_choices(
    blocks: list[Block], short: int, lags: Singles, once: int, count: int, rng: np.random.Generator
) -> Choices:
    """Replay real blocks, and note the candidates at up to `count` slots, in random order."""
    starts = offsets(np.array([len(block.arcs) for block in blocks]))
    batched = np.concatenate([_real_batches(block) for block in blocks])
    ordered = np.concatenate([_has_order(block) for block in blocks])
    slots = rng.permutation(np.flatnonzero(ordered & ~batched))[:count]
    example = np.where(batched, _BATCHED, -1)
    example[slots] = np.arange(len(slots))
    # The rows lie end to end, in the order of time. Memory that stays untouched costs nothing.
    candidates, runs, used = new_candidates(len(slots) * WIDTH), np.zeros((2, len(slots)), np.int64), 0
    for real, (start, stop) in zip(blocks, pairwise(starts), strict=True):
        block, stops = _set_aside(real, batched[start:stop])
        history, proposer = new_history(block, short), new_proposer(block, lags, once, rng)
        used = _replay(block, history, proposer, candidates, stops, real.arcs, example[start:], runs, used)
    firsts, sizes = runs
    choice = run_numbers(offsets(sizes))
    place = np.arange(used) - offsets(sizes)[choice]
    rows = firsts[choice] + place
    # The real event stands first. If it was also proposed, its second row is dropped.
    again = (candidates.arcs[rows] == candidates.arcs[firsts[choice]]) & (place > 0)
    proposed, rows = np.bincount(choice[again], minlength=len(slots)), rows[~again]
    candidates.priors[firsts[proposed == 0]] -= _MISS
    features = candidates.flat.reshape(-1, FEATURES).take(rows, axis=0)
    return Choices(features, candidates.priors[rows], sizes - proposed)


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
    stops: Ints,
    chosen: Index,
) -> None:
    """Fill the slots of `chosen` that hold -1."""
    never = np.log2(2 * history.time[-1] + 2)  # above the feature of any real wait
    zero = signed(0)  # a literal would compile each step a second time
    for epoch in range(len(block.epochs) - 1):
        start, last = block.epochs[epoch], block.epochs[epoch + 1] - 1
        open_epoch(block, history, proposer.pool, start, stops[epoch])
        for slot in range(start, last + 1):
            count, batched = zero, chosen[slot] >= 0
            if block.time[start] < block.time[last] and not batched:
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
            elif batched:
                describe(block, history, signed(chosen[slot]), slot, last, candidates.features[0])
                take_logarithms(candidates, zero, zero + 1)
                note(correction, candidates.features[0], never)
            else:
                chosen[slot] = draw_owed(block, history, proposer, 2 * len(history.nodes))
            if not batched:
                pay(block, history, signed(chosen[slot]))
            remember(block, history, signed(chosen[slot]), slot)


@hot
def _replay(
    block: Block,
    history: History,
    proposer: Proposer,
    candidates: Candidates,
    stops: Ints,
    real: Index,
    example: Ints,
    runs: Ints,
    used: int,
) -> int:
    """Describe each example's candidates in the rows from `used` on, and return where they end.

    `runs` is [first row or number of rows, example].
    """
    for epoch in range(len(block.epochs) - 1):
        start, last = block.epochs[epoch], block.epochs[epoch + 1] - 1
        open_epoch(block, history, proposer.pool, start, stops[epoch])
        for slot in range(start, last + 1):
            if example[slot] >= 0:
                first = used
                used = propose(block, history, proposer, candidates, real, slot, first + 1, first + 1)
                candidates.arcs[first] = real[slot]
                describe_all(block, history, proposer, candidates, slot, last, first, used)
                runs[0, example[slot]], runs[1, example[slot]] = first, used - first
            if example[slot] != _BATCHED:
                pay(block, history, signed(real[slot]))
            remember(block, history, signed(real[slot]), slot)
    return used
