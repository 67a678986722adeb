"""Gatherings: when two ties of a triangle are active together, the third joins in as often as measured."""

from dataclasses import replace
from itertools import pairwise
from math import ceil

import numpy as np

from tempoloom.models.differential.design import Design
from tempoloom.models.differential.structure import Role, ends_in
from tempoloom.models.differential.ties import Ties
from tempoloom.models.generators.surrogate.timelines import in_order
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.ties import tie_keys

_FARTHEST = 10
"""In reaches, how far a burst moves to close a triangle. Further finds more, and distorts lifetimes."""
_MOVING, _MOST_ROUNDS = 0.3, 4
"""The share of the bursts that may move in a round. More leave fewer to move to."""
_USUAL_ROUNDS = 0.7, 1.5
"""The mean and the spread of what is believed of the number of rounds, before anything is measured."""


def gather(design: Design, ties: Ties, rng: np.random.Generator) -> Ties:
    """From long windows to short ones. A burst's *reach* is the width of the window before."""
    if len(design.widths) < 2:
        return ties
    rounds = _rounds(design, ties, rng)
    for reach, width in pairwise(design.widths):
        for done in range(ceil(rounds)):
            ties = _gather(design, ties, width, reach, _MOVING * min(rounds - done, 1), rng)
    return ties


def _rounds(design: Design, ties: Ties, rng: np.random.Generator) -> float:
    """How many it takes to give the measured answer, from what one adds. It is the same at all widths."""
    noisy, before = design.tables["gatherings"], design.gatherings.of(ties).sum()
    reach, width = design.gathering_widths
    gain = max(design.gatherings.of(_gather(design, ties, width, reach, _MOVING, rng)).sum() - before, 0)
    mean, weight = _USUAL_ROUNDS[0], (noisy.sigma / _USUAL_ROUNDS[1]) ** 2
    return float(
        np.clip((gain * (noisy.value - before) + weight * mean) / (gain**2 + weight), 0, _MOST_ROUNDS)
    )


def _bursts(ties: Ties, pause: float) -> Bools:
    """Per event, whether it opens a burst."""
    opens = np.diff(ties.time, prepend=0) > pause
    opens[ties.starts[:-1]] = True
    return opens


def _gather(
    design: Design, ties: Ties, width: int, reach: int, share: float, rng: np.random.Generator
) -> Ties:
    """Let a share of the bursts move to moments at which they close a triangle with two that stay."""
    burst = _bursts(ties, np.sqrt(width * reach)).cumsum() - 1
    moves = rng.random(burst[-1] + 1) < share
    staying = ~moves[burst]
    ends = ends_in(Role.EITHER, ties)[:, staying].ravel()
    keys = ties.node[ends] << 35 | np.tile(ties.time[staying], 2)
    order = np.argsort(keys)
    keys, partner = keys[order], ties.node[ends[order] ^ 1]
    wedges = rng.permutation(np.flatnonzero((np.diff(keys) <= width) & (np.diff(partner) != 0)))
    pairs = tie_keys(ties.node[::2], ties.node[1::2])
    wanted = tie_keys(partner[wedges], partner[wedges + 1])
    by_pair = np.argsort(pairs)
    tie = by_pair[np.searchsorted(pairs[by_pair], wanted).clip(max=len(pairs) - 1)]
    tie, time = tie[pairs[tie] == wanted], keys[wedges[pairs[tie] == wanted]] & (2**35 - 1)
    after = np.searchsorted(ties.tie << 35 | ties.time, tie << 35 | time)
    near = np.array([after - 1, after]).clip(ties.starts[tie], ties.starts[tie + 1] - 1)
    event = np.where(np.abs(ties.time[near[0]] - time) < np.abs(ties.time[near[1]] - time), near[0], near[1])
    move = time + _lags(width, len(time), rng) - ties.time[event]
    shift, within = np.zeros(burst[-1] + 1, np.int64), np.abs(move) <= _FARTHEST * reach
    shift[burst[event[within]]] = move[within]
    return in_order(replace(ties, time=ties.time + (shift * moves)[burst]), design)


def _lags(width: int, count: int, rng: np.random.Generator) -> Ints:
    return np.rint(rng.uniform(-0.499, 0.499, count) * width).astype(np.int64)
