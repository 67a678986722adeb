"""The events of a log whose ties have new weights, and whose outlying bursts are cut down.

A tie loses, or repeats, whole *trains*: runs of its events with no long gap. So its gaps stay what they were.
"""

import numpy as np

from tempoloom.models.generators.weave.calendar import Grid
from tempoloom.models.generators.weave.clock import EPOCHS
from tempoloom.models.generators.weave.recombination.outliers import subjects, turns
from tempoloom.models.generators.weave.recombination.tails import ceiling, draw_leeway
from tempoloom.models.generators.weave.recombination.top_weights import draw_weights
from tempoloom.models.generators.weave.state import Side
from tempoloom.models.generators.weave.summary.ties import Plans
from tempoloom.models.graph.arrays import Bools, Ints, firsts, grouped, offsets, run_numbers, run_starts

_BURST = 1.3
"""How much further a burst may stand out than a total. Less hides it better, and loses more motifs."""


def redraw_events(
    plans: Plans, time: Ints, total: int, grid: Grid, pause: int, rng: np.random.Generator
) -> tuple[Plans, Ints]:
    """The plans and times of up to `total` events. A gap above `pause` ends a train. No arc comes or goes."""
    arcs = plans.arcs.astype(np.int64)
    opens = firsts(arcs)
    rows = np.flatnonzero(opens | ~_in_bursts(plans, time, rng))
    rows = rows[grouped(arcs[rows] >> 1)]
    tie = arcs[rows] >> 1
    weight = np.bincount(tie)
    wanted = draw_weights(plans, weight, np.bincount(arcs[opens] >> 1), total, rng)

    # Each tie's trains are put in a random order. It keeps the first of them, or goes through them again.
    train = np.cumsum((np.diff(tie, prepend=-1) > 0) | (np.diff(time[rows], prepend=time[0]) > pause)) - 1
    begins, starts = rows[run_starts(train)[:-1]], offsets(weight)
    order = grouped(rng.permutation(len(begins))[train])
    kept = order[grouped(2 * tie[order] + ~opens[rows[order]])]
    kept = np.sort(rows[kept[np.arange(len(kept)) - starts[tie] < wanted[tie]]])
    more = offsets(np.maximum(wanted - weight, 0))
    grown = run_numbers(more)
    lap, turn = np.divmod(np.arange(more[-1]) - more[grown], weight[grown])
    again = order[grouped(tie[order])][starts[grown] + turn]
    copy = run_numbers(run_starts(lap << 32 | train[again]))
    moved = grid.times(_moved(grid.ticks(time), rows[again], begins[train[again]], copy, rng))

    arcs, time = arcs[np.append(kept, rows[again])], np.append(time[kept], moved.clip(time[0], time[-1]))
    order = np.argsort(time, kind="stable")
    return plans._replace(arcs=arcs[order].astype(np.int32)), time[order]


def _moved(tick: Ints, rows: Ints, begins: Ints, copy: Ints, rng: np.random.Generator) -> Ints:
    """The ticks of some rows, once each copy of a train starts within an epoch of where it `begins`."""
    last, reach = len(tick) - 1, len(tick) // EPOCHS + 1
    slot = begins + rng.integers(-reach, reach, len(copy), endpoint=True)[copy]
    slot = (last - np.abs(last - np.abs(slot))).clip(1)
    moved = (tick[slot - 1] + tick[slot]) // 2 + tick[rows] - tick[begins]
    moved = tick[-1] - np.abs(tick[-1] - moved)
    coarse = 2 * np.count_nonzero(np.diff(tick)) < len(tick)  # then the ticks without events are closed days
    return np.asarray(tick[np.searchsorted(tick, moved)] if coarse else moved)


def _in_bursts(plans: Plans, time: Ints, rng: np.random.Generator) -> Bools:
    """Per event, whether it is one too many for its tie, loop or node in an epoch, or in a timestamp."""
    arcs, count = plans.arcs.astype(np.int64), len(time)
    epoch, stamp = np.arange(count) * EPOCHS // count, run_numbers(run_starts(time))
    surplus, secret, loop = np.zeros(count, np.bool_), ~subjects(plans), plans.side[arcs] == Side.LOOP
    loops, tied = np.flatnonzero(loop), np.flatnonzero(~loop)
    cells = [(tied, arcs[tied] >> 1, epoch)]
    for rows, ends in ((loops, arcs[loops]), (np.tile(tied, 2), np.append(arcs[tied], arcs[tied] ^ 1))):
        node = plans.node[ends].astype(np.int64)
        cells += [(rows[secret[node]], node[secret[node]], when) for when in (epoch, stamp)]
    for rows, owner, when in cells:
        if len(rows):
            surplus[rows[_outlying(owner, when[rows], rng)]] = True
    return surplus


def _outlying(owner: Ints, when: Ints, rng: np.random.Generator) -> Bools:
    """Per item, whether it is more than the owners' peaks allow one owner at one time."""
    surplus = np.zeros(len(owner), np.bool_)
    keys = owner << 32 | when
    ordered = np.sort(keys)
    starts = run_starts(ordered)
    cells, sizes = ordered[starts[:-1]], np.diff(starts)
    peaks = np.maximum.reduceat(sizes, run_starts(cells >> 32)[:-1])
    most = ceiling(peaks.astype(np.float64), _BURST * draw_leeway(rng))
    if (sizes > most).any():
        items = np.flatnonzero(np.isin(keys, cells[sizes > most]))
        surplus[items] = turns(np.searchsorted(cells, keys[items]), rng) + 1 > most
    return surplus
