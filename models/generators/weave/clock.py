"""Time: varying the timestamps between samples, cutting them into epochs and blocks, and times of day."""

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.graph.arrays import Index, Ints, run_starts

EPOCHS = 60
"""Per usual lifetime of a node, which most logs last once. Wiring has a bit for each in a 64-bit word."""
WINDOWS = 20
"""The graph is watched in so many parts of the log, also of equal event count."""
_FEWEST_LIFETIME_EVENTS = 500 * EPOCHS
_MOST_EPOCH_EVENTS = 50_000
_FEWEST_EPOCH_EVENTS = 8
_BLOCK_EVENTS = 200_000
_SHUFFLED_GAPS = 16

Phasors = NDArray[np.complex128]


def blur(time: Ints, rng: np.random.Generator) -> Ints:
    """Shuffle the gaps between timestamps among their neighbours. Silences stay where they are."""
    starts = run_starts(time)
    gaps = np.diff(time[starts[:-1]])
    # On a coarse clock the timestamps are the calendar itself, and belong to no one event.
    if len(gaps) < 2 or 4 * len(gaps) <= len(time) or np.median(gaps) < 1.5 * gaps.min():
        return time
    lead = int(rng.integers(_SHUFFLED_GAPS))
    padded = np.pad(gaps, (lead, -(lead + len(gaps)) % _SHUFFLED_GAPS), mode="reflect")
    typical = np.sort(padded.reshape(-1, _SHUFFLED_GAPS))[:, _SHUFFLED_GAPS // 2]
    batch = (np.arange(len(gaps)) + lead) // _SHUFFLED_GAPS
    silent = gaps > np.minimum(8.0 * typical[batch], np.quantile(gaps, 0.995))
    run = batch + 2 * np.cumsum(silent) - silent
    shuffled = gaps[_shuffle_within(run, rng)]
    return np.repeat(np.cumsum(np.concatenate([time[:1], shuffled])), np.diff(starts))


def _shuffle_within(run: Ints, rng: np.random.Generator) -> Ints:
    """A permutation that moves items only inside their runs, which are short and numbered in order."""
    position = np.arange(len(run))
    first = np.maximum.accumulate(np.where(np.diff(run, prepend=-1) > 0, position, 0))
    keys = np.sort(first << 32 | rng.integers(2**24, size=len(run)) << 8 | position - first)
    return np.asarray(first + (keys & 0xFF))


def count_lifetimes(events: int, life: float) -> int:
    """Number of node lifetimes, each `life` slots long, that fit in the log."""
    return max(1, min(int(events / life), events // _FEWEST_LIFETIME_EVENTS))


def cut_epochs(time: Ints, lifetimes: int, shortest: int) -> Ints:
    """Cut the slots into epochs of about equal size that last at least `shortest`.

    More than `EPOCHS` per lifetime only hinder the choice model, as wiring cannot tell them apart. So there
    are more only in a log so large that they would not fit a cache.
    """
    count = EPOCHS * lifetimes * -(-len(time) // (EPOCHS * lifetimes * _MOST_EPOCH_EVENTS))
    lasts = -(-np.arange(1, count) * len(time) // count) - 1
    cuts = [0]
    for cut in np.searchsorted(time, time[lasts], side="right").tolist():
        roomy = min(cut - cuts[-1], len(time) - cut) >= _FEWEST_EPOCH_EVENTS
        if roomy and time[cut] - time[cuts[-1]] >= shortest:
            cuts.append(cut)
    return np.array([*cuts, len(time)])


def cut_blocks(epochs: Ints) -> Ints:
    """Group epochs into blocks that fit a cache: an even number of them, to occupy two threads."""
    events = epochs[-1]
    count = 1 if events < _BLOCK_EVENTS // 5 else 2 * -(-events // (2 * _BLOCK_EVENTS))
    return np.unique(epochs[np.searchsorted(epochs, np.arange(count + 1) * events // count)])


def times_of_day(time: Ints, day: int) -> Phasors:
    """As points on the unit circle. A `day` of 0 puts them all at one point."""
    return np.asarray(np.exp(2j * np.pi * (time % max(day, 1)) / max(day, 1)))


def mean_resultants(source: Ints | Index, target: Ints | Index, point: Phasors, nodes: int = 0) -> Phasors:
    """Per node, the mean of its events' points less that of all. Its angle is the node's usual hour."""
    ends, point = np.concatenate([source, target]), np.tile(point - point.mean(), 2)
    sums = np.bincount(ends, point.real, nodes) + 1j * np.bincount(ends, point.imag, nodes)
    return np.asarray(sums / np.maximum(np.bincount(ends, minlength=nodes), 1))
