"""Gatherings: when two ties of a triangle are active together, the third joins in with a measured chance."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from tempoloom.models.differential.design import Design
from tempoloom.models.differential.structure import Role, ends_in
from tempoloom.models.differential.ties import Ties
from tempoloom.models.generators.surrogate.timelines import in_order
from tempoloom.models.graph.arrays import Bools, Ints

_FARTHEST = 10
"""In reaches, how far a burst moves to close a triangle. Further finds more, and distorts lifetimes."""
_CLOSING = 0.1, 0.3
"""The mean and the spread of what is believed of the chance to close a triangle, before it is measured."""


def gather(design: Design, ties: Ties, rng: np.random.Generator) -> Ties:
    """From long windows to short ones. A burst's *reach* is the width of the window before."""
    chance = None
    for reach, width in pairwise(design.widths):
        burst, shift = _gather(ties, width, reach, rng)
        chance = _closing(design, ties, shift[burst]) if chance is None else chance
        ties = _shifted(ties, (shift * (rng.random(len(shift)) < chance))[burst], design)
    return ties


def _closing(design: Design, ties: Ties, shift: Ints) -> float:
    """The chance that a tie joins in when the two others of a triangle are active: the same at all widths."""
    noisy, before = design.tables["gatherings"], design.gatherings.of(ties).sum()
    gain = design.gatherings.of(_shifted(ties, shift, design)).sum() - before
    precision = (noisy.sigma / _CLOSING[1]) ** 2
    return float(
        np.clip((gain * (noisy.value - before) + precision * _CLOSING[0]) / (gain**2 + precision), 0, 1)
    )


def _bursts(ties: Ties, pause: float) -> Bools:
    """Per event, whether it opens a burst."""
    opens = np.diff(ties.time, prepend=0) > pause
    opens[ties.starts[:-1]] = True
    return opens


def _gather(ties: Ties, width: int, reach: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each event's burst, and for some bursts a shift to a moment at which they would close a triangle."""
    burst = _bursts(ties, np.sqrt(width * reach)).cumsum() - 1
    ends = ends_in(Role.EITHER, ties).ravel()
    keys = ties.node[ends] << 35 | np.tile(ties.time, 2)
    order = np.argsort(keys)
    keys, partner = keys[order], ties.node[ends[order] ^ 1]
    wedges = rng.permutation(np.flatnonzero((np.diff(keys) <= width) & (np.diff(partner) != 0)))
    pairs, wanted = (
        _pair_keys(ties.node[::2], ties.node[1::2]),
        _pair_keys(partner[wedges], partner[wedges + 1]),
    )
    by_pair = np.argsort(pairs)
    tie = by_pair[np.searchsorted(pairs[by_pair], wanted).clip(max=len(pairs) - 1)]
    tie, time = tie[pairs[tie] == wanted], keys[wedges[pairs[tie] == wanted]] & (2**35 - 1)
    after = np.searchsorted(ties.tie << 35 | ties.time, tie << 35 | time)
    near = np.array([after - 1, after]).clip(ties.starts[tie], ties.starts[tie + 1] - 1)
    event = np.where(np.abs(ties.time[near[0]] - time) < np.abs(ties.time[near[1]] - time), near[0], near[1])
    move = time + _lags(width, len(time), rng) - ties.time[event]
    shift, within = np.zeros(burst[-1] + 1, np.int64), np.abs(move) <= _FARTHEST * reach
    shift[burst[event[within]]] = move[within]
    return burst, shift


def _pair_keys(a: Ints, b: Ints) -> Ints:
    return np.asarray(np.minimum(a, b) << 32 | np.maximum(a, b))


def _lags(width: int, count: int, rng: np.random.Generator) -> Ints:
    return np.rint(rng.uniform(-0.499, 0.499, count) * width).astype(np.int64)


def _shifted(ties: Ties, shift: Ints, design: Design) -> Ties:
    return in_order(replace(ties, time=ties.time + shift), design)
