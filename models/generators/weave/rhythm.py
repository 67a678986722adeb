"""The statistics of an order of events, and what moving one event does to them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tempoloom.models.compiled import hot, step
from tempoloom.models.generators.weave import motifs
from tempoloom.models.generators.weave.motifs import MOTIFS, Scratch, tally
from tempoloom.models.generators.weave.primitives import Doubles, quick_log2
from tempoloom.models.generators.weave.strands import SENDER, THREADS, TIE, Strands, slide
from tempoloom.models.log import Ints

SHORT, LONG = 0, 1
_BINS = 56
"""Of a histogram of durations. Each spans half an octave, from 2**-11 of the short span."""
_TURNS = 8
"""A node's two consecutive events: its role in each, and whether its partner changes."""

# Where each statistic starts.
NODE_GAPS, TIE_GAPS, SENDER_GAPS, REPLY_GAPS, NODE_LIVES, TIE_LIVES, SHORT_TURNS = range(0, 7 * _BINS, _BINS)
LONG_TURNS = SHORT_TURNS + _TURNS
SHORT_MOTIFS = LONG_TURNS + _TURNS
LONG_MOTIFS = SHORT_MOTIFS + MOTIFS
STATISTICS = LONG_MOTIFS + MOTIFS

_MOTIF_STARTS = [
    at + part for at in (SHORT_MOTIFS, LONG_MOTIFS) for part in (motifs.STARS, motifs.PAIRS, motifs.TRIANGLES)
]
FAMILIES = [
    slice(*edges)
    for edges in pairwise([*range(0, SHORT_TURNS + 1, _BINS), LONG_TURNS, *_MOTIF_STARTS, STATISTICS])
]
"""Statistics that are compared as one histogram."""


class Meter(NamedTuple):
    short: int
    long: int
    scratch: Scratch


def new_meter(strands: Strands, spans: Ints, directed: bool, closed: bool) -> Meter:
    links = int(strands.beads["link"].max()) + 2
    held, latest, earlier = (np.zeros(size, np.int32) for size in (links, links, len(strands.beads)))
    return Meter(int(spans[SHORT]), int(spans[LONG]), Scratch(held, latest, earlier, directed, closed))


@hot
def count(strands: Strands, meter: Meter, work: int, totals: Doubles) -> bool:
    """Measure the strands, unless the motifs take more than so much work."""
    for place in range(1, len(strands.beads) - 1):
        _neighbours(strands, meter, place, place + 1, 1.0, totals)
        if strands.beads[place].number >= 0 > strands.beads[place - 1].number:
            _life(strands, meter, np.int64(strands.beads[place].number), 1.0, totals)
    for event in strands.event:
        for span, start in ((meter.short, SHORT_MOTIFS), (meter.long, LONG_MOTIFS)):
            work -= tally(strands, meter.scratch, np.int64(event), span, np.int64(-1), 1.0, totals[start:])
        if work < 0:
            return False
    return True


@step
def _bin(meter: Meter, duration: int) -> int:
    return min(int(2 * quick_log2(1 + duration * (2048.0 / max(meter.short, 1))) + 0.99), _BINS - 1)


@step
def _neighbours(
    strands: Strands, meter: Meter, before: int, after: int, sign: float, change: Doubles
) -> None:
    a, b = strands.beads[np.uint64(before)], strands.beads[np.uint64(after)]
    if a.number < 0 or b.number < 0:
        return
    gap, thread = b.time - a.time, a.number & (THREADS - 1)
    slot = _bin(meter, gap)
    if thread == SENDER:
        change[SENDER_GAPS + slot] += sign
    elif thread == TIE:
        change[TIE_GAPS + slot] += sign
        change[REPLY_GAPS + slot] += sign * (a.link != b.link)
    else:
        turn = 4 * ((a.link ^ b.link) > 1) + 2 * (a.link & 1) + (b.link & 1)
        change[NODE_GAPS + slot] += sign
        change[SHORT_TURNS + turn] += sign * (gap <= meter.short)
        change[LONG_TURNS + turn] += sign * (gap <= meter.long)


@step
def _life(strands: Strands, meter: Meter, number: int, sign: float, change: Doubles) -> None:
    strand, thread = strands.strand[number], number & (THREADS - 1)
    if thread != SENDER:
        life = (
            strands.beads[strands.starts[strand + 1] - 1].time
            - strands.beads[strands.starts[strand] + 1].time
        )
        change[(TIE_LIVES if thread == TIE else NODE_LIVES) + _bin(meter, life)] += sign


@step
def move(strands: Strands, meter: Meter, event: int, time: int, change: Doubles) -> None:
    """Give an event a new time, and add what that does to the statistics before SHORT_MOTIFS."""
    for number in range(THREADS * event, THREADS * (event + 1)):
        place = np.int64(strands.place[number])
        for sign in (-1.0, 1.0):
            if sign > 0:
                place = slide(strands, number, time)
            _neighbours(strands, meter, place - 1, place, sign, change)
            _neighbours(strands, meter, place, place + 1, sign, change)
            _neighbours(strands, meter, place - 1, place + 1, -sign, change)
            _life(strands, meter, number, sign, change)
