"""The 36 three-event motifs of Paranjape et al. (2017) that one event takes part in."""

from itertools import product
from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import inline, step
from tempoloom.models.generators.weave.primitives import Doubles, Index, Records
from tempoloom.models.generators.weave.strands import SOURCE, TARGET, THREADS, Strands

STARS, PAIRS, TRIANGLES, MOTIFS = 0, 24, 28, 36
"""Where each family starts. A pair motif is seen from both of its nodes, and so counts twice."""

# Below, e is the event in question, and f and g are two others. On one strand, f comes before g.
_LAST, _MIDDLE, _FIRST = range(3)  # where e stands
_SAME, _F_ODD, _G_ODD, _E_ODD = range(4)  # which of the three has another partner


def _star_table() -> Index:
    """[where e stands, role of e, role of g, odd one, role of f]: the motif."""
    table = np.zeros((3, 2, 2, 4, 2), np.int32)
    for stands, e, g, odd, f in np.ndindex(table.shape):
        order = ("fge", "feg", "efg")[stands]
        a, b, c = ({"e": e, "f": f, "g": g}[name] for name in order)
        star = STARS + 8 * order.index(" fge"[odd or 1]) + 4 * a + 2 * b + c
        table[stands, e, g, odd, f] = PAIRS + 2 * (a ^ b) + (a ^ c) if odd == _SAME else star
    return table


def _triangle_table() -> Index:
    """[f after e, g after e, f after g, role of f, role of g]: the motif. f is at e's source, g at its target."""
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
    held: Index
    """Per link, the beads in a window. All zero between calls."""
    latest: Index
    """Per partner, its last bead in a window. All zero between calls."""
    earlier: Index
    """Per place, the bead before it with the same partner."""
    directed: bool
    closed: bool
    """Whether the graph can have triangles."""


@step
def tally(
    strands: Strands, scratch: Scratch, event: int, span: int, ahead: int, sign: float, out: Doubles
) -> int:
    """Add the motifs within `span` that hold the event and end at most `ahead` after it. Give the work.

    With `ahead` at -1, the event is their last, so a sum over all events counts each motif once.
    """
    beads = strands.beads
    u, v = (
        np.int64(strands.place[THREADS * event + SOURCE]),
        np.int64(strands.place[THREADS * event + TARGET]),
    )
    u_start, u_stop = _window(beads, u, span, ahead)
    v_start, v_stop = _window(beads, v, span, ahead)
    work = 0
    for start, place, stop in ((u_start, u, u_stop), (v_start, v, v_stop)):
        if stop - start > 2:
            _stars(beads, scratch.held, start, place, stop, span, sign, out)
            work += stop - start
    if scratch.closed and u_stop - u_start > 1 and v_stop - v_start > 1:
        for f in range(u_start, u_stop):
            scratch.earlier[f] = scratch.latest[beads[f].link >> 1]
            scratch.latest[beads[f].link >> 1] = f
        for g in range(v_start, v_stop):
            f = np.int64(scratch.latest[beads[g].link >> 1])
            while f:
                lead = beads[f].time - beads[g].time
                if abs(lead) <= span:
                    f_last = lead > 0 if lead else beads[f].number > beads[g].number
                    kind = _TRIANGLE[
                        int(f > u), int(g > v), int(f_last), beads[f].link & 1, beads[g].link & 1
                    ]
                    out[TRIANGLES + kind * scratch.directed] += sign
                f = np.int64(scratch.earlier[f])
                work += 1
        for f in range(u_start, u_stop):
            scratch.latest[beads[f].link >> 1] = 0
    return work


@step
def _window(beads: Records, place: int, back: int, ahead: int) -> tuple[int, int]:
    start, stop, time = place, place + 1, beads[place].time
    while beads[np.uint64(start - 1)].number >= 0 and time - beads[np.uint64(start - 1)].time <= back:
        start -= 1
    while beads[np.uint64(stop)].number >= 0 and beads[np.uint64(stop)].time - time <= ahead:
        stop += 1
    return start, stop


@step
def _stars(
    beads: Records, held: Index, start: int, place: int, stop: int, span: int, sign: float, out: Doubles
) -> None:
    """Slide g along the window, with the possible f counted in `held`."""
    link, size, received = beads[place].link, 0, 0
    for g in range(np.uint64(start), np.uint64(place)):
        _match(held, _LAST, link, beads[g].link, size, received, sign, out)
        held[np.uint32(beads[g].link)] += 1
        size, received = size + 1, received + (beads[g].link & 1)
    g = np.uint64(place + 1)
    for f in range(np.uint64(start), np.uint64(place)):
        while g < np.uint64(stop) and beads[g].time - beads[f].time <= span:
            _match(held, _MIDDLE, link, beads[g].link, size, received, sign, out)
            g += np.uint64(1)
        held[np.uint32(beads[f].link)] -= 1
        size, received = size - 1, received - (beads[f].link & 1)
    for g in range(np.uint64(place + 1), np.uint64(stop)):
        _match(held, _FIRST, link, beads[g].link, size, received, sign, out)
        held[np.uint32(beads[g].link)] += 1
        size, received = size + 1, received + (beads[g].link & 1)
    for g in range(np.uint64(place + 1), np.uint64(stop)):
        held[np.uint32(beads[g].link)] = 0


@inline
def _match(
    held: Index, stands: int, e: int, g: int, size: int, received: int, sign: float, out: Doubles
) -> None:
    """Count the motifs of the links e and g with each f that is held."""
    for role in range(2):
        like_e, like_g = held[np.uint32(e & ~1 | role)], held[np.uint32(g & ~1 | role)]
        same = (e ^ g) < 2
        rest = (received if role else size - received) - like_e
        out[np.uint32(_STAR[stands, e & 1, g & 1, _SAME if same else _G_ODD, role])] += sign * like_e
        out[np.uint32(_STAR[stands, e & 1, g & 1, _F_ODD if same else _E_ODD, role])] += sign * (
            rest if same else like_g
        )
