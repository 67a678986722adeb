"""The 36 motifs of three events among two or three nodes (Paranjape, Benson and Leskovec, WSDM 2017).

Call the first event a→b, and the third node c. Every later event of a motif then touches a or b, and is
one of six kinds. The grid has a row for the kind of the second event and a column for that of the third.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.report.metrics.kinds import Measurement, Metric, against, chart, mismatch
from tempoloom.models.report.views.arrays import spaced
from tempoloom.models.report.views.view import View
from tempoloom.models.report.wording import show

KINDS = ("a→b", "b→a", "a→c", "c→a", "b→c", "c→b")
ON_PAIR, AT_A, AT_B = 0, 2, 4
"""Where each tie's two kinds begin in `KINDS`. The first of them leaves a or b, and the second arrives."""

SHAPES = ("ab, ab, ab", "ab, ab, ac", "ab, ac, ab", "ab, ac, ac", "ab, ac, bc")
"""The motifs when events have no direction: a pair, three stars and a triangle."""
SHAPE = np.kron([[0, 1, 1], [2, 3, 4], [2, 4, 3]], np.ones((2, 2), np.int64)).ravel()
FAMILIES = {"Motifs on two nodes": SHAPE == 0, "Stars": (SHAPE > 0) & (SHAPE < 4), "Triangles": SHAPE == 4}

FEWEST = 30
"""A family with fewer motifs than this in both logs is noise."""
EXACT_STEPS, SAMPLE_STEPS = 3 * 10**7, 10**7
"""A count that would take more than the first is estimated from so many first events as take the second."""


@dataclass(frozen=True, kw_only=True)
class Motifs(Metric[Floats]):
    """The 36 counts, row by row. Each family weighs the same, since stars far outnumber the rest."""

    directed: bool

    def error(self, real: Floats, other: Floats) -> float | None:
        errors = self._errors(real, other)
        return float(np.mean(list(errors.values()))) if errors else None

    def details(self, real: Floats, synthetic: Floats, shuffle: Floats | None) -> dict[str, Any]:
        errors = self._errors(real, synthetic)
        family = max(errors, key=errors.__getitem__)
        ours, theirs = real[FAMILIES[family]].sum(), synthetic[FAMILIES[family]].sum()
        summary = f"{family} number {against(theirs, ours, 'number')}"
        if abs(ours - theirs) < errors[family] * max(ours, theirs) / 2:
            summary += " They differ mostly in kind."
        grids = real, synthetic, shuffle
        if self.directed:
            return {"summary": summary, "chart": chart(*grids, kind="grid", labels=KINDS)}
        counts = (None if grid is None else _by_shape(grid) for grid in grids)
        return {"summary": summary, "chart": chart(*counts, kind="bars", labels=SHAPES)}

    def _errors(self, real: Floats, other: Floats) -> dict[str, float]:
        if not self.directed:
            real, other = ((_by_shape(grid) / np.bincount(SHAPE))[SHAPE] for grid in (real, other))
        return {
            family: mismatch(real[cells], other[cells], FEWEST)
            for family, cells in FAMILIES.items()
            if max(real[cells].sum(), other[cells].sum()) >= FEWEST
        }


def _by_shape(grid: Floats) -> Floats:
    return np.bincount(SHAPE, grid).astype(np.float64)


def measure(log: View, real: View) -> Iterator[Measurement]:
    setting = log.setting
    reading = (
        "After an event a→b, the row is the second event and the column the third; c is any other node."
        if setting.directed
        else "Three events in order, among nodes a, b and c. Without direction, the 36 motifs become five."
    )
    scales = real.time_scales
    lanes = Lanes.of(log)
    for name, window in zip(("short", "long"), scales or (None, None), strict=True):
        length = show((window or 0) / setting.ticks_per_unit, setting.time_unit)
        length += "" if setting.time_unit == "seconds" else " time unit" + "s" * (length != "1")
        metric = Motifs(
            f"{name}_motifs",
            f"Motifs within {length}" if window else f"Motifs, {name} scale",
            reading,
            sizing="count",
            vacant=f"Neither log has {FEWEST} motifs of one family in so short a time.",
            directed=setting.directed,
        )
        if window is None:
            yield metric.skip("No real node has events at two different times.")
        elif name == "long" and scales == (window, window):
            yield metric.skip("The long time scale is the same as the short one.")
        else:
            counts, sampled = count(log, lanes, window)
            yield metric.of(counts.ravel(), estimate=sampled)


