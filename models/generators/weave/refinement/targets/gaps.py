"""Histograms of the time between events: consecutive ones, those a few apart, and the first and the last."""

from tempoloom.models.compiled import step, unsigned
from tempoloom.models.generators.search.targets import Cost, Target
from tempoloom.models.generators.weave.bits import quick_log2
from tempoloom.models.generators.weave.refinement.event_index import LANES, SENDER, TIE, EventIndex
from tempoloom.models.generators.weave.refinement.setting import Setting
from tempoloom.models.graph.arrays import Record, Records

BINS = 56
"""Of a histogram of durations. Each spans half an octave."""
SUMMED = 8
"""The gaps in a row that make a *gap sum*. More see whole sessions, and cost more."""
_TURNS = 8
"""A node's two consecutive events: its role in each, and whether its partner changes."""

TARGETS = [
    Target("node_gaps", BINS),
    Target("tie_gaps", BINS),
    Target("sender_gaps", BINS),
    Target("reply_gaps", BINS),
    Target("node_lifetimes", BINS),
    Target("tie_lifetimes", BINS),
    Target("short_turns", _TURNS),
    Target("long_turns", _TURNS),
    Target("turn_gaps", _TURNS * BINS // 4),  # a node's gaps, in bins of two octaves, by their turn
    Target("periodic_gaps"),  # on a tie, that are exactly the log's period
    Target("node_gap_sums", BINS, cost=Cost.DEAR),
    Target("tie_gap_sums", BINS, cost=Cost.DEAR),
]


@step
def _bin(setting: Setting, duration: int) -> int:
    return min(int(2 * quick_log2(1 + duration * setting.grain) + 0.99), BINS - 1)


@step
def add_gap(entries: Records, setting: Setting, before: int, after: int, sign: float, change: Record) -> None:
    """Add the gap between the entries at two places, if both are in the lane."""
    a, b = entries[unsigned(before)], entries[unsigned(after)]
    if a.number < 0 or b.number < 0:
        return
    gap, kind = b.time - a.time, a.number & (LANES - 1)
    cell = _bin(setting, gap)
    if kind == SENDER:
        change.sender_gaps[cell] += sign
    elif kind == TIE:
        change.tie_gaps[cell] += sign
        change.reply_gaps[cell] += sign * (a.link != b.link)
        change.periodic_gaps += sign * (gap == setting.period)
    else:
        turn = 4 * ((a.link ^ b.link) > 1) + 2 * (a.link & 1) + (b.link & 1)
        change.node_gaps[cell] += sign
        change.turn_gaps[_TURNS * (cell >> 2) + turn] += sign
        change.short_turns[turn] += sign * (gap <= setting.short)
        change.long_turns[turn] += sign * (gap <= setting.long)


@step
def add_lifetime(setting: Setting, number: int, duration: int, sign: float, change: Record) -> None:
    """Add the lifetime of the lane that an entry number is in."""
    kind, cell = number & (LANES - 1), _bin(setting, duration)
    change.node_lifetimes[cell] += sign * (kind < TIE)
    change.tie_lifetimes[cell] += sign * (kind == TIE)


@step
def add_sums(
    entries: Records, setting: Setting, first: int, last: int, gaps: int, sign: float, change: Record
) -> None:
    """Add the durations of all runs of so many gaps between two places of a lane."""
    kind = entries[first].number & (LANES - 1)
    sums = change.tie_gap_sums[:] if kind == TIE else change.node_gap_sums[:]
    for place in range(first, last + 1 - gaps if kind != SENDER else 0):
        sums[_bin(setting, entries[unsigned(place + gaps)].time - entries[unsigned(place)].time)] += sign


@step
def add_sums_of(index: EventIndex, setting: Setting, event: int, sign: float, change: Record) -> None:
    """Add the gap sums that hold an event, less those that there would be without it."""
    for number in range(LANES * event, LANES * event + SENDER):
        lane, place = index.lane_of[number], index.place[number]
        first = max(index.starts[lane] + 1, place - SUMMED)
        last = min(index.starts[lane + 1] - 1, place + SUMMED)
        for lacking in range(2):
            add_sums(index.entries, setting, first, last, SUMMED + lacking, sign * (1 - 2 * lacking), change)
