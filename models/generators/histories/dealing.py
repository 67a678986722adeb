"""Dealing nodes to the ends of ties."""

import numpy as np

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.rows import BLANK
from tempoloom.models.graph.arrays import Floats, Ints, grouped, offsets, shuffle_groups

ROUNDS = 30
"""Of swaps to part a source from a target that it has twice. What is left then becomes one tie."""


def resized(node: Ints, stratum: Ints, rng: np.random.Generator) -> Ints:
    """The nodes at some ends, once some have passed between the nodes of a stratum, to blur their degrees."""
    node = node.copy()
    for each in np.unique(stratum[node != BLANK]):
        ends = np.flatnonzero((stratum == each) & (node != BLANK))
        nodes, own, degree = np.unique(node[ends], return_inverse=True, return_counts=True)
        wanted = peers.blurred_sizes(degree, rng)
        wanted *= len(ends) / wanted.sum()  # or what the outliers lose would all go to a few that have room
        order = shuffle_groups(own, rng)
        freed = order[
            np.arange(len(ends)) - offsets(degree)[own[order]] >= np.rint(wanted)[own[order]].clip(1)
        ]
        room = np.maximum(wanted - degree, 0) + 1e-3 * wanted
        node[ends[freed]] = rng.choice(nodes, len(freed), p=room / room.sum())
    return node


def dealt(
    source: Ints, target: Ints, traits: Floats, stratum: Ints, among: int, rng: np.random.Generator
) -> Ints:
    """Per tie, the target of one `among` so many like ones, and seldom its source or one that it has."""
    cell = peers.cells(traits, stratum, rng, among)
    target = target[peers.passed_round(cell, rng)]
    for attempt in range(ROUNDS):
        pairs = source << 32 | target & 0xFFFFFFFF
        order = np.argsort(pairs, kind="stable")
        clash = order[1:][(np.diff(pairs[order]) == 0) & (target[order[1:]] != BLANK)]
        clash = np.union1d(clash, np.flatnonzero(source == target))
        if not len(clash):
            break
        within = cell if attempt < ROUNDS // 3 else stratum
        members, starts = grouped(within), offsets(np.bincount(within))
        other = members[rng.integers(starts[within[clash]], starts[within[clash] + 1])]
        taken = pairs[order]
        new = np.array([source[clash] << 32 | target[other], source[other] << 32 | target[clash]])
        free = (taken[np.searchsorted(taken, new).clip(max=len(taken) - 1)] != new).all(axis=0)
        free &= np.bincount(np.append(clash, other), minlength=len(target))[[clash, other]].max(axis=0) == 1
        target[clash[free]], target[other[free]] = target[other[free]], target[clash[free]]
    return target
