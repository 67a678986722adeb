"""Giving sources a taste: ties swap their targets until the network has the log's `Taste`.

Swaps follow Metropolis's rule, in a field that is corrected after each round. No source or target gains or
loses a tie, and a target stays on ties of about the weight and the season that it was dealt to.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.rows import BLANK, codes
from tempoloom.models.generators.histories.taste import Taste, Ties
from tempoloom.models.graph.arrays import (
    Doubles,
    Index,
    Ints,
    Singles,
    grouped,
    offsets,
    run_numbers,
    run_starts,
)
from tempoloom.models.graph.random import RandomState, below, new_random_state, uniform
from tempoloom.models.parallel import in_parallel
from tempoloom.models.privacy.anonymity import MIN_NODES

ROUNDS = 30
SWEEPS, PROPOSALS = 4, 3 * 10**7
"""The most swaps that are tried per tie in a round, and in all. More come nearer, and take longer."""
AMONG = 4096
"""The fewest like ties from which another is picked. More leave more choice, and fit less often."""
HALVED = 8 * AMONG
"""From so many ties on, each half of the sources swaps within itself, on a thread of its own."""
GAIN, SEQUEL_GAIN, FADING = 0.7, 0.08, 0.97
"""How strongly a round corrects the field, and how much of it stays. More is faster, and may overshoot."""
REACH = 0.12
"""A target's tie may move in time past this share of its others. More blurs its season for its taste."""
LEEWAY = 0.4
"""How far any other trait of a target's tie may move, and thrice the least that its season may."""
MOST_TIES = 5000
"""A source with more keeps the targets that it was dealt, as each swap looks through them all."""
HOPELESS = 10
"""A swap whose traits cost more is not looked at further."""


class Traits(NamedTuple):
    """Per tie: [tie, trait], of which those in `seasons` are times."""

    values: Doubles
    seasons: slice


class _Market(NamedTuple):
    """An *offer* is a target with the traits of the tie that it was dealt to, whose number it has."""

    node: Ints
    starts: Ints
    """Per source, its node and its first tie."""
    source: Ints
    offer: Ints
    """Per tie, the one that it has now."""
    place: Ints
    """Per offer, its target's row in the `Taste`."""
    traits: Singles
    firmness: Singles
    """[offer, trait]: what it costs to be off by 1."""
    members: Ints
    low: Ints
    size: Ints
    """Per tie, the run of `members` that it swaps with."""
    parts: Ints
    """The first tie of each part that no swap leaves, and the end."""


class _Field(NamedTuple):
    pull: Singles
    """[source, factor]"""
    shared: Singles
    bond: Singles
    """Per factor of the `sequels`."""
    sequels: Singles


