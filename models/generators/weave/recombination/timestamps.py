"""New timestamps: each burst of events is given new gaps, and a new start drawn from a smooth rate."""

import numpy as np

from tempoloom.models.generators.weave.calendar import Grid
from tempoloom.models.generators.weave.recombination import noise
from tempoloom.models.generators.weave.recombination.rate import Rate, estimate
from tempoloom.models.graph.arrays import Ints, grouped, run_numbers, run_starts, shuffle_groups
from tempoloom.models.graph.components import components
from tempoloom.models.graph.events import Events

_GAP_NOISE = 0.3
"""The spread, in logarithms, of the gaps that trade values. More hides a burst's pace, and evens it out."""
_POOLED_BINS = 16
"""Bins within which large batches of simultaneous events trade some of their size."""


def redraw(events: Events, grid: Grid, day: int, short: int, rng: np.random.Generator) -> Ints:
    """As many new times as there are events, in order. Events of a node within `short` are one burst."""
    events = events._replace(time=grid.ticks(events.time))
    rate, edges = estimate(events, day // grid.step, rng)
    home = np.searchsorted(edges, events.time, side="right") - 1
    burst = _bursts(events, home, short // grid.step)

    # A burst has one or more moments, each with some events.
    order = grouped(burst)
    starts = run_starts(burst[order] << 32 | run_numbers(run_starts(events.time))[order])[:-1]
    size, first = np.add.reduceat(_copies(events, home, rng)[order], starts), order[starts]
    burst, home = burst[first], home[first]
    offset = _offsets(burst, events.time[first], rng)
    offset -= (np.bincount(burst, offset * size) / np.bincount(burst, size)).astype(np.int64)[burst]

    low, high = rate.integral(edges[:-1])[home], rate.integral(edges[1:])[home]
    middle = rate.inverse(low + (high - low) * rng.random(burst.max() + 1)[burst])
    # Offsets skip the silences, and what would leave its bin comes back in at the other end.
    awake = Rate(rate.knots, (rate.level > 0).astype(np.float64))
    low, high = awake.integral(edges[:-1])[home], awake.integral(edges[1:])[home]
    place = (low + (awake.integral(middle) + offset - low) % np.maximum(high - low, 1)).astype(np.int64)
    most = int(np.diff(run_starts(events.time)).max())
    place = _spread(np.sort(place.repeat(size)), most, int(awake.integral(edges[-1:])[0]))
    return np.sort(grid.times(awake.inverse(place.astype(np.float64))))


def _spread(tick: Ints, most: int, stop: int) -> Ints:
    """Sorted ticks below `stop`, moved as little as it takes for none to come more than `most` times."""
    turn = np.arange(len(tick)) // most
    for _ in range(2):  # later, and then, mirrored, earlier
        padded = np.pad(tick - turn, (0, -len(tick) % most)).reshape(-1, most)
        tick = (stop - 1 - np.maximum.accumulate(padded).ravel()[: len(tick)] - turn)[::-1]
        tick = np.maximum(tick, 0)
    return tick


def _bursts(events: Events, home: Ints, short: int) -> Ints:
    """Per event, its burst: the events of one bin that it reaches by short waits at shared nodes."""
    ends = np.column_stack([events.source, events.target]).ravel()
    order = grouped(ends)
    a, b = order[:-1] >> 1, order[1:] >> 1
    linked = (np.diff(ends[order]) == 0) & (events.time[b] - events.time[a] <= short) & (home[a] == home[b])
    return components(a[linked], b[linked], len(home))


def _copies(events: Events, home: Ints, rng: np.random.Generator) -> Ints:
    """Per event, how many slots it gives. A timestamp that one sender fills must not tell its count."""
    stamp = run_numbers(run_starts(events.time))
    order = shuffle_groups(events.source, rng)
    order = order[grouped(stamp[order])]
    starts = run_starts(stamp[order] << 32 | events.source[order])
    batch = run_numbers(starts)
    fixed = (np.arange(len(order)) == starts[batch]) | (
        2 * np.diff(starts)[batch] <= np.bincount(stamp)[stamp]
    )
    copies = np.empty_like(order)
    copies[order] = noise.blur_cells(batch, fixed, home // _POOLED_BINS, rng)
    return copies


def _offsets(burst: Ints, tick: Ints, rng: np.random.Generator) -> Ints:
    """Per moment, the ticks since its burst began, once gaps are traded for like ones and shuffled."""
    inner = np.flatnonzero(np.diff(burst) == 0)
    gaps = np.diff(tick)[inner]
    gaps[np.argsort(np.log(gaps) + rng.normal(0, _GAP_NOISE, len(gaps)))] = np.sort(gaps)
    steps = np.zeros(len(tick), np.int64)
    steps[inner + 1] = gaps[shuffle_groups(burst[inner], rng)]
    reached = np.cumsum(steps)
    return np.asarray(reached - reached[run_starts(burst)[:-1]][burst])
