"""Noise on counts, with their totals kept."""

import numpy as np

from tempoloom.models.graph.arrays import Bools, Doubles, Ints, grouped, run_numbers, run_starts

_CELL_NOISE = 0.2
"""The spread of a cell's logarithm. More hides a count better, and spreads the heavy cells further."""
_SIZE_NOISE = 0.03, 0.12
"""The least and most by which a degree or weight is off. More hides hubs better, and misses more claws."""
_PEERS, _MOST_SHIFT = 14, 3
"""A tie moves in time as far as so many cells like its largest lie apart, up to so many epochs.

More hides it better, and parts it from its nodes' other ties.
"""
_DRAWS = 4
_RAKINGS, _RAKED_CELLS = 10, 50_000


def shifted(owner: Ints, epochs: Ints, rng: np.random.Generator) -> Ints:
    """An order of the items in which each owner has moved in time, the further the rarer its largest cell is.

    An exchange of futures cannot hide an owner that lives in one epoch.
    """
    count = len(owner)
    keys = np.sort(owner << 32 | run_numbers(epochs))
    starts = run_starts(keys)
    sizes = np.diff(starts)
    largest = np.maximum.reduceat(sizes, run_starts(keys[starts[:-1]] >> 32)[:-1])
    at_least = np.cumsum(np.bincount(sizes)[::-1])[::-1]
    peers = (
        at_least[(3 * largest + 3) // 4]
        - np.append(at_least, 0)[(4 * largest // 3 + 1).clip(max=len(at_least))]
    )
    reach = count * np.minimum(_PEERS / peers, _MOST_SHIFT / (len(epochs) - 1))
    shift, place = (reach * rng.uniform(-1, 1, len(reach)))[owner], np.arange(count)
    room = np.minimum(place + 1, count - place) / 2  # no item leaves the log
    return np.argsort(place + shift.clip(-room, room), kind="stable")


def resample(pool: Ints, weight: Doubles, totals: Ints, rng: np.random.Generator) -> Ints:
    """Per item, a number of copies in proportion to its weight, so that each pool has its total.

    It is systematic sampling: a run of items in one pool is off by less than one copy.
    """
    order = grouped(pool)
    pools, starts = pool[order], run_starts(pool[order])
    reached = np.cumsum(weight[order] / np.bincount(pool, weight)[pool][order]) - run_numbers(starts)
    reached[starts[1:] - 1] = 1
    drawn = np.floor(reached.clip(0, 1) * totals[pools] + 0.999 * rng.random(len(totals))[pools])
    drawn = drawn.astype(np.int64)
    copies = np.empty(len(pool), np.int64)
    copies[order] = drawn - np.where(np.diff(pools, prepend=-1) > 0, 0, np.roll(drawn, 1))
    return copies


def cell_weights(cell: Ints, rng: np.random.Generator) -> Doubles:
    """Per item, a random factor that it shares with its cell. A lone item has none."""
    size = np.bincount(cell)
    return np.asarray(rng.lognormal(0, _CELL_NOISE * (1 - 1 / np.maximum(size, 1)))[cell])


def raked(weight: Doubles, cell: Ints, owner: Ints, totals: Ints) -> Doubles:
    """Item weights that give owners their totals, and leave the cells' sizes distributed as they are.

    Merely scaling an owner up would make its largest cells larger than any that there were.
    """
    size = np.bincount(cell)
    ordered, held_by, mass = (
        np.sort(size)[-_RAKED_CELLS:],
        owner[run_starts(cell)[:-1]],
        np.bincount(cell, weight),
    )
    for _ in range(_RAKINGS):
        mass *= (totals / np.bincount(held_by, mass, len(totals)).clip(1e-9))[held_by]
        largest = np.argpartition(mass, -len(ordered))[-len(ordered) :]
        mass[largest[np.argsort(mass[largest])]] = ordered
    return np.asarray((mass / size)[cell])


def blur_cells(cell: Ints, fixed: Bools, pool: Ints, rng: np.random.Generator) -> Ints:
    """Per item, its copies once each cell's size has noise. A pool keeps its size, and fixed items stay."""
    copies, free = np.ones(len(cell), np.int64), np.flatnonzero(~fixed)
    if len(free):
        copies[free] = resample(pool[free], cell_weights(cell, rng)[free], np.bincount(pool[free]), rng)
    return copies


def blur_sizes(sizes: Ints, most: int, rng: np.random.Generator) -> Ints:
    """Sizes with the same sum and from 1 to `most`, of which no large one is exact.

    Of a few draws it takes the one whose errors cancel best in the sum of cubes, on which claws rest.
    """
    cubes = np.sum(sizes**3.0)
    draws = [_noisy_sizes(sizes, most, rng) for _ in range(_DRAWS)]
    return min(draws, key=lambda draw: abs(np.sum(draw**3.0) - cubes))


def _noisy_sizes(sizes: Ints, most: int, rng: np.random.Generator) -> Ints:
    noise = rng.choice([-1, 1], len(sizes)) * rng.uniform(*_SIZE_NOISE, len(sizes))
    change = np.rint(noise * np.minimum(sizes, np.maximum(most - sizes, 0))).astype(np.int64)
    sign = np.sign(change.sum())
    units = np.repeat(np.arange(len(sizes)), np.maximum(sign * change, 0))
    undone = rng.choice(units, abs(change.sum()), replace=False)
    return np.asarray(sizes + change - sign * np.bincount(undone, minlength=len(sizes)))
