"""Habits that neither gaps nor motifs pin down: long runs of events, and memory between gaps."""

import numpy as np

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.bits import quick_log2
from tempoloom.models.generators.weave.refinement.event_index import LANES, SENDER, TIE
from tempoloom.models.generators.weave.refinement.setting import Setting
from tempoloom.models.graph.arrays import Ints, Record, Records

_SIZES = 13
"""Half octaves of a run's size. More would tell of the longest."""

TARGETS = [
    Target("train_sizes", _SIZES),  # about the events in trains of each size
    Target("batch_sizes", _SIZES),
    Target("train_pairs"),  # of events on a tie that no gap above the short span parts
    Target("batch_pairs"),  # of events with one sender and one timestamp
    Target(
        "gap_memory"
    ),  # Σ (1 + the product of a node's two consecutive gaps), as logarithms less their mean
]


def mean_log_gap(gaps: Ints, short: int) -> float:
    """The mean of log2(1 + gap / short) over nodes' gaps."""
    return float(np.log2(1 + gaps / short).sum() / max(len(gaps), 1))


@step
def count_habits(entries: Records, setting: Setting, totals: Record) -> None:
    run = 0
    for place in range(1, len(entries) - 1):
        kind = entries[place].number & (LANES - 1)
        if kind < TIE:
            totals.gap_memory += _memory(entries, setting, place - 1, place, place + 1)
        elif entries[place].number >= 0:
            run += 1
            if not _joined(entries, setting, place, place + 1):
                _add_run(kind, run, 1.0, totals)
                run = 0


@step
def add_entry(entries: Records, setting: Setting, at: int, sign: float, change: Record) -> int:
    """Add what the entry at a place does to the habits. Return the work."""
    kind = entries[at].number & (LANES - 1)
    before, after = entries[at - 1].number >= 0, entries[at + 1].number >= 0
    if kind < TIE:
        total = _memory(entries, setting, at - 1, at, at + 1)
        if before:
            total += _memory(entries, setting, at - 2, at - 1, at)
            total -= _memory(entries, setting, at - 2, at - 1, at + 1)
        if after:
            total += _memory(entries, setting, at, at + 1, at + 2)
            total -= _memory(entries, setting, at - 1, at + 1, at + 2)
        change.gap_memory += sign * total
        return 0
    left = right = 0
    while _joined(entries, setting, at - left - 1, at - left):
        left += 1
    while _joined(entries, setting, at + right, at + right + 1):
        right += 1
    bridged = right * _joined(entries, setting, at - 1, at + 1)
    _add_run(kind, left + right + 1, sign, change)
    _add_run(kind, left + bridged, -sign, change)
    _add_run(kind, right - bridged, -sign, change)
    return (left + right) >> 2


@step
def _add_run(kind: int, size: int, sign: float, change: Record) -> None:
    """A run counts as the least size of its bin, so that no exact size is told."""
    if not size:
        return
    cell = min(int(2 * quick_log2(size)), _SIZES - 1)
    pairs, least = size * (size - 1) / 2, (2 + (cell & 1)) << (cell >> 1) >> 1
    if kind == TIE:
        change.train_pairs += sign * pairs
        change.train_sizes[cell] += sign * least
    else:
        change.batch_pairs += sign * pairs
        change.batch_sizes[cell] += sign * least


@step
def _joined(entries: Records, setting: Setting, first: int, second: int) -> bool:
    """Whether two entries are in one train of a tie, or in one batch of a sender."""
    a, b = entries[unsigned(first)], entries[unsigned(second)]
    most = setting.short * (a.number & (LANES - 1) != SENDER)
    return bool(a.number >= 0 and b.number >= 0 and b.time - a.time <= most)


@step
def _memory(entries: Records, setting: Setting, first: int, second: int, third: int) -> float:
    a, b, c = entries[unsigned(first)], entries[unsigned(second)], entries[unsigned(third)]
    if a.number < 0 or b.number < 0 or c.number < 0:
        return 0.0
    unit = max(setting.short, 1)
    first_gap, second_gap = quick_log2(1 + (b.time - a.time) / unit), quick_log2(1 + (c.time - b.time) / unit)
    return 1 + (float(first_gap) - setting.mean_gap) * (float(second_gap) - setting.mean_gap)
