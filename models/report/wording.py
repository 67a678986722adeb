"""Numbers as people read them."""

import math
from typing import Literal

Unit = Literal["number", "share", "seconds"]

DURATIONS = {"yr": 31_557_600, "d": 86_400, "h": 3_600, "min": 60, "s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
MULTIPLES = {"T": 1e12, "B": 1e9, "M": 1e6, "k": 1e3}
MILLIONS = 1e7
"""From which any number is shortened."""


def rounded(value: float, digits: int = 3) -> float:
    """To this many significant digits."""
    return float(f"{value:.{digits}g}")


def show(value: float, unit: Unit = "number", *, brief: bool = False) -> str:
    """Brief text, as on an axis, shortens thousands too."""
    size = abs(value)
    if size == 0:
        return "0%" if unit == "share" else "0"
    if value < 0:
        return "−" + show(size, unit, brief=brief)
    if unit == "share":
        percent = rounded(100 * size, 1 if size < 0.01 else 2)
        if size < 1 and percent == 100:  # "100%" must mean all
            percent = min(round(100 * size, 1), 99.9)
        return f"{percent:f}".rstrip("0").rstrip(".") + "%"
    if unit == "seconds":
        name = _duration_unit(size)
        count = size / DURATIONS[name]
        return f"{show(rounded(count, 2 if count < 100 else 3))} {name}"
    if not 1e-4 <= size < 1e15:
        return f"{size:.3g}".replace("e+", "e")
    if size >= (1e3 if brief else MILLIONS):
        name = next(name for name, multiple in MULTIPLES.items() if rounded(size) >= multiple)
        return f"{size / MULTIPLES[name]:.3g}{name}"
    return f"{size:,.0f}" if size >= 100 else f"{size:.3g}"


def round_figure(value: float, unit: Unit) -> float:
    """To one significant digit as it is shown, so that 590,000 seconds become 7 days."""
    length = DURATIONS[_duration_unit(value)] if unit == "seconds" else 1
    return rounded(value / length, 1) * length


def _duration_unit(seconds: float) -> str:
    return next((name for name, length in DURATIONS.items() if seconds >= length), "ns")


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on, in either direction, that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least)
