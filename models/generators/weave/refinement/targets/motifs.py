"""The 36 three-event motifs of Paranjape et al. (2017) that one event takes part in."""

from itertools import product
from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import signed, step, unsigned
from tempoloom.models.generators.search.targets import Cost, Target
from tempoloom.models.generators.weave.refinement.event_index import LANES, SOURCE, TARGET, EventIndex
from tempoloom.models.generators.weave.refinement.setting import Setting
from tempoloom.models.graph.arrays import Doubles, Index, Ints, Record, Records

TARGETS = [
    Target("short_stars", 24),
    Target("short_pairs", 4),  # each is seen from both of its nodes, and so counts twice
    Target("short_triangles", 8),
    Target("instant_triangles"),  # within one timestamp
    Target("long_stars", 24, cost=Cost.DEAR),
    Target("long_pairs", 4, cost=Cost.DEAR),
    Target("long_triangles", 8, cost=Cost.DEAR),
]

# Below, e is the event in question, and f and g are two others. On one lane, f comes before g.
_LAST, _MIDDLE, _FIRST = range(3)  # where e stands
_SAME, _F_ODD, _G_ODD, _E_ODD = range(4)  # which of the three has another partner


def _star_table() -> Index:
    """[where e stands, role of e, role of g, odd one, role of f]: the star, or with no odd one the pair."""
    table = np.zeros((3, 2, 2, 4, 2), np.int32)
    for stands, e, g, odd, f in np.ndindex(table.shape):
        order = ("fge", "feg", "efg")[stands]
        a, b, c = ({"e": e, "f": f, "g": g}[name] for name in order)
        star = 8 * order.index(" fge"[odd or 1]) + 4 * a + 2 * b + c
        table[stands, e, g, odd, f] = 2 * (a ^ b) + (a ^ c) if odd == _SAME else star
    return table


def _triangle_table() -> Index:
    """[f after e, g after e, f after g, role of f, role of g]: the motif.

    Here e runs from u to v, f is between u and w, and g between v and w.
    """
    table = np.zeros((2,) * 5, np.int32)
    for f_late, g_late, f_last, f, g in product(range(2), repeat=5):
        events = [
            (0, "uv"),
            (4 * f_late - 3 + 2 * f_last, ("uw", "wu")[f]),
            (4 * g_late - 2, ("vw", "wv")[g]),
        ]
        first, second, third = (nodes for _, nodes in sorted(events))
        kind = 4 * (first[0] in second) + 2 * (second[0] in first) + (third[0] in first)
        table[f_late, g_late, f_last, f, g] = kind
    return table


_STAR = _star_table()
_TRIANGLE = _triangle_table()


class Scratch(NamedTuple):
    """Working memory. All but `earlier` is zero between calls."""

    held: Ints
    """Per partner, the entries within the span: those sent in the low 32 bits, and the others in the high."""
    sums: Ints
    """[role of g, odd one], split by the role of f like `held`."""
    latest: Index
    """Per partner, its last entry within the span."""
    earlier: Index
    """Per place, the entry before it with the same partner."""


def new_scratch(index: EventIndex, nodes: int) -> Scratch:
    held, sums = np.zeros(nodes, np.int64), np.zeros((2, 4), np.int64)
    return Scratch(held, sums, np.zeros(nodes, np.int32), np.zeros(len(index.entries), np.int32))


