"""Distributions of whole numbers that give away no unusual one."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from math import gcd, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES

Units = NDArray[Any]
"""Whole numbers: int64, or Python's own where they do not fit."""

MOST_EXACT = 256
"""Usual values that one distribution lists singly. The rest are pooled with the unusual ones."""
FEW_VALUES = 32
"""A column with no more is like a category, and a value with one in so many of its rows is frequent."""
MOST_RANGES = 64
MOST_POINTS = 2**40
"""Per span. A float picks among this many without gaps."""
PACKED = 4096
"""A number with this many others in its range is not unusual."""
SPARSE, SPARSE_IF_REPEATED, FEW_UNUSUAL = 0.002, 0.02, 100
"""Unusual numbers are missed only if they fill less of a range than this, or if the column has so few. Where
chance would hit many of a person's numbers, to hit none would give that person away."""
ON_GRID = 0.97
"""The share of values that must lie on a grid, so that a few odd ones do not give all more decimals."""


class Span(NamedTuple):
    """A share of the rows, spread evenly over first, first + stride, and so on."""

    share: float
    first: int
    stride: int = 0
    points: int = 1


class Numbers(NamedTuple):
    """The distinct values of a column, in order. They are never stored."""

    values: Units
    usual: Bools
    """Which may be reproduced exactly."""
    repeated: Bools
    """Which recur, as a salary does."""
    holder: Ints
    """For each, a tie or node that has it."""
    rows: Ints
    """How many have each."""
    grid: int
    """Nearly all are multiples of this, and are too many for that to be chance."""


