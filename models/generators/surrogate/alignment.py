"""Alignment: move bursts of events next to other ties' events, until nodes' ties overlap as measured."""

import numpy as np

from tempoloom.models.differential.design import Design
from tempoloom.models.differential.structure import Role, ends_in
from tempoloom.models.differential.ties import Ties
from tempoloom.models.generators.surrogate.timelines import in_order
from tempoloom.models.graph.arrays import Ints

_ROUNDS = 6
_MOVING = 0.35
"""The share of the bursts that may move in a round. The others are there to be moved to."""


def align(design: Design, ties: Ties, rng: np.random.Generator) -> Ties:
    """From long stretches to short ones. A burst moves about as far as the stretch before was long."""
    widths = sorted({design.window_widths[-1], *(width for _, width, _ in design.moments.values())})
    for name, (question, width, role) in design.moments.items() if len(ties) else ():
        noisy, reach = design.tables[name], widths[widths.index(width) + 1]
        roles = (role, role)
        value = question.of(ties)
        target = noisy.value - noisy.sigma * 0.5
        for done in range(_ROUNDS):
            if target - value < max(noisy.sigma / 2, 0.02 * target):
                break
            if role == Role.EITHER and design.turns:  # like roles have been aligned already
                roles = (Role(done % 2), Role(1 - done % 2))
            burst, shift = _propose(ties, roles, width, reach, rng)
            moved = _shifted(ties, shift[burst], design)
            reached = question.of(moved)
            if reached > target:
                shift *= rng.random(len(shift)) < (target - value) / (reached - value)
                ties = _shifted(ties, shift[burst], design)
                break
            ties, value = moved, reached
    return ties


def _shifted(ties: Ties, shift: Ints, design: Design) -> Ties:
    return in_order(Ties(ties.node, ties.starts, ties.time + shift, ties.reply), design)


def _propose(
    ties: Ties, roles: tuple[Role, Role], width: int, reach: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Each event's burst, and for some bursts a shift that puts one of their events by another tie's.

    `roles` are those that the shared node has in the event that moves and in the one that stays.
    """
    opens = np.diff(ties.time, prepend=0) > np.sqrt(width * reach)
    opens[ties.starts[:-1]] = True
    burst, first = opens.cumsum() - 1, np.flatnonzero(opens)
    moves, shift = rng.random(len(first)) < _MOVING, np.zeros(len(first), np.int64)
    event = rng.integers(first, np.append(first[1:], len(burst)))[moves]
    ends = ends_in(roles[0], ties)
    node = ties.node[ends[rng.integers(len(ends), size=len(event)), event]]

    staying = np.flatnonzero(~moves[burst])
    ends = ends_in(roles[1], ties)[:, staying]
    keys = (ties.node[ends] << 35 | ties.time[staying]).ravel()
    if not len(keys):
        return burst, shift
    order = np.argsort(keys)
    keys, anchor_tie = keys[order], ends.ravel()[order] >> 1
    own = node << 35 | ties.time[event]
    low, high = np.searchsorted(keys, own - reach), np.searchsorted(keys, own + reach, side="right")
    anchor = rng.integers(low, np.maximum(high, low + 1)).clip(max=len(keys) - 1)
    found = (low < high) & (anchor_tie[anchor] != ties.tie[event])
    lag = np.rint(rng.uniform(-0.5, 0.5, len(event)) * (width - 0.01)).astype(np.int64)
    shift[moves] = np.where(found, keys[anchor] - own + lag, 0)
    return burst, shift