@step
def tally(
    index: EventIndex,
    setting: Setting,
    scratch: Scratch,
    event: int,
    sign: float,
    change: Record,
    long: bool,
    as_last: bool,
) -> int:
    """Add the motifs that hold an event, within the short span or the `long`. Return the work.

    With `as_last`, only those that end with it, so that a sum over all events counts each motif once.
    """
    if long:
        stars, pairs, triangles = change.long_stars[:], change.long_pairs[:], change.long_triangles[:]
    else:
        stars, pairs, triangles = change.short_stars[:], change.short_pairs[:], change.short_triangles[:]
    span = setting.long if long else setting.short
    ahead = -1 if as_last else span
    entries, work = index.entries, 0
    u, v = signed(index.place[LANES * event + SOURCE]), signed(index.place[LANES * event + TARGET])
    u_start, u_stop = _within(entries, u, span, ahead)
    v_start, v_stop = _within(entries, v, span, ahead)
    for start, place, stop in ((u_start, u, u_stop), (v_start, v, v_stop)):
        if stop - start > 2:
            _stars(entries, scratch, start, place, stop, span, sign, stars, pairs)
            work += stop - start
    if setting.closed and u_stop - u_start > 1 and v_stop - v_start > 1:
        for f in range(u_start, u_stop):
            scratch.earlier[f] = scratch.latest[entries[f].link >> 1]
            scratch.latest[entries[f].link >> 1] = f
        for g in range(v_start, v_stop):
            f = signed(scratch.latest[entries[g].link >> 1])
            while f:
                lead = entries[f].time - entries[g].time
                if abs(lead) <= span:
                    f_last = lead > 0 if lead else entries[f].number > entries[g].number
                    kind = _TRIANGLE[
                        int(f > u), int(g > v), int(f_last), entries[f].link & 1, entries[g].link & 1
                    ]
                    triangles[kind * setting.directed] += sign
                    change.instant_triangles += sign * (
                        lead == 0 and not long and entries[f].time == entries[u].time
                    )
                f = signed(scratch.earlier[f])
                work += 1
        for f in range(u_start, u_stop):
            scratch.latest[entries[f].link >> 1] = 0
    return work


@step
def _within(entries: Records, place: int, back: int, ahead: int) -> tuple[int, int]:
    start, stop, time = place, place + 1, entries[place].time
    while entries[unsigned(start - 1)].number >= 0 and time - entries[unsigned(start - 1)].time <= back:
        start -= 1
    while entries[unsigned(stop)].number >= 0 and entries[unsigned(stop)].time - time <= ahead:
        stop += 1
    return start, stop


@step
def _stars(
    entries: Records,
    scratch: Scratch,
    start: int,
    place: int,
    stop: int,
    span: int,
    sign: float,
    stars: Doubles,
    pairs: Doubles,
) -> None:
    """Count the stars and pairs of the entry at `place` with two others within its span."""
    e, sums = entries[place].link, scratch.sums
    for stands in range(3):
        fs = (place + 1, stop) if stands == _FIRST else (start, place)
        gs = (start + 1, place) if stands == _LAST else (place + 1 + (stands == _FIRST), stop)
        if fs[0] >= fs[1] or gs[0] >= gs[1]:
            continue
        _match(entries, scratch, e, fs, gs, span)
        for g in range(2):
            sums[g, _F_ODD] -= sums[g, _SAME]
            sums[g, _G_ODD] -= sums[g, _SAME]
            sums[g, _E_ODD] -= sums[g, _SAME]
            for odd in range(4):
                out = pairs if odd == _SAME else stars
                out[unsigned(_STAR[stands, e & 1, g, odd, 0])] += sign * (sums[g, odd] & 0xFFFFFFFF)
                out[unsigned(_STAR[stands, e & 1, g, odd, 1])] += sign * (sums[g, odd] >> 32)
                sums[g, odd] = 0


@step
def _match(
    entries: Records, scratch: Scratch, e: int, fs: tuple[int, int], gs: tuple[int, int], span: int
) -> None:
    """For each g, sum the f before it and within the span. Every sum includes the _SAME case."""
    held, sums, one = scratch.held, scratch.sums, unsigned(1)
    oldest, newest, total = unsigned(fs[0]), unsigned(fs[0]), 0
    for g in range(unsigned(gs[0]), unsigned(gs[1])):
        while newest < min(g, unsigned(fs[1])):
            unit = 1 << 32 * (entries[newest].link & 1)
            held[unsigned(entries[newest].link >> 1)] += unit
            total, newest = total + unit, newest + one
        while oldest < newest and entries[g].time - entries[oldest].time > span:
            unit = 1 << 32 * (entries[oldest].link & 1)
            held[unsigned(entries[oldest].link >> 1)] -= unit
            total, oldest = total - unit, oldest + one
        role, same = entries[g].link & 1, (entries[g].link ^ e) < 2
        like_e = held[unsigned(e >> 1)]
        sums[role, _SAME] += like_e * same
        sums[role, _F_ODD] += total * same
        sums[role, _G_ODD] += like_e
        sums[role, _E_ODD] += held[unsigned(entries[g].link >> 1)]
    for f in range(oldest, newest):
        held[unsigned(entries[f].link >> 1)] = 0