def smoothed(numbers: Numbers, present: Ints, weights: Floats, common: Bools) -> tuple[Ints, Floats]:
    """A cell's values and their weights, without those that are usual only thanks to other cells.

    770 may be a usual rent, and still one person's savings. Runs of five such values give their weight to the
    usual ones that they span, short of the cell's extremes. Fewer give it to the nearest `common` one, or
    else to their neighbours. A column of few values is left alone, as a category is.
    """
    rare = numbers.usual[present] & ~common
    if len(numbers.values) <= FEW_VALUES or not rare.any():
        return present, weights
    odd, safe = present[rare], present[numbers.usual[present] & common]
    total = np.bincount(present[~rare], weights[~rare], len(numbers.values)).astype(np.float64)
    # That a cell lacks 0, or a frequent value, may be a rule.
    takes = numbers.usual & (numbers.values != 0) & (numbers.rows * FEW_VALUES <= numbers.rows.sum())
    takes[present] = numbers.usual[present]
    takers = np.flatnonzero(takes)
    place = np.searchsorted(takers, odd)

    def spread(weight: float, start: int, stop: int) -> None:
        rows = numbers.rows[among := takers[max(start, 0) : stop]]
        share = np.sqrt(rows.clip(max=np.quantile(rows, 0.75)))
        total[among] += weight * share / share.sum()

    if len(odd) >= MIN_NODES:
        runs = np.array_split(np.arange(len(odd)), len(odd) // MIN_NODES)
        edges = ((place[:-1] + place[1:] + 1) // 2)[[0, *(run[-1] for run in runs[:-1]), -1]]
        for run, (start, stop) in zip(runs, pairwise(edges), strict=True):
            spread(weights[rare][run].sum(), start, stop)
    elif len(safe):
        nearest = abs(numbers.values[safe] - numbers.values[odd, None]).argmin(axis=1)
        np.add.at(total, safe[nearest], weights[rare])
    else:  # in fixed blocks, as the middle of a window would tell the real value
        for block, weight in zip(place // MIN_NODES * MIN_NODES, weights[rare], strict=True):
            spread(weight, min(block, len(takers) - MIN_NODES), block + MIN_NODES)
    return np.flatnonzero(total), total[total > 0]


def number_spans(
    numbers: Numbers, present: Ints, weights: Floats, detail: float, rng: np.random.Generator
) -> tuple[Span, ...]:
    """Describe some of a column's values: the usual ones exactly, and the others by ranges.

    `present` indexes `numbers`, in order. `detail`, up to 1, scales the number of spans.
    """
    usual = np.flatnonzero(numbers.usual[present])
    listed = np.zeros(len(present), bool)
    listed[usual[np.argsort(-weights[usual], kind="stable")[: max(32, round(MOST_EXACT * detail))]]] = True
    exact, pool = numbers.values[present[listed]], present[~listed]
    exact_weights, ranges = weights[listed], []
    if len(pool) >= MIN_NODES:
        ranges = _ranges(numbers, pool, weights[~listed], max(8, round(MOST_RANGES * detail)), rng)
    elif len(exact):  # too few to hide among each other, so each joins the nearest usual value
        for value, weight in zip(numbers.values[pool], weights[~listed], strict=True):
            exact_weights[np.argmin(abs(exact - value))] += weight
    else:
        ranges = [_magnitude(numbers, int(numbers.values[pool[(len(pool) - 1) // 2]]), rng)]
    spans = [Span(weight, int(value)) for value, weight in zip(exact, exact_weights, strict=True)] + ranges
    return rounded(sorted(spans, key=lambda span: 2 * span.first + span.stride * (span.points - 1)))


def quantiles(cells: Sequence[Sequence[Span]], cell: Ints, level: Floats) -> Units:
    """For each row, the number at `level` (0 to 1) of its cell's distribution."""
    spans = [span for each in cells for span in each]
    sizes = np.array([len(each) for each in cells])
    totals = [np.cumsum([span.share for span in each]) for each in cells]
    ends = np.concatenate([number + total / total[-1] for number, total in enumerate(totals)])
    starts = np.append(0, ends[:-1])
    position = cell + level
    chosen = np.minimum(np.searchsorted(ends, position, side="right"), (np.cumsum(sizes) - 1)[cell])
    points = np.array([span.points for span in spans])[chosen]
    within = (position - starts[chosen]) / (ends - starts)[chosen]
    step = np.minimum((within * points).astype(np.int64), points - 1)
    dtype = dtype_for(max(abs(span.first) + span.stride * span.points for span in spans))
    first: Units = np.array([span.first for span in spans], dtype)
    stride: Units = np.array([span.stride for span in spans], dtype)
    return first[chosen] + stride[chosen] * step  # type: ignore[no-any-return]


def ranks(latent: Floats, group: Ints, weights: Floats | None, rng: np.random.Generator) -> Floats:
    """For each row, the share of its group's weight with a lower latent, plus a random part of its own."""
    # The noise breaks ties, which a sort would settle by time.
    order = np.argsort(4 * group + np.arctan(latent) + 1e-11 * rng.random(len(group)))
    group = group[order]
    weight = np.ones(len(group)) if weights is None else weights[order]
    totals = np.bincount(group, weight)
    below = np.cumsum(weight) - weight * rng.random(len(group)) - (np.cumsum(totals) - totals)[group]
    found = np.empty(len(group))
    found[order] = below / totals[group]
    return found


def grid_of(values: Units) -> int:
    """The largest step that nearly all of some distinct values are multiples of."""
    grid = max(int(np.gcd.reduce(values)), 1)
    for digits in range(1, 18):
        rounder = values[values % 10**digits == 0]
        if len(rounder) < ON_GRID * len(values) or not rounder.any():
            break
        grid = int(np.gcd.reduce(rounder))
    return grid


def dtype_for(largest: int) -> type:
    return np.int64 if largest < 2**62 else object


def between(low: int, high: int, rng: np.random.Generator) -> int:
    """A boundary above `low` and up to `high` that tells neither, given room."""
    return min(high, low + 1 + int(rng.random() * (high - low - 1)))


def rounded(spans: list[Span]) -> tuple[Span, ...]:
    """Weights become shares, too coarse for anyone to work out which nodes' counts they add up."""
    shares = np.array([span.share for span in spans], np.float64)
    shares /= shares.sum()
    return tuple(
        Span(float(f"{share:.3g}"), *span[1:]) for share, span in zip(shares.tolist(), spans, strict=True)
    )


def _ranges(numbers: Numbers, pool: Ints, weights: Floats, most: int, rng: np.random.Generator) -> list[Span]:
    """Cut the pooled values into ranges. Extremes count toward the outer ones, but do not stretch them."""
    # A large pool may have a grid of its own, as one currency among several does.
    grid = grid_of(numbers.values[pool]) if len(pool) >= 10 * MIN_NODES else numbers.grid
    on_grid = numbers.values[pool] % grid == 0
    if on_grid.sum() >= MIN_NODES:
        pool, weights = pool[on_grid], weights[on_grid] * weights.sum() / weights[on_grid].sum()
    else:
        grid = int(np.gcd.reduce(np.append(numbers.values[pool], grid)))
    values = numbers.values[pool]
    start = _extremes(numbers.holder[pool])
    stop = len(pool) - _extremes(numbers.holder[pool[::-1]])
    total = np.append(0, np.cumsum(weights))
    even = np.searchsorted(total, np.linspace(0, total[-1], most + 1))
    tail = MIN_NODES * 2 ** np.arange(
        max(0, len(pool) // (MIN_NODES * most)).bit_length()
    )  # tails need finer cuts
    cuts = [start]
    for cut in np.unique(np.concatenate([even, start + tail, stop - tail])):
        if cuts[-1] + MIN_NODES <= cut <= stop - MIN_NODES:
            cuts.append(int(cut))
    cuts.append(stop)
    edges = [between(int(values[cut - 1]) // grid, int(values[cut]) // grid, rng) for cut in cuts]
    masses = np.diff(total[[0, *cuts[1:-1], len(pool)]])
    return [
        _dodge(numbers, Span(mass, low * grid, grid, high - low), int(distinct), rng)
        for mass, (low, high), distinct in zip(masses, pairwise(edges), np.diff(cuts), strict=True)
    ]


def _extremes(holder: Ints) -> int:
    """How many values to pass over at one end: those of four holders, or fewer where there are few."""
    depth = int(np.clip(len(holder) // 10, 2, MIN_NODES - 1))
    most = max(depth, len(holder) // 50)
    first_seen = np.sort(np.unique(holder[: most + 1], return_index=True)[1])
    return int(first_seen[depth]) if len(first_seen) > depth else most


def _magnitude(numbers: Numbers, value: int, rng: np.random.Generator) -> Span:
    """For values too few to describe: those with as many digits as the middle one, in the column's range."""
    size = 10 ** (len(str(abs(value))) - 1)
    low, high = (size, 10 * size) if value > 0 else (1 - 10 * size, 1 - size)
    if len(numbers.values) > 2:
        ends = (map(int, pair) for pair in (numbers.values[:2], numbers.values[-2:]))
        lowest, highest = (between(one, other, rng) for one, other in ends)
        if min(high, highest) - max(low, lowest) > size:
            low, high = max(low, lowest), min(high, highest)
    first = -(-low // numbers.grid)
    points = max(-(-high // numbers.grid) - first, 1)
    return _dodge(numbers, Span(1, first * numbers.grid, numbers.grid, points), 1, rng)


def _dodge(numbers: Numbers, span: Span, needed: int, rng: np.random.Generator) -> Span:
    """Thin a span to every m-th point, so that it misses all unusual values and needs no list of them.

    Where that would leave fewer than `needed` points, values lie so densely that none stands out.
    """
    last = span.first + span.stride * (span.points - 1)
    inside = slice(bisect_left(numbers.values, span.first), bisect_left(numbers.values, last + 1))
    taken = np.zeros(0, np.int64)
    if inside.stop - inside.start <= PACKED:
        offsets = numbers.values[inside] - span.first
        unusual = ~numbers.usual[inside] & (offsets % span.stride == 0)
        if unusual.sum() > SPARSE * span.points and np.count_nonzero(~numbers.usual) > FEW_UNUSUAL:
            unusual &= numbers.repeated[inside]
            unusual &= unusual.sum() <= SPARSE_IF_REPEATED * span.points
        taken = offsets[unusual] // span.stride
    # To miss k values, a stride of k / log k is about enough.
    m = max(span.points // MOST_POINTS + 1, int(len(taken) / log(len(taken) + 2)))
    while m * needed <= span.points:
        if gcd(m, 10) == 1:  # so that last digits stay varied
            tried = min(m, 2 * PACKED)
            hits = np.bincount(np.minimum(taken % m, tried).astype(np.int64), minlength=tried)[:tried]
            free = np.flatnonzero(hits == 0)
            if len(free):
                skip = int(free[rng.integers(len(free))])
                points = (span.points - skip - 1) // m + 1
                return Span(span.share, span.first + skip * span.stride, span.stride * m, points)
            m += m // 4
        m += 1
    return span
