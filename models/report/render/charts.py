"""The geometry of the page's charts. The templates turn it into SVG, and escape all text."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from tempoloom.models.report.parts import Chart, Drawing
from tempoloom.models.report.wording import DURATIONS, Unit, round_step, show

LEFT, RIGHT, TOP, BOTTOM = 46, 304, 8, 142
"""The plotting area of a curve chart, whose view box is 320 wide."""
TICKS = 5
RING = 135
"""The radius of the circle on which a drawing's groups lie, in a view box 400 wide."""
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Axis(NamedTuple):
    place: Callable[[float], float]
    ticks: list[tuple[float, str]]


class Plot(NamedTuple):
    x: Axis
    y: Axis
    paths: dict[str, str]
    shuffle_is_above: bool
    """Whether it runs off the top nearly throughout."""


def plot(chart: Chart) -> Plot:
    # The shuffle may leave the chart: it must not squeeze the two curves that matter.
    heights = [y for y in chart.real + chart.synthetic if y is not None and (y > 0 or not chart.log_y)] or [1]
    if chart.log_y:
        floor, ceiling = 10.0 ** min(math.floor(math.log10(min(heights))), -1), 1.0
    else:
        baseline = max((y or 0 for y in chart.shuffle), default=0)
        top = max(*heights, baseline if baseline <= 2 * max(heights) else 0) or 1
        step = round_step(top / TICKS)
        floor, ceiling = 0, step * math.ceil(top / step - 1e-9)
    x = _axis(chart.x[0], chart.x[-1], LEFT, RIGHT, chart.x_unit, log=chart.log_x)
    y = _axis(floor, ceiling, BOTTOM, TOP, chart.y_unit, log=chart.log_y)

    def path(values: Sequence[float | None]) -> str:
        points = [
            None if height is None or height < floor else f"{x.place(at):.1f} {y.place(height):.1f}"
            for at, height in zip(chart.x, values, strict=False)
        ]
        pieces = [list(filter(None, piece)) for drawn, piece in groupby(points, key=bool) if drawn]
        return "".join(f"M{' '.join(piece)}h0" for piece in pieces)  # with h0, a lone point shows as a dot

    above = sum((height or 0) > ceiling + 1e-9 for height in chart.shuffle) > 0.8 * len(chart.x)
    series = {"shuffle": [] if above else chart.shuffle, "real": chart.real, "synthetic": chart.synthetic}
    return Plot(x, y, {name: path(values) for name, values in series.items()}, above)


def _axis(low: float, high: float, start: float, stop: float, unit: Unit, *, log: bool) -> Axis:
    def place(value: float) -> float:
        if low == high:
            return (start + stop) / 2
        at, first, last = (math.log(each) if log else each / 2 for each in (value, low, high))  # no overflow
        along = (at - first) / (last - first or 1)
        return round(start + (stop - start) * along, 1)

    ticks = [low] if low == high else _log_ticks(low, high, unit) if log else _even_ticks(low, high, unit)
    return Axis(place, ticks=[(place(value), text) for value, text in _labelled(ticks, unit, log=log)])


def _duration(span: float) -> str:
    """The longest unit of time that fits twice."""
    return next((name for name, length in DURATIONS.items() if span >= 2 * length), "ns")


def _even_ticks(low: float, high: float, unit: Unit) -> list[float]:
    length = DURATIONS[_duration(high)] if unit == "seconds" else 1
    step = round_step((high / TICKS - low / TICKS) / length) * length
    if unit == "number" and low >= 1 and high - low >= 1:
        step = max(step, 1)
    return [step * i for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _log_ticks(low: float, high: float, unit: Unit) -> list[float]:
    """Offer the roundest values first, and take each that has room for its label."""
    first, last = math.log10(low), math.log10(high)
    powers = [10.0**power for power in range(math.floor(first), math.floor(last + 0.001) + 1)]
    bases = [DURATIONS[name] for name in ("d", "s", "h", "min", "yr", "ms", "µs", "ns")]
    if unit == "seconds":
        offers = [
            base * factor for factor in (1, 10, 100, 30, 3) for base in bases if _is_plain(base, factor)
        ]
    else:
        offers = (
            powers[::-1] if unit == "share" else [power * factor for factor in (1, 3) for power in powers]
        )
    ticks: list[float] = []
    for value in offers:
        room = all(abs(math.log10(value) - math.log10(tick)) >= 0.14 * (last - first) for tick in ticks)
        if room and low <= value * 1.001 and value / 1.001 <= high:
            ticks.append(value)
    return sorted(ticks)


def _is_plain(length: float, factor: int) -> bool:
    """Whether so many of a unit of time are written in that unit, unlike 100 minutes."""
    return not any(length < other <= length * factor for other in DURATIONS.values())


def _labelled(ticks: list[float], unit: Unit, *, log: bool) -> list[tuple[float, str]]:
    texts = [show(value, unit, brief=True) for value in ticks]
    if unit == "seconds" and not log and len(ticks) > 1:  # one unit for the whole axis
        name = _duration(ticks[-1])
        texts = [f"{show(value / DURATIONS[name])} {name}" if value else "0" for value in ticks]
    elif len(set(texts)) < len(texts) or (len(ticks) > 1 and 0 < 50 * (ticks[1] - ticks[0]) < abs(ticks[0])):
        texts = [f"{value:.10g}" for value in ticks]  # years or coordinates, which differ in late digits
    return list(zip(ticks, texts, strict=True))


def shade(value: float, chart: Chart) -> float:
    """How dark a cell of a grid is. The square root keeps rare motifs visible."""
    most = max(count or 0 for count in chart.real + chart.synthetic)
    return round(math.sqrt(value / most), 2) if most else 0


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    dots: list[tuple[float, float, float]]


class Ring(NamedTuple):
    radius: float
    radii: list[float]
    """Of the groups, in spacings of dots."""
    turn: float
    """The angle that a group takes per unit of its radius."""
    spacing: float
    """The widest spacing of dots at which the groups neither touch nor leave the picture."""


def _ring(drawing: Drawing) -> Ring:
    radii = [math.sqrt(len(group.degrees)) + 0.8 for group in drawing.groups]
    turn = 2 * math.pi / sum(radius + 0.5 for radius in radii)
    ring = RING if len(radii) > 1 else 0
    return Ring(ring, radii, turn, min((198 - ring) / max(radii), 0.42 * turn * RING, 14))


def discs(drawing: Drawing, beside: Iterable[Drawing] = ()) -> list[Disc]:
    """The groups around a ring, each a sunflower of dots, at one scale with the drawings beside it."""
    ring, radii, turn, _ = _ring(drawing)
    spacing = min(_ring(each).spacing for each in (drawing, *beside))
    placed, angle = [], -math.pi / 2 - turn * (radii[0] + 0.5) / 2
    for group, radius in zip(drawing.groups, radii, strict=True):
        angle += turn * (radius + 0.5) / 2
        dots = [
            (*_polar(spacing * math.sqrt(i + 0.4 * (i > 0)), i * GOLDEN_ANGLE), round(spacing * size, 1))
            for i, size in enumerate(min(0.3 + 0.09 * degree, 1.1) for degree in group.degrees)
        ]
        placed.append(Disc(*_polar(ring, angle), round(spacing * radius, 1), dots))
        angle += turn * (radius + 0.5) / 2
    return placed


def _polar(radius: float, angle: float) -> tuple[float, float]:
    return round(radius * math.cos(angle), 1), round(radius * math.sin(angle), 1)
