"""Hiding among peers: exchanges between like items, and noise that keeps a distribution."""

import numpy as np

from tempoloom.models.generators.histories.rows import codes
from tempoloom.models.generators.weave.recombination import tails
from tempoloom.models.graph.arrays import (
    Doubles,
    Floats,
    Ints,
    grouped,
    offsets,
    run_numbers,
    run_starts,
    shuffle_groups,
)
from tempoloom.models.privacy.anonymity import MIN_NODES

PEERS = 12
"""The fewest items that exchange, where there are so many. More hide better, and are less alike."""
RANK_NOISE = 0.02
"""The share of its peers that a blurred value may pass: about a quarter of an hour, for a time of day."""
SMOOTHING = 12
"""The most neighbours on each side over which a rare value is spread. More would fill short pauses."""
QUANTILES = 64
SIZE_NOISE = 0.1
"""The spread of the logarithm of a large size. More hides a basket or a hub better."""


def cells(traits: Floats | Ints, stratum: Ints, rng: np.random.Generator, least: int = PEERS) -> Ints:
    """Per row of [row, trait], a cell of `least` to twice as many like rows of its stratum (Mondrian)."""
    return np.asarray(_halved(traits[None], stratum, least, rng)[0])


def matched(
    wanted: Doubles, offered: Doubles, stratum: Ints, rng: np.random.Generator, least: int = PEERS
) -> Ints:
    """For each row of `wanted`, a row of `offered` from its own cell. Both have the same `stratum`."""
    of_wanted, of_offered = (
        shuffle_groups(cell, rng) for cell in _halved(np.array([wanted, offered]), stratum, least, rng)
    )
    found = np.empty_like(of_wanted)
    found[of_wanted] = of_offered
    return found


def _halved(sets: Floats | Ints, stratum: Ints, least: int, rng: np.random.Generator) -> Ints:
    """[set, row]: cells that hold as many rows of each set. Each is halved along its widest trait in turn."""
    cell = np.tile(np.unique(stratum, return_inverse=True)[1], (len(sets), 1))
    sets = sets + 1e-3 * rng.random(sets.shape)  # equal rows are parted at random
    while (size := np.bincount(cell[0])).max(initial=0) >= 2 * least:
        spread = [
            np.bincount(cell[0], each**2) - np.bincount(cell[0], each) ** 2 / size for each in sets[0].T
        ]
        widest, starts, splits = np.argmax(spread, axis=0), offsets(size), size >= 2 * least
        for own, traits in zip(cell, sets, strict=True):
            order = np.argsort(traits[np.arange(len(own)), widest[own]])
            order = order[grouped(own[order])]
            upper = splits[own[order]] & (2 * (np.arange(len(own)) - starts[own[order]]) >= size[own[order]])
            own[order[upper]] = len(size) - 1 + np.cumsum(splits)[own[order[upper]]]
    return cell


def passed_round(cell: Ints, rng: np.random.Generator) -> Ints:
    """A permutation that takes each item to another of its cell, if there is one."""
    order = shuffle_groups(cell, rng)
    starts, following = run_starts(cell[order]), np.arange(1, len(order) + 1)
    following[starts[1:] - 1] = starts[:-1]
    permutation = np.empty_like(order)
    permutation[order] = order[following]
    return permutation


def blurred(values: Ints, stratum: Ints, rng: np.random.Generator) -> Ints:
    """Each value moved past a few others of its stratum, to a point between two. No extreme stays.

    Strata that are too small to hide a value are pooled, with the largest one if need be.
    """
    size = np.bincount(stratum, minlength=1)
    small = size[stratum] < MIN_NODES
    stratum = np.where(small, -1 if small.sum() >= MIN_NODES else size.argmax(), stratum)
    order = np.lexsort((values, stratum))
    starts = run_starts(stratum[order])
    own = run_numbers(starts)
    low, size = starts[own], np.diff(starts)[own]
    edge = np.minimum(MIN_NODES // 2, (size - 1) / 2)
    rank = (
        np.arange(len(order)) - low + np.maximum(RANK_NOISE * size, MIN_NODES) * rng.uniform(-1, 1, len(own))
    )
    width = np.maximum(size - 1 - 2 * edge, 1e-9)
    rank = low + edge + abs((rank - edge + width) % (2 * width) - width)  # folded back at both ends
    ranked, below = values[order], rank.astype(np.int64)
    above = np.minimum(below + 1, low + size - 1)
    # Between two neighbours alone, dense values would come out on the very seconds that the real ones have.
    spread = np.minimum(SMOOTHING, RANK_NOISE * size / 2).astype(np.int64)
    inner = low + edge.astype(np.int64), low + size - 1 - edge.astype(np.int64)
    lower, upper = (ranked[each.clip(*inner)] for each in (below - spread, above + spread))
    reach = np.minimum(ranked[below] - lower, upper - ranked[above]).clip(0)
    same = codes(own, ranked)
    reach[np.bincount(same)[same[below]] >= MIN_NODES] = 0
    shift = (rank - below) * (ranked[above] - ranked[below]) + reach * rng.uniform(-1, 1, len(own))
    result = np.empty_like(values)
    result[order] = ranked[below] + np.rint(shift).astype(np.int64)
    return result


def hidden(values: Ints, holders: Ints, stratum: Ints, rng: np.random.Generator) -> Ints:
    """The values, of which those with few `holders` in their stratum are blurred among each other.

    Where they are too few for that, they take the commonest value of the stratum.
    """
    same, values = codes(stratum, values), values.copy()
    held = np.bincount(same, holders)[same]
    rare = held < MIN_NODES
    enough = np.bincount(stratum, rare)[stratum] >= MIN_NODES
    commonest, order = np.zeros(stratum.max() + 1, np.int64), np.argsort(held, kind="stable")
    commonest[stratum[order]] = values[order]
    enough |= np.bincount(stratum, ~rare)[stratum] == 0
    values[rare & enough] = blurred(values[rare & enough], codes(stratum[rare & enough]), rng)
    values[rare & ~enough] = commonest[stratum[rare & ~enough]]
    return values


def blurred_sizes(sizes: Ints, rng: np.random.Generator) -> Doubles:
    """Sizes of which the largest are drawn from a tail, and the others are off by a little."""
    usual = tails.without_outliers(sizes.astype(np.float64), tails.draw_leeway(rng))
    noise = rng.lognormal(-(SIZE_NOISE**2) / 2, SIZE_NOISE, len(sizes))
    noisy = np.where(usual < MIN_NODES, usual, usual * noise)
    return tails.impose(noisy, tails.draw_tail(usual, rng))


def quantiles(values: Ints, kind: Ints, kinds: int, rng: np.random.Generator) -> Ints:
    """[kind, quantile], of blurred values. A kind without any has zeros."""
    table, values = np.zeros((kinds, QUANTILES + 1), np.int64), blurred(values, kind, rng)
    for each in np.unique(kind):
        table[each] = np.quantile(values[kind == each], np.linspace(0, 1, QUANTILES + 1), method="nearest")
    return table


def drawn(table: Ints, kind: Ints, rng: np.random.Generator) -> Ints:
    """A value for each of these kinds, from their `quantiles`."""
    part, within = np.divmod(QUANTILES * rng.random(len(kind)), 1)
    low, high = table[kind, part.astype(np.int64)], table[kind, part.astype(np.int64) + 1]
    return np.asarray(low + (within * (high - low)).astype(np.int64))