def chosen(
    source: Ints,
    target: Ints,
    traits: Traits,
    stratum: Ints,
    taste: Taste,
    pulls: Singles,
    rng: np.random.Generator,
) -> Ints:
    """New targets for ties that are in the order of their sources and times.

    `pulls` is [node, factor], and is brought up to date: a source that has one goes on with its taste.
    """
    tied = np.flatnonzero((target != BLANK) & (np.bincount(own := codes(source))[own] <= MOST_TIES))
    if not (taste.factors and len(tied)):
        return target
    traits = traits._replace(values=traits.values[tied])
    market = _market(source[tied], target[tied], traits, stratum[tied], taste, rng)
    nodes, own, held = market.node, market.source, target[tied].astype(np.int32)
    known = nodes < len(pulls)
    pull = np.zeros((len(nodes), taste.shared.shape[1]), np.float32)
    pull[known] = pulls[nodes[known]]
    field = _Field(pull, taste.shared, np.zeros(len(taste.succession), np.float32), taste.sequels)
    sweeps = int(np.clip(PROPOSALS // (ROUNDS * len(own)), 1, SWEEPS))
    ties = Ties(own, market.place)
    for turn in range(ROUNDS):
        if turn or not pull.any():
            profiles = ties.profiles(taste.shared)
            lack = (_recoloured(profiles, taste.covariance) - profiles) * ties.weights[:, None]
            pull[:] = FADING * pull + GAIN * lack
        field.bond[:] = (field.bond + SEQUEL_GAIN * (taste.succession - ties.succession(taste.sequels))).clip(
            0
        )
        swap = partial(_swap, market, field, held, sweeps)
        list(in_parallel([partial(swap, *part, new_random_state(rng)) for part in pairwise(market.parts)]))
        ties = Ties(own, market.place[market.offer])
    pulls[nodes[known]], target = pull[known], target.copy()
    target[tied] = held
    return target


def _market(
    source: Ints, target: Ints, traits: Traits, stratum: Ints, taste: Taste, rng: np.random.Generator
) -> _Market:
    leeway = np.full(traits.values.shape, LEEWAY)
    for spread, season in zip(leeway[:, traits.seasons].T, traits.values[:, traits.seasons].T, strict=True):
        spread[:] = np.maximum(_reach(season, target), LEEWAY / 3)
    nodes, own = np.unique(source, return_inverse=True)
    part = (own > own[len(own) // 2]) * np.int64(len(own) >= HALVED)
    cell = 2 * peers.cells(traits.values, stratum, rng, AMONG) + part
    starts, firmness = offsets(np.bincount(cell)), (0.5 / leeway**2).astype(np.float32)
    runs = grouped(cell), starts[cell], np.diff(starts)[cell], run_starts(part)
    values, offer = np.ascontiguousarray(traits.values, np.float32), np.arange(len(source))
    return _Market(nodes, run_starts(own), own, offer, taste.places(target), values, firmness, *runs)


def _reach(season: Doubles, target: Ints) -> Doubles:
    """Per tie, half the time between its target's ties that come somewhat before and after it."""
    order = np.lexsort((season, target))
    starts = run_starts(target[order])
    low, high = starts[:-1][run_numbers(starts)], starts[1:][run_numbers(starts)] - 1
    steps, index = np.maximum(REACH * (high - low), MIN_NODES).astype(np.int64), np.arange(len(order))
    reach = np.empty(len(order))
    reach[order] = (
        season[order[np.minimum(index + steps, high)]] - season[order[np.maximum(index - steps, low)]]
    )
    return reach / 2


def _recoloured(profiles: Doubles, covariance: Doubles) -> Doubles:
    """The nearest profiles that have this covariance (the optimal transport between two Gaussians)."""

    def power(matrix: Doubles, exponent: float) -> Doubles:
        values, vectors = np.linalg.eigh(matrix)
        return np.asarray(vectors * values.clip(1e-3) ** exponent @ vectors.T)

    present = profiles.T @ profiles / len(profiles)
    root, inverse = power(present, 0.5), power(present, -0.5)
    return profiles @ (inverse @ power(root @ covariance @ root, 0.5) @ inverse)


@step
def _misfit(market: _Market, tie: int, offer: int) -> float:
    total = np.float32(0)
    for k in range(market.traits.shape[1]):
        total += market.firmness[offer, k] * (market.traits[tie, k] - market.traits[offer, k]) ** 2
    return float(total)


@step
def _beside(market: _Market, tie: int, way: int, nobody: int) -> int:
    """The place of the target that the tie's source has just before it, or just after."""
    other = tie + way
    is_own = 0 <= other < len(market.source) and market.source[other] == market.source[tie]
    return int(market.place[market.offer[other]]) if is_own else nobody


@step
def _liking(market: _Market, field: _Field, a: int, b: int) -> float:
    """What the two ties gain by swapping their targets."""
    pull, shared, bond, sequels = field
    x, y, nobody = market.place[market.offer[a]], market.place[market.offer[b]], len(sequels) - 1
    s, t, total = market.source[a], market.source[b], np.float32(0)
    for k in range(shared.shape[1]):
        total += (pull[s, k] - pull[t, k]) * (shared[y, k] - shared[x, k])
    p, q = _beside(market, a, signed(-1), nobody), _beside(market, a, signed(1), nobody)
    u, v = _beside(market, b, signed(-1), nobody), _beside(market, b, signed(1), nobody)
    for k in range(len(bond)):
        around = sequels[p, k] + sequels[q, k] - sequels[u, k] - sequels[v, k]
        total += bond[k] * around * (sequels[y, k] - sequels[x, k])
    return float(total)


@step
def _has(market: _Market, held: Index, source: int, target: int) -> bool:
    found = 0
    for tie in range(market.starts[source], market.starts[source + 1]):
        found += held[tie] == target
    return found > 0


@hot
def _swap(
    market: _Market, field: _Field, held: Index, sweeps: int, first: int, stop: int, random: RandomState
) -> None:
    """`held` has each tie's target. No source gets one twice, or itself."""
    offer, source = market.offer, market.source
    for _ in range(sweeps):
        for a in range(first, stop):
            b = market.members[market.low[a] + below(random, market.size[a])]
            s, t, x, y = source[a], source[b], held[a], held[b]
            if abs(a - b) <= 1 or x == y or market.node[s] == y or market.node[t] == x:
                continue
            gain = _misfit(market, a, offer[a]) + _misfit(market, b, offer[b])
            gain -= _misfit(market, a, offer[b]) + _misfit(market, b, offer[a])
            if gain < -HOPELESS:
                continue
            gain += _liking(market, field, a, b)
            if gain < -HOPELESS or np.exp(gain) < uniform(random):
                continue
            if s == t or not (_has(market, held, s, signed(y)) or _has(market, held, t, signed(x))):
                offer[a], offer[b], held[a], held[b] = offer[b], offer[a], y, x
