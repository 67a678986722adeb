"""What the statistics of a block's order depend on, besides its events."""

from typing import NamedTuple

from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.arrays import Ints

SHORT, LONG = 0, 1
SHORT_UNITS = 2048.0
"""Durations are put in units of which the short span has so many."""


class Setting(NamedTuple):
    """`Summary` describes the fields."""

    short: int
    long: int
    directed: bool
    closed: bool
    once: int
    day: int
    period: int
    mean_gap: float
    grain: float = 1.0
    """Units per tick, which `count` fills in to spare the kernels a division."""


def setting_of(summary: Summary, spans: Ints) -> Setting:
    (short, long), directed = spans.tolist(), bool(summary.directed)
    once, day, period = int(summary.once), int(summary.day), int(summary.period)
    return Setting(short, long, directed, summary.closed, once, day, period, float(summary.mean_gap))
