"""Batches: one sender fills a whole timestamp, as with a message to many recipients.

Slot by slot, a sender would have spent its arcs before a large timestamp came. So these are filled first.
"""

from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import NO, YES, hot, signed, step
from tempoloom.models.generators.weave.block import Block
from tempoloom.models.graph.arrays import (
    Bools,
    Index,
    Ints,
    Record,
    run_numbers,
    run_starts,
    shuffle_groups,
)
from tempoloom.models.graph.random import RandomState, below, new_random_state

_SMALLEST = 5
"""The choice model makes smaller batches by itself, and places them better."""
_SURE = 0.5
"""The share of simultaneous pairs with one sender, above which a large timestamp is taken for a batch."""
_REPEATING = 40
"""For so many events a batch may repeat each once more, as few senders have enough partners to fill it."""
_MOST_TRIES = 64
"""Senders that are tried for a batch. More would fill the very largest ones more often."""


class Marks(NamedTuple):
    """Per arc, the last scan that met it and how often. A batch may hold `repeats` of an event."""

    scan: Ints
    times: Ints
    repeats: int


def batch_slots(time: Ints, batch_pairs: float) -> Bools:
    """Per slot, whether it is in a batch, given how many pairs of events have one sender and one time."""
    sizes = np.diff(run_starts(time))
    return np.repeat((sizes >= _SMALLEST) & (batch_pairs > _SURE * sizes @ (sizes - 1) / 2), sizes)


def fill_batches(block: Block, target: Record, rng: np.random.Generator) -> Ints:
    """Per slot, the row of the block's event that a batch puts there, or -1. `target` is its timing."""
    batch_pairs, repeats = target["batch_pairs"], np.nan_to_num(target["tie_gaps"][0])
    starts, filled = run_starts(block.time), np.full(len(block.arcs), -1)
    large = np.flatnonzero(batch_slots(block.time, batch_pairs)[starts[:-1]])
    if len(large):
        large = large[np.argsort(-np.diff(starts)[large], kind="stable")]
        epoch, sender = run_numbers(block.epochs), block.node[block.arcs]
        rows = shuffle_groups(sender, rng)
        rows = rows[np.argsort(epoch[rows], kind="stable")]
        senders = run_starts(epoch << 32 | sender[rows])
        batches = np.column_stack(
            [starts[large], starts[large + 1], *(block.epochs[epoch[starts[large]] + k] for k in (0, 1))]
        )
        # A gap of 0 on a tie is a repeat, and one of a sender that is no repeat is another recipient.
        copies = round(repeats / np.fmax(target["sender_gaps"][0] - repeats, 1))
        marks = Marks(np.full(len(block.node), -1), np.zeros(len(block.node), np.int64), copies)
        _fill(block.arcs, rows, senders, run_numbers(senders), batches, marks, filled, new_random_state(rng))
    return filled


@hot
def _fill(
    arcs: Index,
    rows: Ints,
    senders: Ints,
    sender_at: Ints,
    batches: Ints,
    marks: Marks,
    filled: Ints,
    random: RandomState,
) -> None:
    """`rows` lists each epoch's events by sender, in runs that `senders` bounds. A taken one becomes -1."""
    attempt = 0
    for k in range(len(batches)):
        first, stop, low, high = batches[k, 0], batches[k, 1], batches[k, 2], batches[k, 3]
        size, best, merit = min(stop, high) - first, signed(0), -1.0
        for _ in range(min(4 + size, _MOST_TRIES)):
            sender, attempt = sender_at[low + below(random, high - low)], attempt + 1
            found, seen = _scan(arcs, rows, senders, sender, size, marks, attempt, filled, take=NO)
            if found + 1 / (1 + seen) > merit:  # a sender that spreads its events evenly is preferred
                best, merit = sender, found + 1 / (1 + seen)
        attempt += 1
        _scan(arcs, rows, senders, best, size, marks, attempt, filled[first:], take=YES)


@step
def _scan(
    arcs: Index,
    rows: Ints,
    senders: Ints,
    sender: int,
    size: int,
    marks: Marks,
    attempt: int,
    out: Ints,
    take: bool,
) -> tuple[int, int]:
    """Find up to `size` of a sender's events that fit one batch, and perhaps `take` them into `out`.

    Return their number, and how many were looked at.
    """
    found = seen = 0
    for place in range(senders[sender], senders[sender + 1]):
        row = rows[place]
        if row < 0:
            continue
        arc, seen = arcs[row], seen + 1
        marks.times[arc], marks.scan[arc] = 1 + marks.times[arc] * (marks.scan[arc] == attempt), attempt
        if marks.times[arc] <= 1 + marks.repeats * (1 + size // _REPEATING):
            if take:
                out[found], rows[place] = row, -1
            found += 1
        if found == size or seen > 8 * size:
            break
    return found, seen