class Lanes(NamedTuple):
    """Each node's events in time order, one node after another, and each lane closed by a stopper."""

    end: Ints
    """2e where the node is the source of event e, 2e + 1 where it is the target."""
    partner: Ints
    place: Ints
    """Where each end lies in the lanes."""

    @classmethod
    def of(cls, log: View) -> "Lanes":
        order = log.by_node.order
        spots = np.arange(len(order)) + log.by_node.keys()
        end = np.full(len(order) + log.node_count, len(order))
        partner, place = np.zeros_like(end), np.empty_like(order)
        end[spots], place[order] = order, spots
        partner[place[0::2]], partner[place[1::2]] = log.events.target, log.events.source
        return cls(end, partner, place)


def count(log: View, lanes: Lanes, window: int) -> tuple[Floats, bool]:
    """The [6, 6] counts of motifs that last at most `window` ticks, and whether they come from a sample."""
    time = log.events.time
    horizon = 2 * np.searchsorted(time, time + window, "right")  # per event, the first end that is too late
    steps = _steps(lanes, horizon)
    exact = steps <= EXACT_STEPS
    firsts = spaced(len(time), len(time) if exact else 1 + len(time) * SAMPLE_STEPS // steps)
    counts = np.zeros((6, 6))
    _count(
        lanes, horizon, firsts, np.full(log.node_count, -1), np.zeros((log.node_count, 4), np.int64), counts
    )
    return counts * (len(time) / max(len(firsts), 1)), len(firsts) < len(time)


@kernel
def _steps(lanes: Lanes, horizon: Ints) -> int:
    """How many later events all first events would have to look at."""
    steps = stop = 0
    for here in range(len(lanes.end)):
        if lanes.end[here] < len(lanes.place):
            stop = max(stop, here + 1)
            while lanes.end[stop] < horizon[lanes.end[here] >> 1]:
                stop += 1
            steps += stop - here - 1
    return steps


@kernel
def _count(lanes: Lanes, horizon: Ints, firsts: Ints, met_at: Ints, with_c: Ints, counts: Floats) -> None:
    """Walk the lanes of a and b together. Each event is a third to every fitting second before it.

    with_c[c] counts the four kinds of event between c and the pair, and is valid if met_at[c] is `first`.
    """
    end, partner, place = lanes
    seen = np.zeros(6, np.int64)
    for first in firsts:
        i, j = place[2 * first] + 1, place[2 * first + 1] + 1
        for kind in range(6):
            seen[kind] = 0
        while min(end[i], end[j]) < horizon[first]:
            if end[i] >> 1 == end[j] >> 1:
                third = ON_PAIR + (end[i] & 1)
                i, j = i + 1, j + 1
                for second in range(6):
                    counts[second, third] += seen[second]
            else:
                at_a = end[i] < end[j]
                here = i if at_a else j
                c, third = partner[here], (AT_A if at_a else AT_B) + (end[here] & 1)
                i, j = i + at_a, j + 1 - at_a
                for second in range(AT_A):
                    counts[second, third] += seen[second]
                if met_at[c] == first:
                    for second in range(AT_A, 6):
                        counts[second, third] += with_c[c, second - AT_A]
                else:
                    met_at[c] = first
                    for kind in range(4):
                        with_c[c, kind] = 0
                with_c[c, third - AT_A] += 1
            seen[third] += 1
