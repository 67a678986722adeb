"""Which records must not stand out, how far others make up for those that do, and loops that are too few."""

import numpy as np

from tempoloom.models.generators.weave.recombination.tails import PEERS
from tempoloom.models.generators.weave.state import Side
from tempoloom.models.generators.weave.summary.ties import Plans
from tempoloom.models.graph.arrays import Bools, Index, Ints, run_numbers, run_starts, shuffle_groups
from tempoloom.models.privacy.anonymity import is_short_list

SURPLUS = 0.1
"""The `allowance`, as a share. More keeps the size of more logs, and lets it tell of larger records."""
_FEW = 500
"""The least `allowance`, which trades the same in small logs."""
_SUBJECT = 0.2
"""A node with this share of the ties, such as the owner of a mailbox, is what the log is about."""


def allowance(count: int) -> int:
    """The most of a log's events, or ties, that go from its outliers to others. Any more are left out."""
    return max(int(SURPLUS * count), _FEW)


def subjects(plans: Plans) -> Bools:
    """Per node, whether its presence is no secret: it holds many of the ties, or its side is a short list."""
    held = np.array([np.bincount(plans.node, plans.side == side) for side in (Side.FIRST, Side.SECOND)])
    listed = is_short_list(np.count_nonzero(held, axis=1))
    return np.asarray((held.sum(axis=0) >= max(_SUBJECT * held.sum() / 2, 1)) | held[listed].any(axis=0))


def secret_ends(plans: Plans) -> list[Ints]:
    """For each side, the ends of ties that no subject holds."""
    secret = ~subjects(plans)[plans.node]
    sides = (np.flatnonzero(secret & (plans.side == side)) for side in (Side.FIRST, Side.SECOND))
    return [ends for ends in sides if len(ends)]


def secret_loops(plans: Plans) -> Ints:
    """The plans that are loops, but not a subject's."""
    return np.flatnonzero((plans.side[::2] == Side.LOOP) & ~subjects(plans)[plans.node[::2]])


def join_rare_loops(plans: Plans, rng: np.random.Generator) -> Plans:
    """Loops that are too few to hide among each other become ties, each to the partner in some other tie."""
    loops = 2 * secret_loops(plans)
    if not len(loops) < PEERS <= np.sum(plans.side[::2] != Side.LOOP):
        return plans
    node, side, component = plans.node.copy(), plans.side.copy(), plans.component.copy()
    for loop in loops:
        ends, own = np.flatnonzero(side != Side.LOOP), node[loop]
        held = ends[node[ends] == own]
        like = held[0] if len(held) else rng.choice(ends) & ~1
        ends = ends[(side[ends] == side[like]) & (component[ends] == component[like])]
        ends = ends[~np.isin(node[ends ^ 1], np.append(node[held ^ 1], own))]
        if len(ends):
            end = rng.choice(ends)
            for column in (node, side, component):
                column[loop : loop + 2] = column[end & ~1 :][:2]
            node[loop + end % 2] = own
    return Plans(plans.arcs, node, side, component)


def turns(key: Ints | Index, rng: np.random.Generator) -> Ints:
    """Per item, its place from 0 when the items of each key are put in a random order."""
    order = shuffle_groups(key, rng)
    starts, place = run_starts(key[order]), np.empty(len(key), np.int64)
    place[order] = np.arange(len(key)) - starts[run_numbers(starts)]
    return place
